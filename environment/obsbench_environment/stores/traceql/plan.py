"""What Tempo reads from storage for a query.

It reads in two passes. The first takes only the values that meet a condition in the query, and the pipeline
runs on those. The second adds what `select` or a metric needs, for the spans that are left.
"""

import re
from dataclasses import dataclass, field

from obsbench_environment.stores.traceql.limits import FailedQuery
from obsbench_environment.stores.traceql.syntax import nodes as n

ID_DIGITS = {"trace:id": 32, "link:traceID": 32, "span:id": 16, "span:parentID": 16, "link:spanID": 16}
START_TIME = n.intrinsic("spanStartTime")
SERVICE = n.Attribute("resource", "service.name")
CHILD_COUNT = n.intrinsic("span:childCount")
_TREE_COLUMNS = {
    ">": ("nestedSetLeft", "nestedSetParent"),
    "<": ("nestedSetLeft", "nestedSetParent"),
    ">>": ("nestedSetLeft", "nestedSetRight"),
    "<<": ("nestedSetLeft", "nestedSetRight"),
    "~": ("nestedSetParent",),
}


@dataclass(frozen=True, slots=True)
class Condition:
    """`op` is a comparison with `static`, `= nil`, `!= nil`, or empty to read every value."""

    attribute: n.Attribute
    op: str = ""
    static: n.Static = n.NIL


@dataclass(slots=True)
class Plan:
    first: list[Condition] = field(default_factory=list)
    second: list[Condition] = field(default_factory=list)
    # Whether a span must meet every condition of the first pass, and not just one.
    needs_all: bool = True
    tree_columns: set[n.Attribute] = field(default_factory=set)
    # Whether the pipeline would drop every span that the first pass leaves out, and cannot fail on one.
    is_plain: bool = True
    runs_pipeline: bool = True

    @property
    def is_unscoped(self) -> bool:
        return any(not own.attribute.scope for own in self.first)

    @property
    def is_supported(self) -> bool:
        """Only a newer block format counts children. On this one such a query finds nothing."""
        return all(own.attribute != CHILD_COUNT for own in self.first)

    def reads(self, attribute: n.Attribute) -> bool:
        return any(own.attribute == attribute for own in (*self.first, *self.second))


def plan_query(stage: n.Stage, metric: n.OverTime | n.Compare | None = None) -> Plan:
    plan = Plan()
    _add_stage(plan, stage)
    if isinstance(metric, n.OverTime):
        _add_metric(plan, metric)
    if not plan.is_supported:
        return plan
    plan.first = [as_stored(own) for own in (plan.first if plan.needs_all else _merged(plan.first))]
    plan.second = [as_stored(own) for own in plan.second if own.attribute != CHILD_COUNT]
    return plan


def conditions_of(stage: n.Stage) -> list[Condition]:
    """As they are written."""
    _add_stage(plan := Plan(), stage)
    return plan.first


def _add_stage(plan: Plan, stage: n.Stage) -> None:
    match stage:
        case n.Pipeline(stages):
            plan.is_plain &= isinstance(stages[0], n.Filter | n.Join)
            cut = next((at for at, own in enumerate(stages, 1) if isinstance(own, n.Select)), len(stages))
            for own in stages[:cut]:
                _add_stage(plan, own)
            for own in stages[cut:]:
                _add_stage(later := Plan(), own)
                plan.is_plain &= later.is_plain
                whole = {one.attribute for one in (*plan.first, *plan.second) if not one.op}
                plan.second += (one for one in (*later.first, *later.second) if one.attribute not in whole)
        case n.Select(attributes):
            plan.second += map(Condition, attributes)
        case n.Join(op, left, right):
            plan.tree_columns.update(map(n.intrinsic, _TREE_COLUMNS.get(op.lstrip("!&"), ())))
            plan.is_plain &= not op.startswith("!")
            _add_stage(plan, left)
            _add_stage(plan, right)
            plan.needs_all = False
        case n.Filter(n.TRUE):
            if plan.tree_columns or any(own.attribute.is_intrinsic and not own.op for own in plan.first):
                plan.is_plain &= not plan.first or Condition(START_TIME) in plan.first
            else:
                plan.first.append(Condition(START_TIME))
        case n.Filter(expression):
            plan.is_plain &= _is_plain(expression)
            _add_expression(plan, expression)
        case n.Group(operand) | n.Aggregate(operand=operand):
            plan.needs_all = False
            _add_expression(plan, operand)


