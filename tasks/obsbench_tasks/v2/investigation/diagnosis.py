# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""From the signs in the telemetry to a fault, with its trigger and its onset."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from obsbench_client import Client, RequestError

from . import changes
from .log_signs import signs_in_logs
from .metric_signs import signs_in_metrics
from .signs import MOST_SPECIFIC_FIRST, Sign

Found = TypeVar("Found")


@dataclass(frozen=True)
class Diagnosis:
    sign: Sign
    change: changes.Change | None

    @property
    def trigger(self) -> str:
        if self.change:
            return self.change.trigger
        return "traffic-change" if self.sign.mechanism == "overload" else "none"

    @property
    def onset(self) -> int:
        return int(self.change.time if self.change and not self.change.dormant else self.sign.spell.first)

    @property
    def end(self) -> int:
        """Failures come minutes apart, so the fault outlasts the last that was counted."""
        return int(self.sign.spell.last) + 120


def survey(client: Client) -> list[Sign]:
    """The most specific first."""
    client = client.retrying(2)
    signs = _unless_down(signs_in_metrics(client))
    lagging = [sign.component for sign in signs if sign.mechanism == "slow-consumer"]
    signs += _unless_down(signs_in_logs(client, lagging))
    return sorted(
        signs,
        key=lambda sign: (MOST_SPECIFIC_FIRST.index(sign.mechanism), sign.spell.first - sign.spell.last),
    )


def explain(client: Client, sign: Sign) -> Diagnosis:
    announced = changes.annotated(client)
    seen = _unless_down(changes.logged(client, sign.component))
    seen += _unless_down(changes.released(client, sign.component))
    cleared = changes.cleared(sign, announced)
    return Diagnosis(sign, changes.cause(sign, [one for one in announced + seen if one.value not in cleared]))


def diagnose(client: Client) -> Diagnosis | None:
    """Of the likeliest fault, if there is any."""
    signs = survey(client)
    return explain(client, signs[0]) if signs else None


def _unless_down(findings: Iterable[Found]) -> list[Found]:
    """One store that keeps failing leaves the others to go by."""
    try:
        return list(findings)
    except RequestError as error:
        if error.status < 500:
            raise
        return []
