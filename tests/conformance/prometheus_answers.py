"""What two correct Prometheus servers must agree on."""

import json


def essence(request, body):
    data = body.get("data") or []
    if not isinstance(data, dict) or "resultType" not in data:
        return sorted(json.dumps(item, sort_keys=True) for item in data) if isinstance(data, list) else data
    kind, result = data["resultType"], data["result"]
    if kind in ("scalar", "string"):
        return [kind, result[0], float(result[1]) if kind == "scalar" else result[1]]
    series = {}
    for one in result:
        points = [[time, float(value)] for time, value in one.get("values") or [one["value"]]]
        series.setdefault(json.dumps(one["metric"], sort_keys=True), []).append(points)
    is_sorted = kind == "vector" and request.param("query").startswith("sort")
    order = [float(one["value"][1]) for one in result] if is_sorted else None
    return [kind, {labels: sorted(each) for labels, each in series.items()}, order]
