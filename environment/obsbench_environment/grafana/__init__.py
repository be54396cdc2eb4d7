"""An embedded Grafana: its HTTP API, and the way its front end runs a saved panel."""

from obsbench_environment.grafana.app import Grafana
from obsbench_environment.grafana.datasources import DATASOURCES

__all__ = ["DATASOURCES", "Grafana"]
