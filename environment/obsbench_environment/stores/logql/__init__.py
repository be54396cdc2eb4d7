"""The embedded Loki: LogQL and the HTTP API of Loki 3.6, over a world's logs."""

from obsbench_environment.stores.logql.api import Loki

__all__ = ["Loki"]
