"""`compare`: how often each value of each attribute occurs in a selection of spans, and in the rest."""

import numpy as np

from obsbench_environment.stores.traceql.expressions import Evaluator
from obsbench_environment.stores.traceql.fetch import NULL, Fetch
from obsbench_environment.stores.traceql.layout import OWN_COLUMNS
from obsbench_environment.stores.traceql.plan import Condition
from obsbench_environment.stores.traceql.series import (
    Numbers,
    Series,
    Steps,
    check_size,
    count_spans,
)
from obsbench_environment.stores.traceql.syntax import nodes as n
from obsbench_environment.stores.traceql.values import (
    Rows,
    Values,
    group,
    present,
    stacked,
    statics,
    take,
)

_COMPARED = (
    *("name", "status", "statusMessage", "kind", "rootName", "rootServiceName"),
    *("instrumentation:name", "instrumentation:version"),
)
_COMPARED_SCOPES = ("resource", "span", "instrumentation")
_NOT_COMPARED = ("trace:id", "span:parentID", "nestedSetLeft", "nestedSetRight", "nestedSetParent")


def compare_spans(
    evaluator: Evaluator, compare: n.Compare, rows: Rows, at: Rows, steps: Steps
) -> list[Series]:
    """For the selection and for the rest: each attribute's commonest values, and its total."""
    index = evaluator.index
    listed = (n.Attribute(scope, key) for scope in _COMPARED_SCOPES for key, _ in index.attributes[scope])
    attributes = dict.fromkeys((*map(n.intrinsic, _COMPARED), *OWN_COLUMNS, *listed))
    everything = [
        *map(
            Condition,
            (*attributes, n.intrinsic("duration"), n.intrinsic("traceDuration"), n.intrinsic("trace:id")),
        )
    ]
    evaluator.second = Fetch(index, [*everything, *evaluator.plan.second], False, evaluator.deadline)
    evaluator.finish()
    selected = evaluator.holds(compare.selection, rows)
    if compare.window:
        starts = index.traces.start_ns[rows]
        selected &= (starts > compare.window[0]) & (starts <= compare.window[1])
    passes = (evaluator.first, evaluator.second)
    series: list[Series] = []
    for side, mask in (("baseline", ~selected), ("selection", selected)):
        for attribute in evaluator.mentioned():
            if attribute.type == "duration" or (attribute.is_intrinsic and attribute.name in _NOT_COMPARED):
                continue
            # A value counts each time that it is read, so twice if both passes read it.
            columns, places = zip(
                *(own.read_each(attribute, rows[mask]) for own in passes if attribute in own.attributes),
                strict=True,
            )
            values = stacked(columns, [len(own) for own in places]) if len(columns) > 1 else columns[0]
            tables = _tables_by_value(values, at[mask][np.concatenate(places)], steps, compare.top)
            check_size(len(series) + len(tables), steps)
            for kind, value, counts in tables:
                meta = ("__meta_type", n.Static("string", side + kind))
                series.append(Series([meta, (str(attribute), value)], counts))
    return series


def _tables_by_value(values: Values, at: Rows, steps: Steps, top: int) -> list[tuple[str, n.Static, Numbers]]:
    """The counts of the commonest values, and then those of all."""
    if not len(having := np.flatnonzero(present(values, len(at)))):
        return []
    held, times = take(values, having), at[having]
    groups, examples = group([held], len(having))
    commonest = np.argsort(-np.bincount(groups), kind="stable")[:top]
    places = np.full(len(examples), len(commonest))
    places[commonest] = np.arange(len(commonest))
    table = count_spans(places[groups], len(commonest) + 1, times, steps)
    found: dict[n.Static, Numbers] = {}
    for value, counts in zip(statics(take(held, examples[commonest]), len(commonest)), table, strict=False):
        label = {"array": n.NIL, "nil": NULL}.get(value.type, value)
        found[label] = found[label] + counts if label in found else counts
    return [*(("", *pair) for pair in found.items()), ("_total", n.NIL, table.sum(axis=0))]
