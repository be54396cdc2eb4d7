"""Filters, pipelines and metrics over the spans of one trace."""

import json
import re
from random import Random
from typing import Any

from scripts.benchmarks.generated.traceql_words import KINDS, STATUSES, Keyword, Nanoseconds, Span

ORDERINGS = ("=", "!=", ">", ">=", "<", "<=")
RELATIONS = (">", ">>", "<", "<<", "~")
# What models ask for out of habit, whether or not the traces have it.
HABITS = {
    "span.http.status_code": 500,
    "span.http.method": "GET",
    "span.http.route": "/",
    "span.url.path": "/",
    "resource.k8s.namespace.name": "shop",
    "resource.cluster": "prod",
    "span.nothing": "x",
    "span.error": True,
    "span.service.name": "api",
    "event.exception.type": "Timeout",
    "event:name": "exception",
    "nestedSetParent": 0,
    "nestedSetLeft": 3,
    "nestedSetRight": 6,
    "span:childCount": 1,
}
ALIASES = {
    **{name: f"span:{name}" for name in ("name", "kind", "status", "statusMessage", "duration")},
    "rootName": "trace:rootName",
    "rootServiceName": "trace:rootService",
    "traceDuration": "trace:duration",
}
COMMON = ("name", "kind", "status", "duration", "resource.service.name")


