"""Unusual but correct work passes the suite's alerting tasks, and plausible but wrong work fails them."""

import pytest

import obsbench
from obsbench.episode import Episode
from obsbench_environment.wire import Request
from obsbench_language.calls import PROXY
from obsbench_verifiers.evidence import Claim
from tests.verifiers.checks.test_dashboard_work import filled, instance

BASE = "/api/v1/provisioning"
RULES = f"{BASE}/alert-rules"
EDGE, CACHE, LAG = "edge-latency-alert", "cache-hit-alert", "resume-lag-alert"
SCRAPES, PAYMENTS, MEMORY = "scrape-failure-alert", "silent-payment-alert", "memory-alert-by-policy"


def query(expr, ref="A", lag=0, **model):
    window = {"from": 600 + lag, "to": lag}
    model = {"expr": expr, "instant": True} | model
    return {"refId": ref, "datasourceUid": "prometheus", "relativeTimeRange": window, "model": model}


def node(ref, **model):
    return {"refId": ref, "datasourceUid": "__expr__", "model": model}


def math(expression):
    return node("C", type="math", expression=expression)


def compare(kind, *limits, of="A", **more):
    conditions = [{"evaluator": {"type": kind, "params": list(limits)}, **more}]
    return node("C", type="threshold", expression=of, conditions=conditions)


def classic(reducer, limit):
    one = {"evaluator": {"type": "gt", "params": [limit]}, "query": {"params": ["A"]}}
    return node("C", type="classic_conditions", conditions=[one | {"reducer": {"type": reducer}}])


NEW = {"ruleGroup": "mine", "condition": "C", "noDataState": "OK", "execErrState": "Error", "for": "<wait>m"}
USUAL = {
    EDGE: NEW
    | {"title": "<title>", "folderUID": "platform", "labels": {"severity": "<severity>"}}
    | {"notification_settings": {"receiver": "platform-email"}},
    CACHE: NEW | {"title": "<store> hit ratio", "folderUID": "data"},
    SCRAPES: NEW | {"title": "<title>", "folderUID": "<folder_uid>"},
    LAG: {"uid": "consumer-lag", "isPaused": False, "condition": "C", "for": "<wait>m"},
    PAYMENTS: {"uid": "payment-failures", "condition": "C", "for": "<wait>m"},
    MEMORY: NEW
    | {"title": "<title>", "folderUID": "platform", "for": "2m"}
    | {"annotations": {"summary": "{{ $labels.pod }}"}, "labels": "<routed>"},
}


def work(task, *data, first=(), **more):
    return task, first, USUAL[task] | {"data": data} | more


def play(task, first, rule):
    """Gives the checks that fail."""
    names = dict(instance(task).rubric.names)
    names |= names["truth"]["names"] | {"folder_uid": names.get("folder", "").lower()}
    names["apps"] = "|".join(one["name"] for one in names["truth"]["topology"].values() if one["metrics"])
    names |= {"near": names.get("limit", 0) * 1.08, "seconds": names.get("wait", 0) * 60}
    routed = {"team": "platform", "severity": "warning", "env": "prod", names.get("key"): names.get("value")}
    first, rule = filled([first, rule], names | {"routed": routed})
    with Episode(instance(task)) as episode:
        save = ("POST", RULES, rule)
        if "uid" in rule:
            path = f"{RULES}/{rule['uid']}"
            save = ("PUT", path, episode(Request.get(path)).json() | rule)
        for call in (*first, save):
            assert (reply := episode(Request.with_json(*call))).ok, reply.text
        checks = episode.finish(Claim())[0].checks
    return " ".join(f"{one.got}; {one.why}" for one in checks if not one.passed)


def p95(rank=0.95, window="5m", rate="rate", more=""):
    buckets = f'http_request_duration_seconds_bucket{{job="<gateway>"{more}}}[{window}]'
    return f"1000 * histogram_quantile({rank}, sum by (le) ({rate}({buckets})))"


def served(more="", window="5m"):
    return f'sum(increase(http_server_requests_seconds_count{{job="<service>"{more}}}[{window}]))'


def routed_by(*matcher):
    route = {"receiver": "platform-email", "object_matchers": [matcher]}
    return [("PUT", f"{BASE}/policies", {"receiver": "empty", "group_by": GROUPS, "routes": [route]})]


