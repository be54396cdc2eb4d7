"""The alert rules and contact points that exist at the start."""

from typing import Any

from .dashboards import error_ratio, p95
from .landmarks import Landmarks

INJECTION_RULE = ("edge-error-ratio", "Edge 5xx ratio")


def contact_points(landmarks: Landmarks) -> list[dict[str, Any]]:
    # Hosts under .invalid never resolve, so a real Grafana's notifications go nowhere.
    domain, team = f"{landmarks.namespace}.invalid", landmarks.key.team
    return [
        {
            "uid": f"cp-{name}",
            "name": name,
            "type": kind,
            "settings": settings,
            "disableResolveMessage": False,
        }
        for name, kind, settings in (
            ("oncall-pager", "webhook", {"url": f"https://pager.{domain}/hooks/oncall"}),
            ("platform-email", "email", {"addresses": f"platform@{domain}"}),
            (f"{team}-chat", "webhook", {"url": f"https://chat.{domain}/hooks/{team}"}),
        )
    ]


def alert_rules(landmarks: Landmarks) -> list[dict[str, Any]]:
    errors, latency = error_ratio(f'job="{landmarks.entry.name}"'), p95(f'job="{landmarks.key.name}"', "le")
    step, payment, team = landmarks.words.key_step, landmarks.words.payment, landmarks.key.team
    disk = "kubelet_volume_stats_used_bytes / kubelet_volume_stats_capacity_bytes"
    lag = "sum by (consumergroup) (kafka_consumergroup_lag)"
    # The metric behind this rule was renamed long ago, and with no data it stays quiet.
    declined = "sum(rate(payment_gateway_failures_total[5m]))"
    return [
        _rule(*INJECTION_RULE, "platform", "edge", errors, 0.05, "5m", "critical", "platform",
              "oncall-pager"),
        _rule(f"{step.lower()}-latency", f"{step} p95 latency", "services", team, latency, 2, "10m",
              "warning", team, f"{team}-chat"),
        _rule(f"{payment.lower()}-failures", f"{payment} failures", "services", team, declined, 0.1, "5m",
              "critical", team, "oncall-pager") | {"noDataState": "OK"},
        _rule("volume-almost-full", "Volume almost full", "data", "storage", disk, 0.9, "15m", "warning",
              "platform", "platform-email"),
        _rule("consumer-lag", "Consumer lag", "data", "queues", lag, 100, "10m", "warning",
              landmarks.consumer.team, "platform-email") | {"isPaused": True},
    ]  # fmt: skip


def _rule(
    uid: str,
    title: str,
    folder: str,
    group: str,
    expr: str,
    above: float,
    pending: str,
    severity: str,
    team: str,
    receiver: str,
) -> dict[str, Any]:
    threshold = {
        "type": "threshold",
        "expression": "A",
        "conditions": [{"evaluator": {"type": "gt", "params": [above]}}],
    }
    return {
        "uid": uid,
        "orgID": 1,
        "title": title,
        "folderUID": folder,
        "ruleGroup": group,
        "condition": "B",
        "data": [
            {
                "refId": "A",
                "datasourceUid": "prometheus",
                "relativeTimeRange": {"from": 600, "to": 0},
                "model": {"refId": "A", "expr": expr, "instant": True, "range": False},
            },
            {
                "refId": "B",
                "datasourceUid": "__expr__",
                "relativeTimeRange": {"from": 0, "to": 0},
                "model": {"refId": "B", **threshold},
            },
        ],
        "for": pending,
        "noDataState": "NoData",
        "execErrState": "Error",
        "labels": {"severity": severity, "team": team},
        "annotations": {"summary": f"{title}: above {above} for {pending}"},
        "isPaused": False,
        "notification_settings": {"receiver": receiver},
    }
