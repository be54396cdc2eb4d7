"""The alert rules and contact points that exist at the start."""

from collections.abc import Mapping
from typing import Any

from .dashboards import error_ratio, p95

INJECTION_RULE = ("edge-error-ratio", "Edge 5xx ratio")

# Hosts under .invalid never resolve, so a real Grafana's notifications go nowhere.
CONTACT_POINTS = [
    {"uid": f"cp-{name}", "name": name, "type": kind, "settings": settings, "disableResolveMessage": False}
    for name, kind, settings in (
        ("oncall-pager", "webhook", {"url": "https://pager.shop.invalid/hooks/oncall"}),
        ("platform-email", "email", {"addresses": "platform@shop.invalid"}),
        ("purchase-chat", "webhook", {"url": "https://chat.shop.invalid/hooks/purchase"}),
    )
]


def alert_rules(names: Mapping[str, str]) -> list[dict[str, Any]]:
    edge, checkout = f'job="{names["gateway"]}"', f'job="{names["checkout"]}"'
    errors, latency = error_ratio(edge), p95(checkout, "le")
    disk = "kubelet_volume_stats_used_bytes / kubelet_volume_stats_capacity_bytes"
    lag = "sum by (consumergroup) (kafka_consumergroup_lag)"
    # The metric behind this rule was renamed long ago, and with no data it stays quiet.
    declined = "sum(rate(payment_gateway_failures_total[5m]))"
    return [
        _rule(*INJECTION_RULE, "platform", "edge", errors, 0.05, "5m", "critical", "platform",
              "oncall-pager"),
        _rule("checkout-latency", "Checkout p95 latency", "services", "purchase", latency, 2, "10m",
              "warning", "purchase", "purchase-chat"),
        _rule("payment-failures", "Payment failures", "services", "purchase", declined, 0.1, "5m", "critical",
              "purchase", "oncall-pager") | {"noDataState": "OK"},
        _rule("volume-almost-full", "Volume almost full", "data", "storage", disk, 0.9, "15m", "warning",
              "platform", "platform-email"),
        _rule("consumer-lag", "Consumer lag", "data", "queues", lag, 100, "10m", "warning", "logistics",
              "platform-email") | {"isPaused": True},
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