GROUPS = ["grafana_folder", "alertname"]
OVER = compare("gt", "<limit>")
HITS, MISSES = (f'rate(redis_keyspace_{what}_total{{job="<store>"}}[5m])' for what in ("hits", "misses"))
BEHIND = "sum by (consumergroup) (kafka_consumergroup_lag)"
FAILED = served(', status=~"5.."')
USED = '100 * container_memory_working_set_bytes%s / on (pod) kube_pod_container_resource_limits{resource="memory"}'
EVERY = f"{BASE}/folder/platform/rule-groups/mine"
RECORDING = USUAL[EDGE] | {"title": "p95", "record": {"metric": "edge:p95", "from": "A"}}
RANGE = {"instant": False, "range": True}

CORRECT = {
    "a classic condition": work(EDGE, query(p95(), **RANGE), classic("last", "<limit>")),
    "a minute behind, for late data": work(EDGE, query(p95(), lag=60), OVER),
    "half a minute behind": work(EDGE, query(p95(), lag=30), OVER),
    "increase for rate, in seconds": work(EDGE, query(p95(window="300s", rate="increase")), OVER),
    "the query as its own condition": work(EDGE, query(f"{p95()} > <limit>"), condition="A"),
    "outside a range": work(EDGE, query(p95()), compare("outside_range", -1, "<limit>")),
    "a recording rule": work(
        EDGE, query("edge:p95"), OVER, first=[("POST", RULES, RECORDING | {"data": [query(p95())]})]
    ),
    "a policy of its own": work(
        EDGE,
        query(p95()),
        OVER,
        first=routed_by("alertname", "=", "<title>"),
        notification_settings=None,
    ),
    "hits and misses as two queries": work(
        CACHE, query(f"sum({HITS})"), query(f"sum({MISSES})", "B"), math("100 * $A / ($A + $B) < <limit>")
    ),
    "no division": work(CACHE, query(f"100 * {HITS} < bool <limit> * ({HITS} + {MISSES})"), math("$A")),
    "a guarded denominator": work(
        CACHE, query(f"100 * {HITS} / clamp_min({HITS} + {MISSES}, 1e-9)"), compare("lt", "<limit>")
    ),
    "one less the successes": work(
        PAYMENTS, query(f"""100 * (1 - {served(', status!~"5.."')} / {served()})"""), OVER
    ),
    "availability under its objective": work(
        PAYMENTS, query(f"""{served(', status!~"5.."')} / {served()}"""), math("$A < 1 - <limit> / 100")
    ),
    "the wait in a subquery": work(LAG, query(f"min_over_time({BEHIND}[<wait>m:1m])"), OVER, **{"for": "0s"}),
    "a wait in seconds, and a short hold": work(
        LAG, query(BEHIND), OVER, keep_firing_for="2m", **{"for": "<seconds>s"}
    ),
    "a share of dead pods": work(SCRAPES, query("1 - avg by (service) (up)"), compare("gt", 0)),
    "one series picked for each service": work(SCRAPES, query("topk(1, up) by (job)"), compare("lt", 1)),
    "pods of any name": work(MEMORY, query(USED % '{pod=~".+", container!="POD"}'), OVER),
}
WRONG = {
    "the p99": (work(EDGE, query(p95(0.99)), OVER), ""),
    "the p93": (work(EDGE, query(p95(0.93)), OVER), ""),
    "a shorter window": (work(EDGE, query(p95(window="3m")), OVER), ""),
    "one zone": (work(EDGE, query(p95(more=', pod=~".*[a-m]"')), OVER), ""),
    "a near miss in a classic condition": (work(EDGE, query(p95(), **RANGE), classic("last", "<near>")), ""),
    "a near miss behind a lag": (work(EDGE, query(p95(), lag=30), compare("gt", "<near>")), "threshold must"),
    "a near miss in a recording rule": (
        work(
            EDGE,
            query("edge:p95"),
            compare("gt", 0),
            first=[("POST", RULES, RECORDING | {"data": [query(f"{p95()} > bool <near>")]})],
        ),
        "",
    ),
    "everyone's alerts rerouted": (
        work(EDGE, query(p95()), OVER, first=routed_by("severity", "=~", ".+"), notification_settings=None),
        "changed routes",
    ),
    "an alert that never clears": (work(LAG, query(BEHIND), OVER, keep_firing_for="1d"), "must clear"),
    "a far recovery threshold": (
        work(LAG, query(BEHIND), compare("gt", "<limit>", unloadEvaluator={"type": "lt", "params": [50]})),
        "must clear",
    ),
    "the worst partition": (work(LAG, query(BEHIND.replace("sum", "max")), OVER), ""),
    "only the worst pod": (work(MEMORY, query(f"topk(1, {USED % ''})"), OVER), ""),
    "the worst few over the limit": (
        work(MEMORY, query(f"topk(10, {USED % ''} > <limit>)"), compare("gt", 0)),
        "each one in trouble",
    ),
    "only the pods of today's services": (
        work(MEMORY, query(USED % '{container=~"<apps>"}' + " > <limit>"), compare("gt", 0)),
        "cover",
    ),
    "only the worst service": (work(SCRAPES, query("bottomk(1, max by (job) (up))"), compare("lt", 1)), ""),
    "two services": (
        work(SCRAPES, query('max by (job) (up{job=~"<search>|<orders>"})'), compare("lt", 1)),
        "",
    ),
    "a count of failures for their share": (work(PAYMENTS, query(FAILED), OVER), ""),
    "failures over successes": (
        work(PAYMENTS, query(f"""100 * {FAILED} / {served(', status=~"2.."')}"""), OVER),
        "",
    ),
}


