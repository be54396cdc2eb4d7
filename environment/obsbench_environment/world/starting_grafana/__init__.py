"""What a team left in Grafana over the years: folders, dashboards, alert rules and annotations.

Only the annotations depend on the scenario. The rest depends on the system alone.
"""

from ...wire import Request
from ..system import System
from ..timeline.events import Timeline
from ..truth import Change, TelemetryDefect
from .alerting import INJECTION_RULE, alert_rules, contact_points
from .dashboards import INJECTION_DASHBOARD, dashboards
from .landmarks import Landmarks

__all__ = ["INJECTION_DASHBOARD", "INJECTION_RULE", "setup_requests"]

_FOLDERS = {"platform": "Platform", "services": "Services", "data": "Data stores", "archive": "Archive"}
_TAGS = {
    "deploy": "deploy",
    "config-change": "config",
    "feature-flag": "feature-flag",
    "scheduled-job": "job",
}


def setup_requests(system: System, timeline: Timeline) -> list[Request]:
    landmarks, start = Landmarks.of(system, timeline.period.tick), timeline.period.start
    bodies: list[tuple[str, object]] = [
        *(("/api/folders", {"uid": uid, "title": title}) for uid, title in _FOLDERS.items()),
        *(
            ("/api/dashboards/db", {"dashboard": dashboard, "folderUid": folder, "message": "Initial import"})
            for folder, dashboard in dashboards(landmarks)
        ),
        *(("/api/v1/provisioning/contact-points", point) for point in contact_points(landmarks)),
        *(("/api/v1/provisioning/alert-rules", rule) for rule in alert_rules(landmarks)),
    ]
    changes = sorted(timeline.records(Change), key=lambda change: change.time)
    for change in (change for change in changes if change.announced and change.time >= start):
        subject = change.value if change.kind == "scheduled-job" else change.component
        times = {"time": change.time * 1000, "timeEnd": (change.end or change.time) * 1000}
        bodies.append(
            ("/api/annotations", {**times, "tags": [_TAGS[change.kind], subject], "text": change.text})
        )
    for defect in (defect for defect in timeline.records(TelemetryDefect) if defect.note):
        times = {"time": defect.start * 1000, "timeEnd": defect.start * 1000}
        bodies.append(("/api/annotations", {**times, "tags": ["observability"], "text": defect.note}))
    requests = [Request.with_json("POST", path, body) for path, body in bodies]
    # Without this header, Grafana locks what the provisioning API made against its other APIs.
    return [
        Request(r.method, r.path, headers={**r.headers, "x-disable-provenance": "true"}, body=r.body)
        if "/provisioning/" in r.path
        else r
        for r in requests
    ]
