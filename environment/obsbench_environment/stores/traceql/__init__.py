"""The embedded Tempo: TraceQL and the HTTP API of Tempo 2.10, over a world's traces."""

from obsbench_environment.stores.traceql.api import Tempo

__all__ = ["Tempo"]
