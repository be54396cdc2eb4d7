"""Which notification policies an alert ends at."""

from collections.abc import Iterator, Mapping
from typing import Any

from obsbench_environment.grafana.alerting import matchers
from obsbench_environment.grafana.bodies import Json, as_list, as_object

TIMING_KEYS = ("mute_time_intervals", "active_time_intervals")
_INHERITED = ("receiver", "group_wait")


def matchers_of(route: Mapping[str, Any]) -> list[Json]:
    """In all four of the forms that a policy takes."""
    return [
        *(matchers.from_parts(*parts) for parts in as_list(route.get("object_matchers"))),
        *(one for text in as_list(route.get("matchers")) for one in matchers.from_text(str(text))),
        *(matchers.from_parts(name, "=", v) for name, v in as_object(route.get("match")).items()),
        *(matchers.from_parts(name, "=~", v) for name, v in as_object(route.get("match_re")).items()),
    ]


def destinations(
    rule: Mapping[str, Any], policy: Mapping[str, Any], labels: Mapping[str, str]
) -> Iterator[Json]:
    """Each with the receiver and wait that it inherits. A rule's own settings bypass the tree."""
    if own := as_object(rule.get("notification_settings")):
        return iter([_inheriting(own, policy)])
    return _ends(dict(policy), labels)


def _inheriting(route: Json, parent: Mapping[str, Any]) -> Json:
    return route | {key: parent[key] for key in _INHERITED if parent.get(key) and not route.get(key)}


def _ends(route: Json, labels: Mapping[str, str]) -> Iterator[Json]:
    passed_on = False
    for child in map(as_object, as_list(route.get("routes"))):
        if all(matchers.matches(one, labels) for one in matchers_of(child)):
            passed_on = True
            yield from _ends(_inheriting(child, route), labels)
            if not child.get("continue"):
                break
    if not passed_on:
        yield route
