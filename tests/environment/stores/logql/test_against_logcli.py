"""logcli, both as a client and as a reference: `--stdin` runs Loki's own pipeline, and `fmt` its parser.

No line here repeats a key, since Loki 3.5 keeps the last value and 3.6 the first.
"""

import json
import random
import subprocess

import pytest

from obsbench_environment.server import serving
from tests.environment.stores.logql.samples import PIPELINES, random_line
from tests.environment.stores.logql.store import entries, get, loki_of, loki_of_lines
from tests.support import program


def logcli(*arguments, stdin=""):
    command = [program("logcli"), *arguments]
    return subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", env={"TZ": "UTC"}, timeout=30
    )


@pytest.fixture(scope="module")
def lines():
    rng = random.Random(1)
    return [random_line(rng) for _ in range(500)]


@pytest.mark.parametrize("pipeline", PIPELINES)
def test_pipeline_gives_what_lokis_engine_gives(lines, pipeline):
    options = ["--quiet", "--output=jsonl", "--include-common-labels", "--forward", "--limit=1000"]
    run = logcli("--stdin", "query", *options, pipeline, stdin="\n".join(lines) + "\n")
    assert run.returncode == 0, run.stderr
    want = [(row["line"], row["labels"]) for row in map(json.loads, run.stdout.split("\n")[:-1])]
    assert entries(loki_of_lines(lines, {"source": "logcli"}), '{source="logcli"} ' + pipeline) == want


@pytest.mark.parametrize(
    "query",
    [
        '{a="b",c=~`\\d`}|="x" or "y"!="z"|json a,b="c"|logfmt --strict|drop a,b="c"|d>1.5s # note',
        'SUM(RATE({a="b"}[90s] offset 1h)) BY (x) / on(a) group_left(b) topk(3, vector(2) > bool 1e3)',
        'max_over_time(({a="b"} | unwrap bytes(bytes) | count=1)[1d]) without (x, y) * -2 ^ 2 % 3',
        f'label_replace(sum by (a) (rate({{a="{"b" * 90}"}}[5m] | json)), "a", "b", "", "") or vector(1)',
        "1 + 2 * 3 / 0",
        '{a="b",}',
        '{a="b"} | on="x"',
        '{a="b"} | x > "1"',
        '{a="b"} | unwrap x',
        '{a=~".*", b!="c"}',
        'rate({a="b"}[1.5h])',
        'rate({a="b"}[5m]) by (a)',
        'count_over_time({a="b"} | unwrap x [5m])',
        'sum_over_time({a="b"} | unwrap x | json [5m])',
        'topk(0, rate({a="b"}[5m]))',
        'sort by (a) (rate({a="b"}[5m]))',
        'rate({a="b"}[5m]) or 1',
        '-rate({a="b"}[5m])',
    ],
)
def test_format_query_agrees_with_lokis_parser(query):
    run, response = logcli("fmt", stdin=query), get(loki_of([]), "format_query", query=query)
    if run.returncode:
        assert (response.status, response.json()["status"]) == (400, "invalid-query")
    else:
        assert response.json()["data"] == run.stdout.removesuffix("\n")


def test_logcli_works_as_a_client():
    loki = loki_of(
        [(i + 0.5, {"app": "ab"[i % 2]}, f"n={i} took={i}ms", {"trace_id": f"t{i}"}) for i in range(60)]
    )
    period = ["--from=2023-11-14T22:13:20Z", "--to=2023-11-14T22:14:20Z"]
    with serving(loki) as url:

        def ask(*arguments):
            run = logcli(f"--addr={url}", "--quiet", *arguments)
            assert run.returncode == 0, run.stderr
            return run.stdout

        paged = ask("query", *period, "--output=raw", "--forward", "--batch=7", "--limit=25", '{app="a"}')
        assert paged.splitlines() == [f"n={i} took={i}ms" for i in range(0, 50, 2)]
        [series] = json.loads(ask("query", *period, "--step=30s", 'sum(count_over_time({app="a"}[30s]))'))
        assert [value for _, value in series["values"]] == ["15", "15"]
        [sample] = json.loads(
            ask("instant-query", "--now=2023-11-14T22:14:20Z", 'sum(rate({app=~".+"}[1m]))')
        )
        assert sample["value"][1] == "1"
        assert ask("labels", *period).split() == ["app"]
        assert ask("labels", "app", *period).split() == ["a", "b"]
        assert sorted(ask("series", *period, "{}").split()) == ['{app="a"}', '{app="b"}']
        assert "entries: 30" in ask("stats", *period, '{app="a"}')
        assert json.loads(ask("volume", *period, '{app="a"}'))[0]["value"][1] == "410"
        [volumes] = json.loads(ask("volume_range", *period, "--step=30s", '{app="a"}'))
        assert [value for _, value in volumes["values"]] == ["200", "210"]
        assert "label: took\t\ttype: duration\t\tcardinality: 30" in ask(
            "detected-fields", *period, '{app="a"}'
        )
