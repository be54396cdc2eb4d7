import random

import pytest

from obsbench_environment.stores import parsing
from obsbench_environment.stores.parsing import DAY, HOUR, MILLISECOND, MINUTE, SECOND

NOON = 1_700_049_600 * SECOND


@pytest.mark.parametrize(
    ("function", "argument", "want"),
    [
        (parsing.parse_prometheus_duration, "1w1d5ms", 8 * DAY + 5 * MILLISECOND),
        (parsing.format_prometheus_duration, 90 * DAY, "90d"),
        (parsing.format_prometheus_duration, 14 * DAY, "2w"),
        (parsing.format_prometheus_duration, 0, "0s"),
        (parsing.parse_go_duration, "-1.5h30s", -90 * MINUTE - 30 * SECOND),
        (parsing.parse_go_duration, ".5µs", 500),
        (parsing.format_go_duration, HOUR, "1h0m0s"),
        (parsing.format_go_duration, 1500, "1.5µs"),
        (parsing.format_go_duration, 0, "0s"),
        (parsing.parse_api_duration, "0.5", SECOND // 2),
        (parsing.parse_api_duration, "1d", DAY),
        (parsing.parse_rfc3339, "2023-11-15T14:00:00.000000001+02:00", NOON + 1),
        (parsing.format_rfc3339, NOON + 120 * MILLISECOND, "2023-11-15T12:00:00.12Z"),
        (parsing.format_rfc3339, NOON, "2023-11-15T12:00:00Z"),
        (parsing.parse_prometheus_time, "1700049600.0126", NOON + 13 * MILLISECOND),
        (parsing.parse_loki_time, "1700049600", NOON),
        (parsing.parse_loki_time, "1700049600000", 1_700_049_600_000),
        (parsing.parse_loki_time, "1700049600.5", NOON + SECOND // 2),
        (parsing.parse_loki_time, "2023-11-15T12:00:00Z", NOON),
        (parsing.unquote, r'"a\"\n\xc3\xa9\u00e9\101"', 'a"\nééA'),
        (parsing.unquote, r"'it\'s'", "it's"),
        (parsing.unquote, r"`\d+`", r"\d+"),
    ],
)
def test_reads_and_writes_as_go_does(function, argument, want):
    assert function(argument) == want


@pytest.mark.parametrize(
    ("function", "text", "reason"),
    [
        (parsing.parse_prometheus_duration, "1m1h", "not a valid duration"),
        (parsing.parse_prometheus_duration, "1.5h", "not a valid duration"),
        (parsing.parse_prometheus_duration, "999y", "out of range"),
        (parsing.parse_go_duration, "", "invalid duration"),
        (parsing.parse_go_duration, "5", "missing unit"),
        (parsing.parse_go_duration, "1d", 'unknown unit "d"'),
        (parsing.parse_api_duration, "1e99", "overflows"),
        (parsing.parse_rfc3339, "2023-11-15T12:00:00", "RFC 3339"),
        (parsing.parse_prometheus_time, "now-1h", "valid timestamp"),
        (parsing.parse_prometheus_time, "1e999", "valid timestamp"),
        (parsing.parse_loki_time, "9" * 25, "valid timestamp"),
        (parsing.unquote, r'"\d"', "invalid char escape"),
        (parsing.unquote, r'"\ud800"', "invalid char escape"),
        (parsing.compile_regex, "(?=a)", "error parsing regexp"),
    ],
)
def test_bad_text_is_refused_quietly_with_its_cause(function, text, reason, capfd):
    with pytest.raises(ValueError, match=reason):
        function(text)
    assert capfd.readouterr().err == ""


def test_what_is_written_reads_back():
    rng = random.Random(1)
    for _ in range(500):
        ns = rng.randrange(10 ** rng.randint(1, 12)) * 10 ** rng.randint(0, 6)
        assert parsing.parse_go_duration(parsing.format_go_duration(-ns)) == -ns
        assert parsing.parse_rfc3339(parsing.format_rfc3339(ns)) == ns
        whole = ns - ns % MILLISECOND
        assert parsing.parse_prometheus_duration(parsing.format_prometheus_duration(ns)) == whole
