"""The job that gives back the money of transactions that failed after their payment."""

import numpy as np

from ...chance import luck, uniform
from ...effects import Refunds
from ...requests.arrivals import words_of
from .formats import FORMATS, Entry
from .writer import Writer

_SWEEP_SECONDS = 600
# The provider answers later, and knows a refund by its own id alone.
_REFUND = {"refund_id": "re_$refund_id"}
_SETTLED = Entry("info", "provider callback", {**_REFUND, "state": "succeeded"})
_REJECTED = Entry("info", "provider callback", {**_REFUND, "state": "failed", "reason": "charge_not_settled"})


def write(writer: Writer) -> None:
    calls, noun = writer.requests.calls, writer.system.vocabulary.transaction
    requested = Entry(
        "info", "refund requested", {**_REFUND, f"{noun}_id": "$order", "currency": "$currency"}
    )
    for refunds in writer.timeline.effects_of(Refunds):
        part = writer.requests.rows[refunds.op]
        captured = calls.reached[part] & (calls.outcome[part] == 0)
        rows = np.flatnonzero(captured & (calls.outcome[calls.parent[part]] > 0)) + part.start
        words = words_of(writer.requests.roots.identity[calls.root[rows]])
        delay, answer, verdict = (
            uniform(luck(words, f"refund {what}")) for what in ("delay", "answer", "verdict")
        )
        asked = (calls.served_at(rows) // _SWEEP_SECONDS + 1) * _SWEEP_SECONDS + 2 + 5 * delay
        answered, rejected = asked + 40 + 200 * answer, verdict < refunds.rejected
        streams = np.full(len(rows), writer.stream({"service_name": "charge-sweeper"}))
        for entry, times, chosen in (
            (requested, asked, slice(None)),
            (_SETTLED, answered, ~rejected),
            (_REJECTED, answered, rejected),
        ):
            writer.write(FORMATS["logfmt"](entry), entry.level, streams[chosen], times[chosen], rows[chosen])
