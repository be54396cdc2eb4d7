"""obsbench: a benchmark for AI agents that do observability work in Grafana."""