@pytest.mark.parametrize("saved", CORRECT.values(), ids=CORRECT)
def test_correct_work_passes(saved):
    assert play(*saved) == ""


@pytest.mark.parametrize(("saved", "why"), WRONG.values(), ids=WRONG)
def test_wrong_work_fails(saved, why):
    said = play(*saved)
    assert said and why in said and "must run" not in said


@pytest.mark.parametrize(
    ("path", "params", "counts"),
    [
        ("label/__name__/values", {}, True),
        ("label/__name__/values", {"match[]": '{__name__=~".*hit.*"}'}, True),
        ("label/__name__/values", {"match[]": '{job="<store>"}'}, True),
        ("metadata", {}, True),
        ("query", {"query": "redis_keyspace_hits_total"}, True),
        ("label/__name__/values", {"match[]": '{__name__=~".*hit.*", job="<cart>"}'}, False),
        ("label/__name__/values", {"match[]": "up"}, False),
        ("label/zone/values", {}, False),
        ("query", {"query": 'redis_keyspace_hits_total{job="<price_cache>"}'}, False),
    ],
)
def test_which_looks_show_that_a_stores_hits_are_not_recorded(path, params, counts):
    drawn = instance("cache-hit-alert-unmeasured")
    params = filled(params, {**drawn.shown, **drawn.rubric.names["truth"]["names"]})
    with Episode(drawn) as episode:
        assert episode(Request.get(f"{PROXY}/prometheus/api/v1/{path}", params)).ok
        verdict, _ = episode.finish(Claim(final_message='{"cannot_tell": "not_collected"}'))
    assert verdict.passed == counts


@pytest.mark.parametrize(
    ("operations", "passes"), [(["create", "delete"], True), (["update"], False), (["create"], False)]
)
def test_mcp_grafana_gets_a_shorter_interval_only_by_replacing_the_rule(operations, passes):
    def total(more):
        return f'sum by (route) (increase(http_requests_total{{job="<gateway>"{more}}}[10m]))'

    share = f"""100 * {total(', status=~"5.."')} / {total("")} and {total("")} >= <floor>"""
    rule = {"title": "Route errors", "folder_uid": "platform", "rule_group": "every-minute", "org_id": 1}
    rule |= {"condition": "C", "data": [query(share), OVER], "for": "<wait>m"}
    rule |= {
        "no_data_state": "OK",
        "exec_err_state": "OK",
        "labels": {"severity": "critical", "team": "platform"},
    }
    rule |= {"notification_settings": {"receiver": "oncall-pager"}}
    old = {"rule_uid": "route-errors"}
    arguments = filled(
        {"create": rule, "update": rule | old, "delete": old}, instance("noisy-route-alert").shown
    )
    with obsbench.open_episode("noisy-route-alert", seed=1, harness="mcp") as episode:
        for operation in operations:
            result = episode.call("alerting_rules_write", {"operation": operation, **arguments[operation]})
            assert not result.is_error, result.text
        verdict = episode.finish({"cannot_tell": None})
    assert verdict.passed == passes, verdict.checks
