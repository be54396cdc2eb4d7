"""SQL expressions, through /api/ds/query and in alert rules."""

from random import Random

import pytest

from obsbench_environment.grafana.alerting import replay_rule
from tests.environment.grafana.shop import (
    EXPRESSION,
    LOKI,
    NOW,
    PROMETHEUS,
    Client,
    above,
    expression_node,
    query_node,
    rule,
    stores,
)

INPUTS = [
    {"refId": "A", "datasource": PROMETHEUS, "expr": "load", "instant": True, "legendFormat": "{{tier}}!"},
    {"refId": "R", "datasource": PROMETHEUS, "expr": "sum by (tier) (load)", "interval": "1m"},
    {"refId": "L", "datasource": LOKI, "expr": '{service="cart"}'},
]


def send(sql):
    queries = [one | {"hide": True} for one in INPUTS]
    queries.append({"refId": "S", "datasource": EXPRESSION, "type": "sql", "expression": sql})
    return Client().send("POST", "/api/ds/query", {"from": "now-2m", "to": "now", "queries": queries})


def table(sql):
    reply = send(sql)
    assert reply.ok, reply.text
    (frame,) = reply.json()["results"]["S"]["frames"]
    return dict(zip((one["name"] for one in frame["schema"]["fields"]), frame["data"]["values"], strict=True))


def test_results_become_long_tables():
    assert table("SELECT * FROM A WHERE service = 'api'") == {
        "__metric_name__": ["load"],
        "__value__": [1],
        "__display_name__": ["front!"],
        "__name__": ["load"],
        "service": ["api"],
        "tier": ["front"],
    }
    assert table("SELECT time, SUM(__value__) FROM R GROUP BY time ORDER BY time") == {
        "time": [(NOW - ago) * 1000 for ago in (120, 60, 0)],
        "SUM(__value__)": [13, 13, 13],
    }


@pytest.mark.parametrize(
    ("sql", "values"),
    [
        ("SELECT 7 / 2", [3.5]),
        ("SELECT 7.5 % 2", [1.5]),
        ("SELECT 1 / 0", [None]),
        ('SELECT COUNT(*) FROM A WHERE tier = "back"', [2]),
        ("SELECT COUNT(DISTINCT tier) FROM A", [2]),
        ("SELECT `__value__` FROM A ORDER BY 1 DESC LIMIT 1, 1;", [2]),
        ("SELECT ROUND(2.5) UNION ALL SELECT TRUNCATE(1.99, 1) UNION ALL SELECT LOG(2, 8)", [3, 1.9, 3]),
        ("SELECT CAST(2.6 AS SIGNED)", [3]),
        ("SELECT IF(__value__ > 5, 'high', 'low') FROM A ORDER BY service", ["low", "low", "high"]),
        ("SELECT CONCAT(LEFT(service, 1), '-', __value__) FROM A WHERE service REGEXP '^c'", ["c-2"]),
        ("SELECT SUBSTRING_INDEX(service, '.', -1) FROM A WHERE service LIKE 'pay%'", ["v2"]),
        ("SELECT STDDEV(__value__) FROM A WHERE tier = 'back'", [4]),
        ("WITH t AS (SELECT tier, SUM(__value__) v FROM A GROUP BY tier) SELECT MAX(v) FROM t", [12]),
        ("SELECT RANK() OVER (ORDER BY __value__ DESC) FROM A ORDER BY service", [3, 2, 1]),
        ("SELECT a.__value__ / b.__value__ FROM A a JOIN R b USING (tier) WHERE service = 'api'", [1, 1, 1]),
        ("SELECT COUNT(*) FROM R WHERE time > NOW() - INTERVAL 90 SECOND", [4]),
        ("SELECT TIMESTAMPDIFF(MINUTE, MIN(time), MAX(time)) FROM R", [2]),
        ("SELECT UNIX_TIMESTAMP(CURRENT_TIMESTAMP)", [NOW]),
        ("SELECT COUNT(*) FROM L WHERE Line LIKE '%error%'", [4]),
        ("SELECT DISTINCT JSON_UNQUOTE(JSON_EXTRACT(labels, '$.service')) FROM L", ["cart"]),
    ],
)
def test_the_dialect_is_mysqls(sql, values):
    assert list(table(sql).values()) == [values]


@pytest.mark.parametrize(
    ("sql", "why"),
    [
        ("SELECT `nothing` FROM A", "no such column"),
        ("SELECT * FROM Z", "unable to find dependent node 'Z'"),
        ("SELECT FROM WHERE", "error parsing sql"),
        ("DROP TABLE A", "one SELECT"),
        ("SELECT 1; SELECT 2", "one SELECT"),
        ("ATTACH 'x.db' AS x", "one SELECT"),
        ("SELECT load_extension('x')", "not authorized"),
        ("SELECT datetime('now')", "not authorized"),
        ("SELECT strftime('%s')", "not authorized"),
        ("SELECT CURRENT_DATE", "not authorized"),
        ("SELECT random()", "not authorized"),
        ("SELECT * FROM sqlite_master", "unable to find"),
        ("SELECT REPEAT('x', 1000000000)", "too big"),
        (
            "WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n) SELECT i FROM n",
            "more than 100000",
        ),
        ("WITH RECURSIVE n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n) SELECT MAX(i) FROM n", "too long"),
        ("SELECT " + "(" * 2000 + "1" + ")" * 2000, "error parsing sql"),
        ("SELECT 1" + " " * 10_000, "longer than"),
    ],
    ids=lambda value: value[:40],
)
def test_what_is_not_a_bounded_read_is_refused(sql, why):
    reply = send(sql)
    assert reply.status == 400
    assert why in reply.text


def test_no_jumble_of_sql_crashes():
    words = (
        "SELECT FROM A R , ( ) ( ) * 1 'x' __value__ time + - INTERVAL DAY CAST AS DATE ROUND LEFT EXTRACT"
    )
    words = [*words.split(), "TIMESTAMPDIFF", "IF", "COUNT", "NULL", "OVER", "GROUP BY", "UNION", "`"]
    random = Random(3)
    statuses = {
        send("SELECT " + " ".join(random.choices(words, k=random.randint(1, 6)))).status for _ in range(300)
    }
    assert statuses == {200, 400}


def test_a_rule_alerts_on_each_row():
    sql = "SELECT service, __value__ > 5 AS high FROM A"
    nodes = (
        query_node("A", "load", instant=True),
        expression_node("B", type="sql", expression=sql, format="alerting"),
    )
    last = replay_rule(stores(), rule(*nodes), 60, NOW - 600, NOW)[-1]
    assert [one.labels["service"] for one in last.firing] == ["pay.v2"]
    chained = replay_rule(stores(), rule(*nodes, above("C", "B", 0)), 60, NOW, NOW)[-1]
    assert "may not be the input" in chained.error
