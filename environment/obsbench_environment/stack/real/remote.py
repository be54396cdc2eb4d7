"""A real server as a handler."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import requests

from obsbench_environment.stack.process import ServerProcess
from obsbench_environment.wire import FORM, JSON, Request, Response

# Longer than any server's own query limit, so that its error is the one that an agent sees.
TIMEOUT_SECONDS = 110
START_SECONDS = 120
# For a step of a load that takes seconds on an idle machine.
LOAD_SECONDS = 300
# Go otherwise collects garbage each time its heap doubles, which takes much of a start's and a load's CPU.
RARE_GC = {"GOGC": "400"}


class RealServer:
    def __init__(self, process: ServerProcess, port: int) -> None:
        self.process = process
        self.url = f"http://127.0.0.1:{port}"
        self.http = requests.Session()
        self.http.trust_env = False

    def __call__(self, request: Request) -> Response:
        # Loki and Tempo read some parameters from the query string alone, so they always go there.
        headers = {name: value for name, value in request.headers.items() if not value.startswith(FORM)}
        try:
            reply = self.http.request(
                request.method,
                self.url + quote(request.path),
                params=list(request.params),
                data=request.body,
                headers=headers,
                timeout=TIMEOUT_SECONDS,
                allow_redirects=False,
            )
        except requests.ReadTimeout:
            return Response.of_text("the query timed out\n", 504)
        except requests.RequestException as error:
            if not self.process.running:
                raise self.process.failure("has stopped") from error
            return Response.of_text("the server refused the request\n", 502)
        return Response(reply.status_code, reply.content, reply.headers.get("content-type", JSON))

    def ask(self, request: Request) -> Any:
        """For our own requests, which must succeed."""
        reply = self(request)
        if not reply.ok:
            raise self.process.failure(f"answered {reply.status} to {request.path}: {reply.text[:300]}")
        return reply.json() if reply.body.startswith(b"{") else None

    def check_alive(self) -> None:
        if not self.process.running:
            raise self.process.failure("has stopped")

    def check_count(self, what: str, found: int, wanted: int) -> None:
        if found != wanted:
            raise self.process.failure(f"has {found:,} of {wanted:,} {what}")


@contextmanager
def started(
    command: Sequence[str], env: Mapping[str, str], folder: Path, port: int, ready_path: str
) -> Iterator[RealServer]:
    process = ServerProcess(command, {"HOME": str(folder), **env}, folder)
    server = RealServer(process, port)
    try:
        process.wait_until(lambda: server(Request.get(ready_path)).ok, START_SECONDS)
        yield server
    finally:
        process.stop()
        server.http.close()
