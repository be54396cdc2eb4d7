import multiprocessing
import statistics
import time
from collections.abc import Sequence
from http.client import HTTPConnection
from multiprocessing.connection import Connection
from urllib.parse import urlencode, urlsplit

from obsbench_environment.server import serving
from obsbench_environment.stack.embedded import EmbeddedStores
from obsbench_environment.stack.real.servers import RealServers
from obsbench_environment.stack.stack import Stack
from obsbench_environment.wire import Request
from obsbench_environment.world import build_world
from scripts.benchmarks.mixes import LANGUAGES, PROXY, mix

FEWEST_ROUNDS, MOST_ROUNDS, SECONDS_A_QUERY = 5, 25, 0.4


def queries(scale: int = 1, each: bool = False) -> None:
    """Time the query mixes over HTTP: ours through the gateway, real Prometheus directly."""
    # The client gets a process of its own, or it would share the server's interpreter lock.
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    server = context.Process(target=_serve, args=(scale, theirs), daemon=True)
    server.start()
    theirs.close()
    gateway, real, now, size = ours.recv()
    print(size)
    for store in LANGUAGES:
        urls = [f"{gateway}{PROXY}/{store}", *([real] if store == "prometheus" else [])]
        medians = {line: _medians(urls, request) for line, request in mix(store, now)}
        for line, times in medians.items() if each else ():
            print(*(f"{1000 * one:8.2f} ms" for one in times), line[:110])
        if store == "prometheus":
            ratios = [embedded / peer for embedded, peer in medians.values()]
            print(f"promql, ours over real: {statistics.geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")
            continue
        for name, is_metric in (("searches", False), ("metric queries", True)):
            group = [
                1000 * times[0]
                for line, times in medians.items()
                if line.startswith(("instant", "range")) == is_metric
            ]
            p95 = statistics.quantiles(group, n=20, method="inclusive")[-1]
            print(f"{LANGUAGES[store]} {name}: median {statistics.median(group):.1f} ms, p95 {p95:.1f} ms")
    ours.send(None)
    server.join()


def _serve(scale: int, pipe: Connection) -> None:
    world = build_world("healthy", seed=1, scale=scale)
    real = RealServers(["prometheus"], world)
    with real.running({}), Stack(EmbeddedStores(world)) as stack, serving(stack) as url:
        size = f"{len(world.metrics.labels)} series, {len(world.logs.stream)} lines, "
        size += f"{len(world.traces.span_id)} spans"
        pipe.send((url, real.url("prometheus"), world.now, size))
        pipe.recv()


def _medians(urls: Sequence[str], request: Request) -> list[float]:
    """The servers take turns, so that a change in the machine's load hits them alike."""
    connections = [HTTPConnection(urlsplit(url).netloc) for url in urls]
    times: list[list[float]] = [[] for _ in urls]
    while len(times[0]) < FEWEST_ROUNDS or (
        len(times[0]) < MOST_ROUNDS and sum(map(sum, times)) < SECONDS_A_QUERY
    ):
        for url, connection, taken in zip(urls, connections, times, strict=True):
            target = f"{urlsplit(url).path}{request.path}?{urlencode(request.params)}"
            began = time.perf_counter()
            connection.request("GET", target)
            reply = connection.getresponse()
            body = reply.read()
            taken.append(time.perf_counter() - began)
            if reply.status != 200:
                raise RuntimeError(f"{target}: {body[:300]!r}")
    return [statistics.median(taken) for taken in times]
