import json
import random

import pytest

from obsbench_verifiers.answer import find_answer
from obsbench_verifiers.form import HINTS, Field

NOON = 1_709_985_600  # 2024-03-09T12:00:00Z
FORM = {"route": Field(type="route"), "version": Field(type="version")}


@pytest.mark.parametrize(
    ("kind", "spellings", "value"),
    [
        ("duration", [2.3, "2.3", "2.3s", "2300 ms", "2,300ms", "~2.3 Seconds", "2,3 s", "2s 300ms"], 2.3),
        ("duration", ["1m30s", "1.5 min", "1 minute, 30 seconds"], 90),
        ("percent", [12, "12%", "12 %", "12.0 percent"], 12),
        (
            "count",
            [1234567, "1,234,567", "1 234 567", "1.234.567", "1\N{NARROW NO-BREAK SPACE}234\xa0567"],
            1234567,
        ),
        ("count", ["1.2k", "1200 requests", "1.2e3"], 1200),
        ("number", ["1.234,5", "1,234.5"], 1234.5),
        ("number", ["0,125", ".125", "0.125x"], 0.125),
        ("bytes", ["512Mi", "512 MiB", "0.5GiB", 2**29], 2**29),
        ("rate", ["1.5/s", "1.5 rps", "90 req/min", "90 requests per minute"], 1.5),
        ("rate", ["1.2k", "1.2k/s", "1.2K req/s", "1.2k rps", "72 thousand per minute", "1.2 kB/s"], 1200.0),
        ("count", ["2 billion", "2000 millions", "2,000,000k lines", "20000000 hundred"], 2e9),
        (
            "time",
            ["2024-03-09T12:00:00Z", "2024-03-09 12:00", "2024-03-09 12:00:00 UTC", NOON, NOON * 1000],
            NOON,
        ),
        ("time", ["2024-03-09T17:30+05:30", "2024-03-09 7:00 UTC-5", "2024/03/09 13:00:00 +0100"], NOON),
        ("trace_id", ["00ab", "AB", "0" * 30 + "ab"], "0" * 30 + "ab"),
        ("route", ["GET /a/{id}", "/A/:id", "`/a/<sku>`"], "/a/{}"),
        ("boolean", [False, "No", "FALSE"], False),
        ("label", [None, "none", "N/A", ""], None),
    ],
)
def test_ordinary_spellings_read_the_same(kind, spellings, value):
    assert [Field(type=kind).read(one) for one in spellings] == [
        pytest.approx(value, rel=1e-12) if isinstance(value, float) else value
    ] * len(spellings)


@pytest.mark.parametrize(
    ("kind", "spelling", "reason"),
    [
        ("count", "1.234", "thousands separator"),
        ("count", "3 or 4", "unit"),
        ("count", "3-4", "unit"),
        ("count", "12%", "unit"),
        ("count", "5 hundred thousand", "unit"),
        ("rate", "1.2M req/s", "unit"),
        ("duration", "2s, 3s", "more than one"),
        ("duration", "12 MB", "unit"),
        ("number", "1,2,3", "separators"),
        ("number", "1e999", "finite"),
        ("number", True, "not a number"),
        ("time", "14:05", "needs a date"),
        ("time", "03/09/2024 12:00", "needs a date"),
        ("time", "2024-03-09 12:00 IST", "offset"),
        ("label", ["a", "b"], "single value"),
        ("trace_id", "ab cd", "one trace id"),
    ],
)
def test_an_ambiguous_or_hedged_value_is_refused_with_the_reason(kind, spelling, reason):
    with pytest.raises(ValueError, match=reason):
        Field(type=kind).read(spelling)


@pytest.mark.parametrize(
    "message",
    [
        '{"route": "/a"}',
        'First I thought {"route": "/b"}, using {job="x"}.\r\n```json\r\n{"Route": "/a",}\r\n```\r\nSee {"x": 1}.',
        '{"answer": {"route": "/a", "cannot_tell": "null"}}',
        '{"route": "/a", "notes": {"route": "/b"}, "cannot_tell": false}',
    ],
)
def test_the_answer_is_the_last_object_with_the_forms_fields(message):
    answer = find_answer(FORM, None, message)
    assert answer.values["route"] == "/a" and not answer.abstains


