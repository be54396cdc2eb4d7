"""One trace by its id, in each of the forms that Tempo gives it."""

import re
from base64 import b64encode
from typing import Any

import numpy as np

from obsbench_environment.stores.parsing import MILLISECOND
from obsbench_environment.stores.traceql.limits import BadQuery
from obsbench_environment.telemetry.columns import Traces
from obsbench_environment.telemetry.snapshot.traces import SPAN_KINDS, STATUS_CODES, otlp_traces, plain_value

type Json = dict[str, Any]


def find_trace(traces: Traces, text: str) -> list[Json]:
    """OTLP/JSON `resourceSpans`, and none for an unknown id."""
    if bad := re.search(r"[^0-9a-fA-F]", text):
        raise BadQuery(
            f"trace IDs can only contain hex characters: invalid character '{bad[0]}' at position {bad.end()}"
        )
    if len(text) > 32:
        raise BadQuery("trace IDs can't be larger than 128 bits")
    high, low = divmod(int(text, 16), 2**64)
    for trace in np.flatnonzero(traces.trace_ids[:, 1] == np.uint64(low)).tolist():
        if int(traces.trace_ids[trace, 0]) == high:
            return otlp_traces(traces, trace, trace + 1)[0]
    return []


def as_protobuf_json(groups: list[Json]) -> list[Json]:
    """Changes ids to base64 and enumerations to their names, in place."""
    for span in (span for group in groups for scoped in group["scopeSpans"] for span in scoped["spans"]):
        for holder in (span, *span.get("links", ())):
            for key in holder.keys() & {"traceId", "spanId", "parentSpanId"}:
                holder[key] = b64encode(bytes.fromhex(holder[key])).decode()
        if "kind" in span:
            span["kind"] = SPAN_KINDS[span["kind"]]
        if "code" in span["status"]:
            span["status"]["code"] = STATUS_CODES[span["status"]["code"]]
    return groups


def as_protobuf(groups: list[Json], wrapped: bool) -> bytes:
    """What a real Grafana asks for. Tempo's `Trace` has the layout of OTLP's `TracesData`."""
    from google.protobuf.json_format import ParseDict  # type: ignore[import-untyped]
    from google.protobuf.wrappers_pb2 import BytesValue  # type: ignore[import-untyped]
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    trace: bytes = ParseDict({"resourceSpans": as_protobuf_json(groups)}, TracesData()).SerializeToString()
    # The second API's reply holds the trace as field 1, which is all that a BytesValue is.
    return (BytesValue(value=trace).SerializeToString() or b"\n\0") if wrapped else trace


def as_compact(groups: list[Json]) -> Json:
    """The form for language models: flat attributes and hex ids."""
    services = []
    for group in groups:
        resource = _flat(group["resource"]).get("attributes", {})
        scopes = [
            {key: text for key, text in scoped["scope"].items() if key != "attributes"}
            | {"spans": [_compact_span(span) for span in scoped["spans"]]}
            for scoped in group["scopeSpans"]
        ]
        service = {"serviceName": resource.pop("service.name", ""), "resource": resource, "scopes": scopes}
        services.append({key: value for key, value in service.items() if value})
    return {"traceId": groups[0]["scopeSpans"][0]["spans"][0]["traceId"], "services": services}


def _flat(holder: Json) -> Json:
    pairs = {pair["key"]: plain_value(pair["value"]) for pair in holder.get("attributes", ())}
    return holder | {"attributes": pairs} if pairs else dict(holder)


def _compact_span(span: Json) -> Json:
    compact = {"spanId": "", "name": ""} | _flat(span)
    del compact["traceId"], compact["status"]
    if "kind" in span:
        compact["kind"] = SPAN_KINDS[span["kind"]]
    if lasted := int(span["endTimeUnixNano"]) - int(span["startTimeUnixNano"]):
        compact["durationMs"] = lasted / MILLISECOND
    if "events" in span:
        compact["events"] = [{"name": ""} | _flat(event) for event in span["events"]]
    if "links" in span:
        compact["links"] = [_flat(link) for link in span["links"]]
    code = span["status"].get("code", 0)
    message = span["status"].get("message", "") if code else ""
    return compact | {"status": {"code": STATUS_CODES[code], "message": message}}
