"""What two correct Tempos must agree on."""

import json


def essence(request, body):
    path = request.path
    if "accept" in request.headers:
        return compact_form(body)
    if path == "/api/search":
        return [search_result(body), selected_attributes(body) if "select(" in request.param("q") else None]
    if path.startswith("/api/metrics"):
        return trace_metrics(body)
    if "/traces/" in path:
        return whole_trace(body)
    if "scopes" in body:
        return {scope["name"]: sorted(scope["tags"]) for scope in body["scopes"]}
    listed = body.get("tagNames") or body.get("tagValues") or []
    return sorted(json.dumps(item, sort_keys=True) for item in listed)


def attributes(pairs):
    return {pair["key"]: pair["value"] for pair in pairs or []}


def search_result(body):
    return {
        trace["traceID"]: {
            "root": [trace.get("rootServiceName"), trace.get("rootTraceName")],
            "start": trace["startTimeUnixNano"],
            "durationMs": trace.get("durationMs", 0),
            "spanSets": sorted(
                (
                    [
                        sorted(span["spanID"] for span in spanset["spans"]),
                        spanset["matched"],
                        {span["spanID"]: span.get("durationNanos") for span in spanset["spans"]},
                    ]
                    for spanset in trace.get("spanSets", [])
                ),
                key=lambda spanset: spanset[0],
            ),
        }
        for trace in body.get("traces", [])
    }


def selected_attributes(body):
    return {
        span["spanID"]: attributes(span.get("attributes"))
        for trace in body.get("traces", [])
        for spanset in trace.get("spanSets", [])
        for span in spanset["spans"]
    }


def trace_metrics(body):
    return {
        json.dumps(attributes(s.get("labels")), sort_keys=True): [
            float(s.get("value", 0)),
            {p["timestampMs"]: float(p["value"]) for p in s.get("samples", []) if p.get("value")},
        ]
        for s in body.get("series", [])
    }


def whole_trace(body):
    return {
        span["spanId"]: {
            **span,
            "attributes": attributes(span.get("attributes")),
            "resource": attributes(batch["resource"]["attributes"]),
            "scope": scope["scope"],
        }
        for batch in body.get("batches") or body["trace"]["resourceSpans"]
        for scope in batch["scopeSpans"]
        for span in scope["spans"]
    }


def compact_form(body):
    if "tagValues" in body:
        return {kind: sorted(values) for kind, values in body["tagValues"].items()}
    return {
        span["spanId"]: [span, scope.get("name"), service["serviceName"], service["resource"]]
        for service in body["trace"]["services"]
        for scope in service["scopes"]
        for span in scope["spans"]
    }
