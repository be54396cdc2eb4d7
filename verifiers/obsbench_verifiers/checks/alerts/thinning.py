"""Grafana's default step for a rule's range query is a second, which makes hours of replay a huge reply."""

import re
from collections.abc import Mapping
from typing import Any

from obsbench_environment.grafana.bodies import as_int, as_object

SCRAPE_INTERVAL_MS = 30_000
# Macros that follow the step, and reducers and SQL, which may add up the points.
_DEPENDS_ON_STEP = re.compile(r"__interval|__auto|'(sum|count\w*|sql)'")


def thinned(rule: Mapping[str, Any]) -> Mapping[str, Any]:
    """The rule with one point for each scrape, unless its numbers depend on how many points there are."""
    if _DEPENDS_ON_STEP.search(str(rule["data"])):
        return rule
    data = []
    for query in rule["data"]:
        model = as_object(query.get("model"))
        step = max(as_int(model.get("intervalMs")), SCRAPE_INTERVAL_MS)
        data.append({**query, "model": model | {"intervalMs": step}})
    return {**rule, "data": data}
