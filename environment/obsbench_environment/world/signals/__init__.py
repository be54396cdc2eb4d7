"""Metrics, logs and traces: three views of the same requests and the same load."""
