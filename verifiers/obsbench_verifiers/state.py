"""Grafana's state, read through its API so that it is the same on every stack."""

from collections.abc import Mapping
from typing import Any

from obsbench_environment.wire import Handler, Request
from obsbench_verifiers.errors import EvidenceError

# kind → uid → object. A dashboard has its folder under `folderUid`, and a rule its group's `interval`.
type State = Mapping[str, Mapping[str, Mapping[str, Any]]]

PAGE = 1000
EVERY_ANNOTATION = 1_000_000
PROVISIONING = "/api/v1/provisioning"


def read_state(grafana: Handler) -> State:
    def get(path: str, **params: object) -> Any:
        reply = grafana(Request.get(path, params))
        if not reply.ok:
            raise EvidenceError(f"Grafana answered {reply.status} to GET {path}: {reply.text[:400]}")
        return reply.json()

    hits: list[Any] = []
    while len(hits) % PAGE == 0 and (page := get("/api/search", limit=PAGE, page=len(hits) // PAGE + 1)):
        hits += page
    saved = {hit["uid"]: get(f"/api/dashboards/uid/{hit['uid']}") for hit in hits if hit["type"] == "dash-db"}
    intervals = {
        rule["grafana_alert"]["uid"]: rule["grafana_alert"]["intervalSeconds"]
        for groups in get("/api/ruler/grafana/api/v1/rules").values()
        for group in groups
        for rule in group["rules"]
    }
    return {
        "dashboard": {
            uid: {**one["dashboard"], "folderUid": one["meta"].get("folderUid") or ""}
            for uid, one in saved.items()
        },
        "folder": {
            hit["uid"]: {"uid": hit["uid"], "title": hit["title"], "parentUid": hit.get("folderUid") or ""}
            for hit in hits
            if hit["type"] == "dash-folder"
        },
        "alert_rule": {
            rule["uid"]: {**rule, "interval": intervals[rule["uid"]]}
            for rule in get(f"{PROVISIONING}/alert-rules")
        },
        "contact_point": {point["uid"]: point for point in get(f"{PROVISIONING}/contact-points")},
        "policy": {"root": get(f"{PROVISIONING}/policies")},
        "mute_timing": {timing["name"]: timing for timing in get(f"{PROVISIONING}/mute-timings") or ()},
        "annotation": {
            str(note["id"]): note
            for note in get("/api/annotations", limit=EVERY_ANNOTATION, type="annotation")
        },
        "silence": {one["id"]: one for one in get("/api/alertmanager/grafana/api/v2/silences")},
    }