def _add_expression(plan: Plan, node: n.Expression | None) -> None:
    match node:
        case n.Attribute():
            plan.first.append(Condition(node))
        case n.Unary("= nil" | "!= nil" as op, n.Attribute() as attribute):
            plan.first.append(Condition(attribute, op))
        case n.Unary(_, operand):
            _add_expression(plan, operand)
        # Tempo does not turn `5 < x` around, so it reads the values under 5.
        case n.Binary(op, n.Attribute() as attribute, n.Static() as static) | n.Binary(
            op, n.Static() as static, n.Attribute() as attribute
        ) if op in n.COMPARISONS:
            plan.first.append(Condition(attribute, op, static))
        case n.Binary(op, left, right):
            _add_expression(plan, left)
            _add_expression(plan, right)
            plan.needs_all &= op != "||" or isinstance(left, n.Attribute | n.Static)


def _is_plain(node: n.Expression) -> bool:
    match node:
        case n.Binary("&&" | "||", left, right):
            return _is_plain(left) and _is_plain(right)
        case n.Binary(_, n.Attribute() as attribute, n.Static()) | n.Unary(
            "!= nil", n.Attribute() as attribute
        ):
            # A place in the tree that was not read counts as 0, which may meet the condition.
            return not attribute.name.startswith("nestedSet")
    return False


def _add_metric(plan: Plan, metric: n.OverTime) -> None:
    if metric.operand and not plan.reads(metric.operand):
        plan.second.append(Condition(metric.operand))
    for attribute in metric.by:
        trusts_first = plan.needs_all or metric.function == "avg_over_time"
        if not any(own.attribute == attribute for own in plan.second + plan.first * trusts_first):
            plan.second.append(Condition(attribute))
    is_simple = (
        plan.needs_all
        and not plan.is_unscoped
        and len({own.attribute for own in plan.first}) == len(plan.first)
    )
    if not is_simple or not _are_intrinsic(plan.second):
        return
    # Tempo then saves the second pass. If it reads nothing but intrinsics, it saves the pipeline too, and
    # takes it that the conditions say all that the query does.
    filtered = {own.attribute for own in plan.first}
    plan.is_plain &= not any(own.op or own.attribute in filtered for own in plan.second)
    plan.first, plan.second = plan.first + plan.second, []
    if _are_intrinsic(plan.first):
        plan.is_plain &= all(as_stored(own) == own for own in plan.first)
        plan.runs_pipeline = plan.is_plain


def _are_intrinsic(conditions: list[Condition]) -> bool:
    return all(own.attribute.is_intrinsic or own.attribute == SERVICE for own in conditions)


def _merged(conditions: list[Condition]) -> list[Condition]:
    """One use that needs every value of an attribute replaces its other conditions, even `= nil`."""
    known = set(conditions)
    whole = {own.attribute for own in known if not own.op}
    whole |= {
        own.attribute
        for own in known
        if own.op == "=" and Condition(own.attribute, "!=", own.static) in known
    }
    return [Condition(own.attribute) if own.attribute in whole else own for own in conditions]


def as_stored(condition: Condition) -> Condition:
    """A condition on an intrinsic in the terms of its column, or Tempo's failure to put it so."""
    attribute, op, static = condition.attribute, condition.op, condition.static
    if not attribute.is_intrinsic or static is n.NIL:
        return condition
    column = n.INTRINSIC_TYPES[attribute.name]
    if column == "string" != static.type:
        raise FailedQuery(f"operand is not string: {static}")
    if static.type == "float" and attribute.name not in ("duration", "traceDuration"):
        raise FailedQuery(f"operand is not int, duration, status or kind: {static}")
    if static.type == "float" and op == "=" and not static.value.is_integer():
        return Condition(attribute)
    if not (size := ID_DIGITS.get(attribute.name)):
        return condition
    digits = static.value.lower().lstrip("0")
    if not re.fullmatch("[0-9a-f]*", digits) or len(digits if size == 16 else static.value) > size:
        return Condition(attribute)
    if op not in ("=", "!="):
        raise FailedQuery(f"operator not supported for IDs: {op}")
    # A span id loses its leading zero bytes, and then equals no stored one.
    text = digits.zfill(16) if size == 16 and len(digits) in (0, 15) else digits
    return Condition(attribute, op, n.Static("string", text))
