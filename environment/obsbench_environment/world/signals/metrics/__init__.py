"""The requests and the load as Prometheus scraped them."""

from obsbench_environment.telemetry.columns import Metrics

from ...requests.attempts import Requests
from . import backends, requests, resources
from .recorder import Recorder


def build_metrics(served: Requests) -> Metrics:
    recorder = Recorder(served)
    for part in (requests, resources, backends):
        part.record(recorder)
    return recorder.finish()
