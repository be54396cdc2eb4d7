"""Generated and damaged requests get an answer or a refusal, never a crash."""

import os
import random
from collections import Counter

import pytest

from obsbench_environment.stores.traceql.syntax.nodes import INTRINSIC_TYPES
from obsbench_environment.telemetry.blank import Blank
from tests.environment.stores.traceql.sample import NOW, SHOP, START, Client, traces_of

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1500"))
FIELDS = [*INTRINSIC_TYPES, "span.code", "span.rows", ".zone", ".hit", "span.tags", "span.ports", "event.n"]
FIELDS += ["link.why", "span.none", "resource.zone", "span.cost", "instrumentation.lang", "span.code"]
CONSTANTS = [
    "0",
    "2",
    "-1",
    "1.5",
    "1e999",
    "maxInt",
    "minInt",
    "1s",
    '"a"',
    '".*"',
    '""',
    "true",
    "nil",
    "error",
]
OPERATORS = ["=", "=", "!=", "<", ">=", "=~", "!~", "+", "-", "*", "/", "%", "^", "&&", "||"]
JOINS = ["&&", "||", *(form + op for form in ("", "!", "&") for op in (">", "<", ">>", "<<", "~"))]
ODD_PARAMS = ["", "0", "-1", "1e99", "9" * 30, "1ns", "2000000h", "x", "\u0663", 'a="', "\0", "4294967295"]


def expression(chance, depth=2):
    if not depth or chance.random() < 0.2:
        return chance.choice(["", "", "", "", "-", "!"]) + chance.choice(chance.choice([FIELDS, CONSTANTS]))
    if chance.random() < 0.5:
        return f"{chance.choice(FIELDS)} {chance.choice(OPERATORS)} {chance.choice(CONSTANTS)}"
    return f"({expression(chance, depth - 1)} {chance.choice(OPERATORS)} {expression(chance, depth - 1)})"


def query(chance, is_metric):
    def spanset():
        return chance.choice(["{}", f"{{ {expression(chance)} }}"])

    field, other = chance.choice(FIELDS), chance.choice(FIELDS)
    stages = [spanset(), f"by({expression(chance, 1)})", "coalesce()", f"select({field})", "count() > 1"]
    stages += [f"{name}({expression(chance, 1)}) >= 0" for name in ("avg", "min", "sum")]
    first = chance.choice([spanset(), f"{spanset()} {chance.choice(JOINS)} {spanset()}"])
    parts = [first, *chance.sample(stages, chance.randint(0, 2))]
    if is_metric:
        calls = [f"{name}_over_time({field})" for name in ("min", "avg", "histogram")]
        calls += ["rate()", f"quantile_over_time({field}, 0, .9)", f"compare({spanset()})"]
        parts.append(chance.choice(calls) + chance.choice(["", f" by ({other})", f" by ({other}) | topk(1)"]))
    text = " | ".join(parts)
    if chance.random() < 0.15:
        cut = chance.randrange(len(text))
        text = text[:cut] + chance.choice(["", '"', "\\", "(", "\0", "\u00e9", "/*"]) + text[cut + 1 :]
    return text


@pytest.mark.parametrize("blank", [False, True])
def test_no_request_breaks_the_store(blank, tmp_path):
    client = Client(Blank(START, NOW).traces if blank else traces_of(SHOP, tmp_path))
    chance, statuses = random.Random(1), Counter()
    for _ in range(ROUNDS // (5 if blank else 1)):
        tag = chance.choice(FIELDS)
        path = chance.choice(
            ["/api/search", "/api/metrics/query", "/api/metrics/query_range"] * 3
            + ["/api/v2/search/tags", f"/api/v2/search/tag/{tag}/values", f"/api/search/tag/{tag}/values"]
            + ["/api/v2/traces/ab"]
        )
        params = {"q": query(chance, "metrics" in path), "step": "10m"}
        if chance.random() < 0.2:
            names = ["start", "end", "step", "limit", "spss", "since", "tags", "minDuration", "scope", "q"]
            params[chance.choice(names)] = chance.choice(ODD_PARAMS)
        try:
            statuses[client.get(path, **params).status] += 1
        except Exception as error:
            raise AssertionError(f"{path} {params}") from error
    assert statuses.keys() == {200, 400, 500}
    assert statuses[200] > statuses.total() / 6