@pytest.mark.parametrize(
    "message",
    [
        '{\n  "route": "/a",  // the "slowest", not {"route": "/b"}\n  "version": 1.10 # now\n}',
        'See http://grafana/d/x: {/* it\'s } */ "route": "/a", "version": "1.10 (the canary)"}',
        "{'route': '/a', 'version': 1.10, 'cannot_tell': None,}",
        "{route: /a, version: v1.10}",
        '{"found": {"route": "/a"}, "release": {"Version": {"value": "1.10", "why": "newest"}}}',
        '{"route": "/a", "version": "1.10"}\n```\n{"metric": {"route": "/b", "version": "2"}, "value": [1, "2"]}\n```',
        '{"route": "/a", "version": "1.10"}, as asked by {"route": "...", "version": "...", "cannot_tell": null}',
        '{"route": "/b", "version": "2", "cannot_tell": null} was wrong: {"route": "/a", "version": "1.10"} {"route": "/c"}',
        '{"unclosed": [' * 150 + '{"route": "/a", "version": "1.10"}',
    ],
)
def test_comments_nesting_and_later_data_do_not_hide_an_answer(message):
    values = find_answer(FORM, None, message).values
    assert {name: field.read(values[name]) for name, field in FORM.items()} == {
        "route": "/a",
        "version": "1.10",
    }


def test_declining_last_withdraws_an_earlier_answer():
    assert find_answer(FORM, None, '{"route": "/a", "version": "1"} {"cannot_tell": "loki_down"}').abstains


def read(name, kind, written):
    answer = find_answer({name: Field(type=kind)}, None, f'{{"{name}": {written}}}')
    if answer.problem:
        raise ValueError(answer.problem)
    return Field(type=kind).called(name).read(answer.values[name])


@pytest.mark.parametrize(
    ("name", "kind", "spellings", "value"),
    [
        (
            "days_left",
            "number",
            ['"3.5 days"', '"84h"', "3.5 days left", '{"value": 0.5, "unit": "weeks"}'],
            3.5,
        ),
        ("added_ms", "number", ["75", '"+75 ms"', '"0.075s"', '{"ms": 75}', '"75 ms slower"'], 75),
        ("minutes", "count", ['"90 minutes"', '"1h30m"', "90"], 90),
        (
            "limit",
            "bytes",
            ['{"value": 512, "unit": "MiB"}', '"512 mebibytes"', '"512Mi (536870912 bytes)"'],
            2**29,
        ),
        ("used", "percent", ["42%", '"42% of the limit"', '"42 % used"', '{"percent": 42}'], 42),
        (
            "total",
            "number",
            ['"€1,234.50"', '"EUR 1234.5"', '"1.234,50 €"', '{"amount": 1234.5, "currency": "EUR"}'],
            1234.5,
        ),
        ("statements", "number", ['"4 per request"', '"4 queries/request"'], 4),
    ],
)
def test_a_value_may_carry_its_unit(name, kind, spellings, value):
    assert [read(name, kind, one) for one in spellings] == pytest.approx([value] * len(spellings))


@pytest.mark.parametrize(
    ("name", "kind", "written"),
    [
        ("errors", "count", "1,234"),
        ("errors", "count", '"12 per minute"'),
        ("errors", "count", '"12 (or 40)"'),
        ("errors", "count", '"12 days"'),
        ("errors", "count", '{"low": 1, "high": 99}'),
        ("errors", "count", '{"value": 1, "value": 99}'),
        ("days_left", "number", '"3 GiB"'),
    ],
)
def test_a_value_with_two_readings_or_another_kind_of_unit_is_refused(name, kind, written):
    with pytest.raises(ValueError, match=r"."):
        read(name, kind, written)


def test_the_file_wins_and_a_field_may_not_have_two_values():
    assert find_answer(FORM, '{"route": "/a"}', '{"route": "/b"}').values == {"route": "/a"}
    assert "answer file" in find_answer(FORM, "oops", '{"route": "/b"}').problem
    assert "two values" in find_answer(FORM, '{"route": "/a", "ROUTE": "/b"}', "").problem
    assert find_answer(FORM, '{"route": "/a", "version": NaN}', "").values["route"] == "/a"
    assert FORM["version"].read(find_answer(FORM, '{"version": 1.10}', "").values["version"]) == "1.10"


def test_no_text_makes_reading_crash():
    rng = random.Random(7)
    pieces = [
        *'{}[]",:.-+e 019\\/%TZ',
        '{"route":',
        "2024-03-09",
        "\\ud800",
        "NaN",
        "٣",
        "9" * 5000,
        "[" * 3000,
        "ms",
    ]
    fields = [Field(type=kind, many=many) for kind in HINTS if kind != "choice" for many in (False, True)]
    found = 0
    for _ in range(1500):
        noise = "".join(rng.choices(pieces, k=rng.randrange(1, 6)))
        answer = find_answer(
            FORM, None, rng.choice([noise, f'{{"route": {noise}}}', json.dumps({"route": noise})])
        )
        found += not answer.problem
        json.dumps(answer.values, ensure_ascii=False).encode()
        for field in fields:
            try:
                field.read(answer.values.get("route"))
            except ValueError as error:
                assert str(error).startswith(("it", "the", "'", '"'))
    assert found > 400
