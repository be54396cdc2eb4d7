"""Records answers from the real store on PATH.

python -m tests.conformance.record loki /loki/api/v1/query 'query=vector(1)' time=1773144000
python -m tests.conformance.record loki  # every case again, as after an upgrade
"""

import sys

from obsbench_environment.stack.real.servers import RealServers
from obsbench_environment.telemetry.snapshot.folder import read_snapshot
from obsbench_environment.wire import Request
from tests.conformance.cases import SNAPSHOT, add_cases, case_of, read_cases, request_of


def record(store, requests):
    servers = RealServers([store], read_snapshot(SNAPSHOT))
    with servers.running({}):
        add_cases(store, [case_of(request, servers.handler(store)(request)) for request in requests])


if __name__ == "__main__":
    match sys.argv[1:]:
        case [store]:
            record(store, [request_of(case) for case in read_cases(store)])
        case [store, path, *pairs]:
            record(store, [Request("GET", path, tuple(pair.partition("=")[::2] for pair in pairs))])
        case _:
            sys.exit(__doc__)
