"""The simulation as Prometheus scraped it."""

from ..simulation import Simulation
from ..telemetry import Metrics
from . import backends, requests, resources
from .recorder import Recorder


def build_metrics(simulation: Simulation) -> Metrics:
    recorder = Recorder(simulation)
    for part in (requests, resources, backends):
        part.record(recorder)
    return recorder.finish()
