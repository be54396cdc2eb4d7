"""Which contact points an alert reaches, and how soon."""

import math
from collections.abc import Mapping
from typing import Any

from obsbench_environment.grafana.alerting.routing import TIMING_KEYS, destinations
from obsbench_environment.grafana.bodies import as_text
from obsbench_environment.grafana.times import duration_seconds
from obsbench_environment.wire import HttpError

USUAL_GROUP_WAIT = 30


def receivers(rule: Mapping[str, Any], policy: Mapping[str, Any], labels: Mapping[str, str]) -> set[str]:
    """Those that it can reach. One that it reaches only at some times has that after its name."""
    ends = list(destinations(rule, policy, labels))
    always = {one["receiver"] for one in ends if not any(one.get(key) for key in TIMING_KEYS)}
    return always | {f"{one['receiver']} (at some times)" for one in ends if one["receiver"] not in always}


def group_wait(rule: Mapping[str, Any], policy: Mapping[str, Any], labels: Mapping[str, str]) -> float:
    """The seconds for which a first notification is held back."""
    waits = (as_text(one.get("group_wait")) for one in destinations(rule, policy, labels))
    try:
        return min(duration_seconds(wait) if wait else USUAL_GROUP_WAIT for wait in waits)
    except HttpError:
        return math.inf
