"""Embedded Prometheus, Loki and Tempo: read-only query engines over a world's columns."""
