import random
import re

import pytest

from obsbench_environment.stores.logql.extract import shapes
from obsbench_environment.stores.logql.template.functions import FUNCTIONS
from tests.environment.stores.logql.samples import PIPELINES, random_line
from tests.environment.stores.logql.store import entries, get, loki_of_lines

ODD = [
    *'"`\\{}()[]|=,.:$<>-# \n\0é',
    "",
    "0",
    "1e999",
    "9" * 30,
    "99y",
    "0s",
    "{{",
    "}}",
    "__error__",
    "\\C",
    "(?P<",
]
VALUES = [
    '""',
    '"é%s"',
    '"("',
    '"2006"',
    "0",
    "-1",
    "400",
    "1e308",
    "nil",
    "true",
    ".",
    ".n",
    ".msg",
    "now",
    "__line__",
]
VALUES += [
    "(fromJson __line__)",
    '(float64 "NaN")',
    '(float64 "inf")',
    '(trunc 1 "é")',
    "9223372036854775807",
]
METRICS = [
    "sum by (n) (rate(LOGS [1h]))",
    "topk(2, count_over_time(LOGS [5m] offset 58m)) > bool 1",
    'quantile_over_time(0.5, LOGS | unwrap duration(took) | __error__="" [1h]) by (msg)',
    'stddev(rate_counter(LOGS | unwrap n | __error__="" [1h])) / on () absent_over_time(LOGS [0s])',
    'label_replace(sum without (n) (bytes_rate(LOGS [1h])), "a", "$1", "msg", "(.*)") or vector(1)',
]
PATHS = ["query", "series", "labels", "index/stats", "index/volume_range", "detected_fields", "format_query"]


def damaged(rng, text):
    pieces = re.findall(r"\w+|.", text, re.DOTALL) or [""]
    for _ in range(rng.randrange(3)):
        pieces[rng.randrange(len(pieces))] = rng.choice(rng.choice([ODD, pieces]))
    return "".join(pieces)


def random_request(rng):
    call = " ".join(
        [rng.choice([*FUNCTIONS, "date", "and", "now.Format"]), *rng.choices(VALUES, k=rng.randrange(4))]
    )
    stages = [*rng.choices(PIPELINES, k=rng.randrange(3)), "| logfmt | line_format `{{ " + call + " }}`"]
    query = '{app="a"} ' + " ".join(rng.sample(stages, rng.randint(1, len(stages))))
    query = rng.choice(METRICS).replace("LOGS", query) if rng.random() < 0.4 else query
    params = {"query": damaged(rng, query) if rng.random() < 0.5 else query, "limit": 20}
    if rng.random() < 0.2:
        params[rng.choice(["start", "end", "time", "step", "since", "limit", "interval", "match[]"])] = (
            rng.choice(ODD)
        )
    return rng.choice(["query_range"] * 20 + PATHS), params


def test_no_request_breaks_the_server():
    rng = random.Random(1)
    loki = loki_of_lines(["", *(damaged(rng, random_line(rng)) for _ in range(30))])
    statuses = [
        get(loki, path, **params).status for path, params in (random_request(rng) for _ in range(400))
    ]
    assert set(statuses) == {200, 400}


@pytest.mark.parametrize(
    "parser",
    [
        "json",
        'json n, a="tags[1]", b="user.id", user, tags',
        "unpack",
        "logfmt",
        "logfmt --strict --keep-empty",
    ],
)
def test_parsing_by_shape_equals_parsing_each_line(parser, monkeypatch):
    rng = random.Random(parser)
    originals = [random_line(rng) for _ in range(40)]
    loki = loki_of_lines([damaged(rng, rng.choice(originals)) for _ in range(600)])
    monkeypatch.setattr(shapes, "_LINES_WORTH_A_SHAPE", 0)
    by_shape = entries(loki, '{app="a"} | ' + parser)
    monkeypatch.setattr(shapes, "_LINES_WORTH_A_SHAPE", 10**9)
    assert by_shape == entries(loki, '{app="a"} | ' + parser)
