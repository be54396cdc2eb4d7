"""What two correct Lokis must agree on."""

import json

from tests.conformance import prometheus_answers


def essence(request, body):
    path, data = request.path, body.get("data")
    if path.endswith("/index/stats"):
        return body
    if "/index/volume" in path:
        # Loki estimates the sizes from whole chunks.
        return [
            data["resultType"],
            sorted(json.dumps(one["metric"], sort_keys=True) for one in data["result"]),
        ]
    if path.endswith("/detected_labels"):
        return {one["label"]: one["cardinality"] for one in body.get("detectedLabels") or ()}
    if path.endswith("/detected_fields"):
        # Cardinalities are estimates.
        return {
            one["label"]: [one["type"], sorted(one["parsers"] or ()), one.get("jsonPath")]
            for one in body.get("fields") or ()
        }
    if "/detected_field/" in path:
        return sorted(body.get("values") or ())
    if isinstance(data, dict) and data["resultType"] == "streams":
        return _lines(request, data["result"])
    return prometheus_answers.essence(request, body)


def _lines(request, streams):
    rows = sorted(
        ([int(entry[0]), *entry[1:], stream["stream"]] for stream in streams for entry in stream["values"]),
        key=lambda row: (row[:2], json.dumps(row[2:], sort_keys=True)),
    )
    if len(rows) < int(request.param("limit", "100")):
        return rows
    # The limit may fall between lines of the same time.
    edge = rows[-1 if request.param("direction").lower() == "forward" else 0][0]
    tied = sum(row[0] == edge for row in rows) > 1
    return [[edge] if tied and row[0] == edge else row for row in rows]
