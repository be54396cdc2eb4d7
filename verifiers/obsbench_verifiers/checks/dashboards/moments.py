"""Tells a current value from its near misses, which agree with it at most times."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import orjson

from obsbench_environment.grafana.bodies import as_list, as_object
from obsbench_environment.wire import Handler, Request, Response
from obsbench_verifiers.checks.base import Case
from obsbench_verifiers.checks.dashboards import reference
from obsbench_verifiers.checks.dashboards.sights import Sight
from obsbench_verifiers.checks.dashboards.views import View

SEARCHED = 23 * 3600
STEP = 120
LAST = 1800
_SELECTOR = re.compile(r"([\w:]*)\{([^{}]*)\}")
_MATCHER = re.compile(r'(\w+)=~?"([\w.:/-]+)"')


class Moment(View):
    """A view that ends on the minute."""

    def window(self, case: Case) -> tuple[int, int]:
        assert self.until is not None
        return self.until - self.last, self.until


def is_current_value(query: str) -> bool:
    """Whether the reference is about the end of the time range alone."""
    return "[" not in query.replace("[$window]", "")


def with_another_past(grafana: Handler) -> Handler:
    """The same replies, with every point of a series changed but its last."""

    def answer(request: Request) -> Response:
        reply = grafana(request)
        if request.path != "/api/ds/query" or not reply.ok:
            return reply
        body = reply.json()
        for frame in (frame for one in body["results"].values() for frame in as_list(one.get("frames"))):
            if as_object(frame["schema"].get("meta")).get("type") == "timeseries-multi":
                for values in frame["data"]["values"][1:]:
                    values[:-1] = [((one or 0) + 1) * 5 * (row % 2) for row, one in enumerate(values[:-1])]
        return replace(reply, body=orjson.dumps(body))

    return answer


def _totals(case: Case, query: str, view: View) -> Counter[int]:
    end = view.window(case)[1]
    start = max(end - SEARCHED, case.names["now"] - SEARCHED) // STEP * STEP
    text = reference.with_picks(query, view.pick).replace("$window", f"{reference.USUAL_WINDOW}s")
    totals: Counter[int] = Counter()
    for series in reference.run_reference(
        case.probe(None), "prometheus", text, (min(start, end), end), STEP * 1000
    ).series:
        for time, value in zip(series.times_ms.tolist(), series.values.tolist(), strict=True):
            totals[time // 1000] += value if value == value else 0
    return totals


def telling_moments(case: Case, query: str, sight: Sight, within: float) -> Iterator[View]:
    """Further views, for a panel that might look back in time or lack one of the reference's filters.

    Each ends when the near miss was furthest from the truth.
    """
    ran = "".join(" ".join(target.query for target in sight.ran).replace("'", '"').replace("=~", "=").split())
    looks_back = "_over_time" in ran or any(target.datasource_type == "__expr__" for target in sight.ran)
    near_misses = [
        query.replace(matcher[0], f'{matcher[1]}=~".+"')
        for metric, matchers in _SELECTOR.findall(query)
        for matcher in _MATCHER.finditer(matchers)
        if ran.count(f'{matcher[1]}="{matcher[2]}"') < max(ran.count(metric or "{"), 1)
    ]
    if not (looks_back or near_misses):
        return
    right = _totals(case, query, sight.view)
    wrong = [_totals(case, one, sight.view) for one in near_misses]
    if looks_back:
        wrong += [
            Counter({time: pick(right[time], right[time - STEP]) for time in right}) for pick in (max, min)
        ]
    for totals in wrong:
        gaps = {t: abs(totals[t] - right[t]) / (max(abs(totals[t]), abs(right[t])) or 1) for t in right}
        if gaps and gaps[time := max(gaps, key=lambda time: (gaps[time], time))] > 2 * within:
            yield Moment(last=LAST, until=time, pick=sight.view.pick)
