"""What two correct Tempos must agree on."""

import json


def essence(request, body):
    path = request.path
    if "accept" in request.headers:
        return compact_form(body)
    if path == "/api/search":
        return search_result(body)
    if path.startswith("/api/metrics"):
        return trace_metrics(body)
    if "/traces/" in path:
        return whole_trace(body)
    if "scopes" in body:
        return {scope["name"]: sorted(scope["tags"]) for scope in body["scopes"]}
    listed = body.get("tagNames") or body.get("tagValues") or []
    return dict.fromkeys(json.dumps(item, sort_keys=True) for item in listed)


def attributes(pairs):
    """A key may come twice, from two scopes."""
    found = {}
    for pair in sorted(pairs or [], key=lambda pair: json.dumps(pair, sort_keys=True)):
        value = pair["value"]
        found.setdefault(pair["key"], []).append({**value, **_number(value, "doubleValue")})
    return found


def _number(holder, key):
    return {key: float(holder[key])} if key in holder else {}


def search_result(body):
    return {
        trace.get("traceID"): {
            "root": [trace.get("rootServiceName"), trace.get("rootTraceName")],
            "start": trace["startTimeUnixNano"],
            "durationMs": trace.get("durationMs", 0),
            "serviceStats": trace.get("serviceStats"),
            "spanSets": sorted(map(spanset, trace.get("spanSets", [])), key=lambda own: min(own["spans"])),
        }
        for trace in body.get("traces", [])
    }


def spanset(found):
    spans = {
        own["spanID"]: {**own, "attributes": attributes(own.get("attributes"))} for own in found["spans"]
    }
    return {"matched": found["matched"], "spans": spans, "attributes": attributes(found.get("attributes"))}


def trace_metrics(body):
    """A sample without a value is a zero, and a step without a sample is not."""
    found = {}
    for one in body.get("series", []):
        samples = {own["timestampMs"]: float(own.get("value", 0)) for own in one.get("samples", [])}
        labels = json.dumps(attributes(one.get("labels")), sort_keys=True)
        found.setdefault(labels, []).append([float(one.get("value", 0)), samples])
    return {labels: sorted(each, key=lambda own: (own[0], *own[1].items())) for labels, each in found.items()}


def whole_trace(body):
    return {
        span["spanId"]: {
            **span,
            "attributes": attributes(span.get("attributes")),
            "resource": attributes(batch["resource"]["attributes"]),
            "scope": scope["scope"],
        }
        for batch in body.get("batches") or body["trace"].get("resourceSpans", ())
        for scope in batch["scopeSpans"]
        for span in scope["spans"]
    }


def compact_form(body):
    if "trace" not in body:
        return {kind: sorted(values) for kind, values in (body.get("tagValues") or {}).items()}
    return {
        span["spanId"]: [span, scope.get("name"), service["serviceName"], service["resource"]]
        for service in body["trace"].get("services") or ()
        for scope in service["scopes"]
        for span in scope["spans"]
    }
