"""An embedded Prometheus: PromQL and the HTTP API of version 3.10, over `Metrics` columns."""

from obsbench_environment.stores.promql.api import Prometheus, metadata_response

__all__ = ["Prometheus", "metadata_response"]
