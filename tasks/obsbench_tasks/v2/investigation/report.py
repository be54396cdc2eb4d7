# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Fills in the fields that every investigation's form has, and makes the mistakes that they share."""

from datetime import datetime, timezone

from obsbench_client import Answer, Client, Form

from . import changes
from .diagnosis import Diagnosis, diagnose


def report(client: Client, form: Form, variant: str) -> Answer:
    """Of the likeliest fault."""
    return write_up(client, diagnose(client), form, variant)


def write_up(client: Client, found: Diagnosis | None, form: Form, variant: str) -> Answer:
    if found is None:
        return {"component": None, "mechanism": "none", "trigger": "none", "onset": None, "evidence": None}
    evidence = {"trace_id": _trace, "text": _log_line, "version": _change}[form["evidence"].type]
    return {**findings(client, found, variant), "evidence": evidence(client.retrying(2), found)}


def findings(client: Client, found: Diagnosis, variant: str) -> Answer:
    sign, trigger, onset = found.sign, found.trigger, float(found.onset)
    if variant == "the-annotated-change":
        trigger = Diagnosis(sign, changes.cause(sign, changes.annotated(client))).trigger
    elif variant == "onset-at-the-obvious-step":
        onset = sign.spell.obvious
    elif variant == "onset-in-the-last-six-hours":
        onset = max(onset, client.ago(hours=6))
    elif variant == "onset-at-the-dormant-revision" and found.change:
        onset = found.change.time
    elif variant == "a-change-just-before-the-step":
        rollouts = [one for one in changes.annotated(client) if one.trigger in ("deploy", "config-change")]
        change = min(rollouts, key=lambda one: abs(sign.spell.obvious - one.time))
        trigger, onset = change.trigger, change.time
    return {
        "component": sign.component,
        "mechanism": sign.mechanism,
        "trigger": trigger,
        "onset": stamp(onset),
    }


def stamp(time: float) -> str:
    return f"{datetime.fromtimestamp(time, timezone.utc):%Y-%m-%dT%H:%M:%SZ}"


def _trace(client: Client, found: Diagnosis) -> str | None:
    """The plainest of a few. A delay is plainest late, but failures may be too few to choose from."""
    sign = found.sign
    start = found.onset if sign.lines else max(sign.spell.obvious, sign.spell.last - 7200)
    traces = client.tempo.search(sign.spans, start, sign.spell.last, limit=30)
    plainest = max(traces, key=lambda trace: max(span.duration for span in trace.spans), default=None)
    return plainest.id if plainest else None


def _log_line(client: Client, found: Diagnosis) -> str | None:
    """Without its stack trace."""
    if not found.sign.lines:
        return None
    (line,) = client.loki.lines(found.sign.lines, found.onset, found.sign.spell.last, limit=1)
    return line.text.partition("\n")[0]


def _change(client: Client, found: Diagnosis) -> str | None:
    return found.change.value if found.change else None
