"""Starts a stack's real parts side by side, each on a copy of its loaded data."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path

from obsbench_environment.stack.parts import program_version
from obsbench_environment.stack.real import grafana, loki, prometheus, tempo
from obsbench_environment.stack.real.cache import Notes, copy_of, scratch_folder
from obsbench_environment.stack.real.remote import RealServer
from obsbench_environment.stores.promql import metadata_response
from obsbench_environment.telemetry.columns import MetricInfo, Telemetry
from obsbench_environment.wire import Handler, Request, Response

LOADERS = {"prometheus": prometheus.load, "loki": loki.load, "tempo": tempo.load}
STARTERS = {"prometheus": prometheus.start, "loki": loki.start, "tempo": tempo.start}
# Goes up when a loader's output changes, so that older entries are not used.
LAYOUT = 4


class RealServers:
    def __init__(self, parts: Sequence[str], telemetry: Telemetry, digest: str | None = None) -> None:
        """Given the telemetry's digest, a start from the cache never has to build the world."""
        self.parts = parts
        self._telemetry = telemetry
        self._digest = digest or telemetry.digest()
        self._servers: dict[str, RealServer] = {}
        self._metadata: Mapping[str, MetricInfo] = {}

    def load(self) -> None:
        """Fills the cache, which is slow the first time."""
        with ThreadPoolExecutor() as pool:
            list(pool.map(partial(self._loaded, target=None), self.parts))

    @contextmanager
    def running(self, store_urls: Mapping[str, str]) -> Iterator[None]:
        """`store_urls` is where Grafana finds its datasources."""
        with ExitStack() as resources, ThreadPoolExecutor() as pool:
            scratch = resources.enter_context(scratch_folder())
            starts = [
                pool.submit(self._start, part, scratch / part, store_urls, resources) for part in self.parts
            ]
            wait(starts)
            for start in starts:
                start.result()
            yield

    def handler(self, part: str) -> Handler:
        return partial(self._answer, part)

    def url(self, part: str) -> str:
        return self._servers[part].url

    def check_alive(self) -> None:
        for server in self._servers.values():
            server.check_alive()

    def _answer(self, part: str, request: Request) -> Response:
        if part == "prometheus" and request.path == "/api/v1/metadata":
            # A backfilled Prometheus has no metadata: that comes from scrapes.
            return metadata_response(self._metadata, request)
        if part == "loki" and request.path == f"{loki.API}/index/stats":
            return loki.stats_response(self._servers[part], request, self._telemetry.now)
        if part == "loki" and loki.is_unsafe(request):
            return self._embedded_loki(request)
        return self._servers[part](request)

    @cached_property
    def _embedded_loki(self) -> Handler:
        from obsbench_environment.stores.logql import Loki

        return Loki(self._telemetry.logs, self._telemetry.now)

    def _loaded(self, part: str, target: Path | None) -> Notes:
        key = f"{part}-{program_version(part)}-{LAYOUT}"
        if part == "grafana":
            return copy_of(key, grafana.load, target)
        return copy_of(f"{key}-{self._digest[:32]}", partial(LOADERS[part], self._telemetry), target)

    def _start(self, part: str, folder: Path, store_urls: Mapping[str, str], resources: ExitStack) -> None:
        notes = self._loaded(part, folder)
        if part == "prometheus":
            self._metadata = {name: MetricInfo(**info) for name, info in notes["metadata"].items()}
        server = (
            grafana.start(folder, notes, store_urls) if part == "grafana" else STARTERS[part](folder, notes)
        )
        self._servers[part] = resources.enter_context(server)
