"""Writes a tree as Loki does: on one line, or indented where a line would pass 100 characters."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import groupby, takewhile

import numpy as np

from obsbench_environment.stores.logql.shortcuts import searches_for
from obsbench_environment.stores.logql.syntax import nodes as n
from obsbench_environment.stores.parsing import format_go_duration, format_prometheus_duration

_WIDTH = 100
_ESCAPES = dict(zip("\a\b\f\n\r\t\v", "abfnrtv", strict=True))


def quote(text: str) -> str:
    """As Go writes a string."""
    plain = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{plain if plain.isprintable() else "".join(map(_printable, plain))}"'


def _printable(character: str) -> str:
    if character.isprintable():
        return character
    code = ord(character)
    number = f"x{code:02x}" if code < 0x80 else f"u{code:04x}" if code < 0x10000 else f"U{code:08x}"
    return "\\" + _ESCAPES.get(character, number)


def size_text(size: float, rounded: bool = False) -> str:
    """As in `1.5kB` or `83MB`. Unless it may be rounded, a size with more digits is given in bytes."""
    power = math.floor(math.log(max(size, 1)) / math.log(1000))
    value = math.floor(size / 1000**power * 10 + 0.5) / 10
    digits = f"{value:.{int(value < 10)}f}"
    if not power or not (rounded or float(digits) * 1000**power == size):
        return f"{size:.0f}B"
    return f"{digits}{'kMGTPE'[power - 1]}B"


def stage_text(stage: n.Stage) -> str:
    match stage:
        case n.LineFilter(op, needles):
            texts = [f"ip({quote(each.text)})" if each.is_ip else quote(each.text) for each in needles]
            return f"{op} " + (f" {op} " if op.startswith("!") else " or ").join(texts)
        case n.Parser("regexp" | "pattern"):
            return f"| {stage.kind} {quote(stage.pattern)}"
        case n.Parser():
            fields = ",".join(f"{name}={quote(path)}" for name, path in stage.fields)
            return " ".join(["|", stage.kind, *stage.flags, fields]).rstrip()
        case n.LineFormat(template):
            return f"| line_format {quote(template)}"
        case n.LabelFormat(assignments):
            pairs = (f"{a.name}={a.source if a.renames else quote(a.source)}" for a in assignments)
            return "| label_format " + ",".join(pairs)
        case n.Decolorize():
            return "| decolorize"
        case n.Prune(op, labels):
            return f"| {op} " + ",".join(item if isinstance(item, str) else _matcher(item) for item in labels)
        case n.Unwrap(name, conversion):
            return f"| unwrap {conversion}({name})" if conversion else f"| unwrap {name}"
        case _:
            return f"| {_filter(stage)}"


def one_line(query: n.Query) -> str:
    match query:
        case n.LogQuery():
            return " ".join([_selector(query), *map(stage_text, query.stages)])
        case n.RangeAggregation():
            quantile = "" if query.quantile is None else f"{_number(query.quantile)},"
            over = one_line(query.logs) + _window(query, format_go_duration(query.offset))
            return f"{query.op}({quantile}{over}){_grouping(query.grouping)}"
        case n.VectorAggregation():
            k = f"{query.k}," if query.k else ""
            return f"{_head(query)}({k}{one_line(query.operand)})"
        case n.Binary():
            return f"({one_line(query.left)} {_operator(query)} {one_line(query.right)})"
        case n.LabelReplace():
            return f"label_replace({','.join([one_line(query.operand), *_strings(query)])})"
        case n.Constant(value, is_vector):
            special = {"nan": "NaN", "inf": "+Inf", "-inf": "-Inf"}.get(str(value))
            return f"vector({value:f})" if is_vector else special or _number(value)


def pretty(query: n.Query, level: int = 0) -> str:
    """As in Loki, a long query loses the parentheses around its binary operations."""
    pad, flat = "  " * level, one_line(query)
    if _fits(flat) or isinstance(query, n.Constant):
        return pad + flat
    match query:
        case n.LogQuery():
            lines = [pad + _selector(query)]
            for is_filter, run in groupby(query.stages, lambda stage: isinstance(stage, n.LineFilter)):
                alike = list(run)
                lines += _line_filters(alike, pad) if is_filter else [_indented(each, pad) for each in alike]
            return "\n".join(lines)
        case n.RangeAggregation():
            quantile = "" if query.quantile is None else f"{pad}  {_number(query.quantile)},\n"
            stages = query.logs.stages
            before = tuple(takewhile(lambda stage: not isinstance(stage, n.Unwrap), stages))
            lines = [pretty(n.LogQuery(query.logs.matchers, before), level + 1)]
            lines += [_indented(stage, pad + "  ") for stage in stages[len(before) :]]
            over = "\n".join(lines) + " " + _window(query, format_prometheus_duration(query.offset))
            return f"{pad}{query.op}(\n{quantile}{over}\n{pad}){_spaced_grouping(query.grouping)}"
        case n.VectorAggregation():
            k = f"{pad}  {query.k},\n" if query.k else ""
            head = query.op + _spaced_grouping(query.grouping)
            return f"{pad}{head}(\n{k}{pretty(query.operand, level + 1)}\n{pad})"
        case n.Binary():
            left, right = pretty(query.left, level + 1), pretty(query.right, level + 1)
            return f"{left}\n{pad}{_spaced_operator(query)}\n{right}"
        case n.LabelReplace():
            arguments = [pretty(query.operand, level + 1), *(f"{pad}  {text}" for text in _strings(query))]
            return f"{pad}label_replace(\n" + ",\n".join(arguments) + f"\n{pad})"


def _fits(text: str) -> bool:
    return len(text.encode()) <= _WIDTH


def _indented(stage: n.Stage, pad: str) -> str:
    return ("" if isinstance(stage, n.Decolorize) else f"{pad}  ") + stage_text(stage)


def _line_filters(stages: Sequence[n.Stage], pad: str) -> list[str]:
    """The first line has as many as fit, and each of the others gets its own."""
    texts = list(map(stage_text, stages))
    count = max(size for size in range(1, len(texts) + 1) if size == 1 or _fits(" ".join(texts[:size])))
    return [f"{pad}  {text}" for text in (" ".join(texts[:count]), *texts[count:])]


def _matcher(node: n.Matcher) -> str:
    return f"{node.name}{node.op}{quote(node.value)}"


def _filter(node: n.LabelFilter) -> str:
    match node:
        case n.Matcher(name, "=~", text) if "`" not in text and searches_for(text, is_label=True) is None:
            return f"{name}=~`{text}`"
        case n.Matcher():
            return _matcher(node)
        case n.IpMatcher(name, op, pattern):
            return f"{name}{op}ip({quote(pattern)})"
        case n.Comparison(name, op, "duration", value):
            return f"{name}{op}{format_go_duration(int(value))}"
        case n.Comparison(name, op, kind, value):
            return f"{name}{op}{size_text(value) if kind == 'bytes' else _number(value)}"
        case n.Logical(op, operands):
            sign = "or" if op == "or" else ","
            return reduce(lambda left, right: f"( {left} {sign} {right} )", map(_filter, operands))


def _selector(query: n.LogQuery) -> str:
    return "{" + ", ".join(map(_matcher, query.matchers)) + "}"


def _number(value: float) -> str:
    return np.format_float_positional(value, trim="-")


def _window(query: n.RangeAggregation, offset: str) -> str:
    return f"[{format_prometheus_duration(query.window)}]" + (f" offset {offset}" if query.offset else "")


def _grouping(grouping: n.Grouping | None) -> str:
    return f" {'without' if grouping.without else 'by'} ({','.join(grouping.names)})" if grouping else ""


def _spaced_grouping(grouping: n.Grouping | None) -> str:
    return _grouping(grouping).replace(",", ", ") if grouping and grouping != n.Grouping() else ""


def _spaced_operator(query: n.Binary) -> str:
    modifier, text = query.modifier, query.op + " bool" * query.modifier.as_bool
    include = f" ({', '.join(modifier.include)})" if modifier.include else ""
    matching = f" {modifier.match} ({', '.join(modifier.names)}) {modifier.group}{include}"
    return text + matching if modifier.names else text


def _head(query: n.VectorAggregation) -> str:
    return query.op + ("" if query.grouping == n.Grouping() else _grouping(query.grouping))


def _operator(query: n.Binary) -> str:
    modifier = query.modifier
    words = [
        query.op,
        "bool" if modifier.as_bool else "",
        f"{modifier.match} ({','.join(modifier.names)})" if modifier.match else "",
        f"{modifier.group} ({','.join(modifier.include)})" if modifier.group else "",
    ]
    return " ".join(filter(None, words))


def _strings(query: n.LabelReplace) -> list[str]:
    return [quote(text) for text in (query.target, query.replacement, query.source, query.regex)]