class Queries:
    def __init__(self, traces: list[list[Span]], random: Random) -> None:
        self.random = random
        self.spans = random.choice(traces)
        self.others = random.choice(traces)
        self.span = random.choice(self.spans)

    def one[T](self, *choices: T) -> T:
        return self.random.choice(choices)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def field(self, *types: type) -> tuple[str, Any]:
        """A name with a value that it has, of one of the types if any are given."""
        fields = self.span.fields if self.chance(0.85) else self.one(HABITS, self.one(*self.others).fields)
        names = [name for name, value in fields.items() if not types or type(value) in types]
        attributes = [name for name in names if name.startswith(("span.", "event", "link"))]
        usual = [name for name in names if name in COMMON]
        if not (names := self.one(names, attributes, attributes, usual) or names):
            return self.field(*types) if self.chance(0.9) else ("duration", self.span.fields["duration"])
        name = self.one(*names)
        value = self.one(*fields[name]) if isinstance(fields[name], list | tuple) else fields[name]
        if self.chance(0.12):
            name = ALIASES.get(name) or re.sub(r"^(span|resource)\.", ".", name)
        return name, value

    def name(self, *types: type) -> str:
        return self.field(*types)[0]

    def label(self, arrays: bool = True) -> str:
        """A name that is not an id."""
        name = self.name(str, Keyword, int, bool, *[tuple] * arrays)
        return self.label(arrays) if re.search(r":(id|\w+ID)$", name) else name

    def number(self) -> str:
        return self.name(int, float, Nanoseconds)

    def literal(self, value: Any) -> str:
        match value:
            case Keyword():
                return value if self.chance(0.8) else self.one(*(KINDS if value in KINDS else STATUSES))
            case Nanoseconds():
                rounded = (f"{value // 10**6}ms", f"{value / 10**9:.2f}s", f"{value // 1000}us")
                return self.one(*rounded, *rounded, f"{value}ns", str(value), f"{value}.5", "1m30s")
            case str() if self.chance(0.1) and "`" not in value:
                return f"`{value}`"
        return json.dumps(value, ensure_ascii=False)

    def regex(self, text: str) -> str:
        whole, head, tail, other = (
            re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", own)
            for own in (text, text[:2], text[-2:], str(self.field(str)[1]))
        )
        forms = (
            whole,
            head,
            f"{head}.*",
            f".*{tail}",
            f"{whole}|{other}",
            f"(?i){whole.upper()}",
            f"^{head}.+$",
        )
        return json.dumps(self.one(*forms, ".*", ".+", "", r"[a-z]+", r".*\d.*"), ensure_ascii=False)

    def comparison(self) -> str:
        name, value = self.field()
        if type(value) is str and self.chance(0.25):
            return f"{name} {self.one('=~', '=~', '!~')} {self.regex(value)}"
        if self.chance(0.06):
            return self.one(f"{name} != nil", f"nil != {name}")
        if self.chance(0.04):
            value = self.one(self.field()[1], str(value), 1, 2.5)
        is_number = type(value) in (int, float, Nanoseconds)
        op = self.one(*ORDERINGS) if is_number or self.chance(0.06) else self.one("=", "=", "=", "!=")
        return f"{name} {op} {self.literal(value)}"

    def unusual(self) -> str:
        (name, value), op = self.field(int, float, Nanoseconds), self.one(*ORDERINGS)
        step = f"{self.one(*'+-*/%^')} {self.one(2, 3, 1.5, '10ms')}"
        return self.one(
            f"{name} {step} {op} {self.literal(value)}",
            f"{name} {op} {self.literal(value)} {step}",
            f"{self.literal(value)} {op} {name}",
            f"{name} {op} {self.number()}",
            f"{name} {self.one(*'+-*')} {self.number()} {op} {self.literal(value)}",
            f"{self.name(str)} {self.one('=', '!=')} {self.name(str)}",
            f"!({self.comparison()})",
            f"({self.comparison()}) = {self.one('true', 'false')}",
            f"{self.one('span.http.route', 'span.http.method', 'resource.k8s.pod.name')} = nil",
            f"span.{self.one('cache.hit', 'error')} {self.one('', '&& true', '!= true')}",
            f"-{name} {op} -{self.literal(value)}",
            self.one("true", "false", "1 = 1", "2 ^ 3 = 9"),
        )

    def expression(self, depth: int = 2) -> str:
        if not depth or self.chance(0.5):
            return self.comparison() if self.chance(0.9) else self.unusual()
        left, right = self.expression(depth - 1), self.expression(depth - 1)
        return self.one("{} {} {}", "{} {} {}", "{} {} ({})").format(left, self.one("&&", "&&", "||"), right)

    def filter(self, depth: int = 2) -> str:
        self.span = self.one(*self.spans)
        return "{}" if self.chance(0.12) else f"{{ {self.expression(depth)} }}"

    def joined(self, depth: int = 1) -> str:
        op = self.one("&&", "||", *RELATIONS, *RELATIONS, *(f"!{own}" for own in RELATIONS), "&>", "&<", "&~")
        left = self.joined(0) if depth and self.chance(0.2) else self.filter(1)
        right = f"({self.joined(0)})" if depth and self.chance(0.1) else self.filter(1)
        if self.chance(0.04):
            # With more than one ancestor to try, Tempo misses matches of these two.
            return self.one(
                f"{{ nestedSetParent < 0 }} &>> {right}", f"{right} &<< {{ nestedSetParent < 0 }}"
            )
        return f"{left} {op} {right}"

    def aggregate(self) -> str:
        op = self.one(*ORDERINGS, ">", ">")
        if self.chance(0.4):
            return f"count() {op} {self.one(0, 1, 2, 3, 1.5)}"
        name, value = self.field(int, float, Nanoseconds)
        function = self.one("avg", "min", "max", "sum")
        operand = f"{name} * 2" if function in ("min", "max") and self.chance(0.2) else name
        return f"{function}({operand}) {op} {self.literal(value)}"

    def select(self) -> str:
        return f"select({', '.join(self.name() for _ in range(self.one(1, 1, 2, 4)))})"

    def stages(self) -> str:
        group = f"by({self.label() if self.chance(0.9) else self.comparison()})"
        stages = self.one(
            *[[self.aggregate()], [self.select()]] * 3,
            [group],
            [group, self.aggregate()],
            [group, f"by({self.label()})"],
            [group, self.aggregate(), "coalesce()"],
            [self.aggregate(), self.select()],
            [self.aggregate(), self.aggregate()],
            [self.select(), self.one(self.aggregate(), self.filter(0))],
            [self.filter(1)],
        )
        return "".join(f" | {stage}" for stage in stages)

    def spansets(self) -> str:
        return (self.filter() if self.chance(0.7) else self.joined()) + self.stages() * self.chance(0.35)

    def wrapped(self) -> str:
        left, right = (f"({self.filter(1)} | {self.aggregate()})" for _ in range(2))
        return f"{left} {self.one('&&', '||', *RELATIONS)} {right}"

    def metric(self) -> str:
        spans = self.one(self.filter(), self.filter(1), self.filter(0), self.spansets())
        operand = self.one("duration", self.number())
        call = self.one(
            *["rate()", "count_over_time()"] * 3,
            *(f"{name}_over_time({operand})" for name in ("min", "max", "avg", "sum", "histogram")),
            f"quantile_over_time({operand}, {self.one('.5', '0.95', '0.5, 0.9, 0.99', '0, 1')})",
        )
        if call.startswith("sum") and operand != "duration":
            # Where spans lack the value the sum depends on their order, which a spanset operator changes.
            spans = self.filter()
        labels = ", ".join(
            self.label(not call.startswith(("avg", "sum")))
            for _ in range(self.one(0, 0, 1, 1, 1, 1, 2, 2, 3, self.one(4, 5, 6)))
        )
        rank = f" | {self.one('topk', 'bottomk')}({self.one(1, 2, 5)})" * self.chance(0.15)
        hint = f" with ({self.one('exemplars=true', 'exemplars=0')})" * self.chance(0.04)
        return f"{spans} | {call}{f' by ({labels})' * bool(labels)}{rank}{hint}"

    def damaged(self, query: str) -> str:
        """As a model gets it wrong."""
        pieces = re.findall(r'"[^"]*"|[\w.:]+|\s+|.', query)
        at = self.random.randrange(len(pieces))
        habits = (
            "==",
            " and ",
            " or ",
            ",",
            "'x'",
            "|",
            "(",
            ")",
            "{",
            "}",
            "!",
            "service.name",
            "null",
            " by ",
        )
        slips = (
            " | count()",
            " | limit 5",
            " | rate()",
            " | sort(duration)",
            " | by(name, kind)",
            " > 1",
            "[5m]",
        )
        return self.one(
            "".join([*pieces[:at], *pieces[at + 1 :]]),
            "".join([*pieces[:at], self.one(*habits), *pieces[at + self.one(0, 1) :]]),
            query + self.one(*slips),
            query.replace('"', self.one("", "'")),
            f"({query})",
        )
