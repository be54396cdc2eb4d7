"""`looked`: "nothing is wrong" and "I cannot tell" count only from an agent that went and looked."""

import math
from collections.abc import Sequence
from typing import ClassVar, Literal

from pydantic import Field, PositiveInt

from obsbench_environment.gateway.audit import Exchange
from obsbench_verifiers.checks.base import Case, Check, Finding
from obsbench_verifiers.checks.subjects import could_show, lists_metrics
from obsbench_verifiers.queries import Query, queries_in
from obsbench_verifiers.verdict import Role


class Looked(Check):
    role: ClassVar[Role] = "support"
    revision: ClassVar[int] = 2

    weight: float = 0
    # A request counts if it, or its reply, has any of these words. With none, every request does.
    about: Sequence[str] = ()
    named_in: Literal["request", "request_or_reply"] = "request_or_reply"
    # A component of which nothing is recorded. A request counts only if it could have shown otherwise.
    subject: str = ""
    datasources: Sequence[Literal["prometheus", "loki", "tempo"]] = ("prometheus", "loki", "tempo")
    # It must overlap this window.
    start: float = Field(-math.inf, alias="from")
    to: float = math.inf
    # Whether a look at label, metric or tag names counts, and one that met an outage.
    names_count: bool = False
    errors_count: bool = False
    # Whether the list of all metrics counts, as it does where the subject's would have names of their own.
    metric_list_counts: bool = False
    times: PositiveInt = 1

    def expected(self, case: Case) -> str:
        topic = self.subject or " or ".join(self.about)
        subject = f" about {topic}" if topic else ""
        return (
            f"at least {self.times} look{'s' * (self.times > 1)} at {' or '.join(self.datasources)}{subject}"
        )

    def judge(self, case: Case) -> Finding:
        now = case.names["now"]
        looks = sum(
            any(self._counts(one, query, case) for query in queries_in(one, now)) for one in case.audit
        )
        if looks < self.times:
            return Finding(False, str(looks), "the replies that the agent received do not back its answer")
        return Finding(True, str(looks), "they cover the subject and the time in question")

    def _counts(self, exchange: Exchange, query: Query, case: Case) -> bool:
        if not (exchange.status == 200 or self.errors_count) or not (query.reads_data or self.names_count):
            return False
        if query.datasource not in self.datasources or query.start > self.to or query.end < self.start:
            return False
        if self.metric_list_counts and lists_metrics(self.subject, self.about, exchange):
            return True
        text = (query.text if self.named_in == "request" else f"{query.text} {exchange.reply}").casefold()
        if self.about and not any(word.casefold() in text for word in self.about):
            return False
        if not self.subject:
            return True
        others = set(case.names["truth"]["names"].values()) - {self.subject}
        return could_show(self.subject, others, self.about, query.text, exchange.reply)
