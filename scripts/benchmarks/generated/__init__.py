"""Seeded requests in a store's language. Each module has `requests(telemetry, random)`, which never ends.

What counts as the same answer is in tests/conformance/STORE_answers.py.
"""

from scripts.benchmarks.generated import logql, traceql

GENERATORS = {"loki": logql.requests, "tempo": traceql.requests}
