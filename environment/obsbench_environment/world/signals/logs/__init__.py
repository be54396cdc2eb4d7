"""The requests as Loki received them."""

from ...requests.attempts import Requests
from ...telemetry import Logs
from . import housekeeping, refunds, requests
from .writer import Writer


def build_logs(served: Requests) -> Logs:
    writer = Writer(served)
    requests.write(writer)
    housekeeping.write(writer)
    refunds.write(writer)
    return writer.finish()
