"""The requests and the load as Prometheus scraped them."""

from ...requests.attempts import Requests
from ...telemetry import Metrics
from . import backends, requests, resources
from .recorder import Recorder


def build_metrics(served: Requests) -> Metrics:
    recorder = Recorder(served)
    for part in (requests, resources, backends):
        part.record(recorder)
    return recorder.finish()
