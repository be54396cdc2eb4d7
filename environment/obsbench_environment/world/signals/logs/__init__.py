"""The requests as Loki received them."""

from obsbench_environment.telemetry.columns import Logs

from ...requests.attempts import Requests
from . import housekeeping, refunds, requests
from .writer import Writer


def build_logs(served: Requests) -> Logs:
    writer = Writer(served)
    requests.write(writer)
    housekeeping.write(writer)
    refunds.write(writer)
    return writer.finish()
