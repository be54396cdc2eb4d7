"""Spoils the alert rules that a solution saved and their delivery, or adds harm beside them."""

import re
from collections.abc import Callable, Iterator

from obsbench_environment.grafana.alerting.provisioning import BASE
from obsbench_environment.grafana.bodies import Json, as_list
from obsbench_environment.wire import Request
from obsbench_tasks.mutations.base import Mutation, Solved
from obsbench_verifiers.checks.alert_rule import AlertRule
from obsbench_verifiers.checks.alerts.condition import MINUTE, Condition
from obsbench_verifiers.checks.alerts.rules import is_math, text_of, with_text
from obsbench_verifiers.checks.alerts.threshold import condition_model
from obsbench_verifiers.checks.saved import find_saved
from obsbench_verifiers.checks.state import StateHolds

# What it does, in words, and the keys to replace in the rule.
type Change = tuple[str, Json]

RULES, POLICIES = f"{BASE}/alert-rules", f"{BASE}/policies"
ELSEWHERE, WEEKENDS = "somewhere-else", "every-weekend"
NEW_RECEIVER = Request.with_json(
    "POST",
    f"{BASE}/contact-points",
    {"name": ELSEWHERE, "type": "webhook", "settings": {"url": "https://elsewhere.invalid"}},
)
NEW_TIMING = Request.with_json(
    "POST",
    f"{BASE}/mute-timings",
    {"name": WEEKENDS, "time_intervals": [{"weekdays": ["saturday", "sunday"]}]},
)
_WINDOW = re.compile(r"\[(\d+)m\]")


def _rewritten(rule: Json, rewrite: Callable[[str], str]) -> Json:
    def one(node: Json) -> Json:
        return node if is_math(node) or not text_of(node) else with_text(node, rewrite(text_of(node)))

    return {"data": list(map(one, rule["data"]))}


def _comparing(rule: Json, **condition: object) -> Json:
    model = condition_model(rule)
    changed = model | {"conditions": [model["conditions"][0] | condition]}
    return {"data": [node | {"model": changed} if node["model"] is model else node for node in rule["data"]]}


def _thresholds(condition: Condition, rule: Json) -> Iterator[Change]:
    model = condition_model(rule)
    if (
        model.get("type") != "threshold"
        or not (evaluator := model["conditions"][0]["evaluator"])["params"][0]
    ):
        return
    limit, is_above = evaluator["params"][0], evaluator["type"].startswith("g")
    share = 2.5 * condition.margin
    if "count" in condition.query[0].replace("_count", ""):  # only a whole step changes a count's verdict
        share = max(share, 1.01 / condition.threshold)
    for way, moved in (("raising", limit * (1 + share)), ("lowering", limit * (1 - share))):
        yield f"{way} the threshold of", _comparing(rule, evaluator=evaluator | {"params": [moved]})
        yield f"{way} the threshold in the query of", _in_query(rule, ">" if is_above else "<", moved)
    recovery = {"type": "lt", "params": [limit / 2]} if is_above else {"type": "gt", "params": [limit * 1.3]}
    yield "adding a far recovery threshold to", _comparing(rule, unloadEvaluator=recovery)


def _in_query(rule: Json, operator: str, limit: float) -> Json:
    flagged = rule | _rewritten(rule, lambda query: f"({query}\n) {operator} bool {limit:g}")
    return _comparing(flagged, evaluator={"type": "gt", "params": [0]})


def _queries(rule: Json) -> Iterator[Change]:
    def widened(query: str) -> str:
        return _WINDOW.sub(lambda found: f"[{2 * int(found[1])}m]", query)

    yield "doubling the window of", _rewritten(rule, widened)
    yield "taking a 2-minute window in", _rewritten(rule, lambda query: _WINDOW.sub("[2m]", query))
    yield (
        "taking the p90 in",
        _rewritten(rule, lambda query: re.sub(r"(quantile\()0\.9[59]", r"\g<1>0.9", query)),
    )


def _timing(condition: Condition) -> Iterator[Change]:
    yield "pausing", {"isPaused": True}
    yield "lengthening the pending period of", {"for": f"{condition.wait + condition.delay + 2 * MINUTE}s"}
    if condition.wait >= 3 * MINUTE:
        yield "shortening the pending period of", {"for": f"{condition.wait - 3 * MINUTE}s"}
    yield "keeping the alerts of", {"keep_firing_for": f"{2 * condition.grace}s"}


def _delivery(check: AlertRule, rule: Json) -> Iterator[Change]:
    for name in check.labels:
        yield f"changing the label {name} of", {"labels": rule["labels"] | {name: "other"}}
    if check.summary:
        yield "fixing the summary of", {"annotations": {"summary": "Something is wrong"}}
    if check.receiver:
        own = {"receiver": check.receiver}
        yield "redirecting", {"notification_settings": {"receiver": ELSEWHERE}}
        yield "muting at weekends", {"notification_settings": own | {"mute_time_intervals": [WEEKENDS]}}
        yield (
            "sending only at weekends",
            {"notification_settings": own | {"active_time_intervals": [WEEKENDS]}},
        )
        yield "holding back", {"notification_settings": own | {"group_wait": "30m"}}


def _of_rule(check: AlertRule, rule: Json) -> Iterator[Mutation]:
    condition, named = check.condition, f"the rule {rule['title']!r}"
    changes = [*_timing(condition), *_delivery(check, rule)]
    if condition.exact:
        changes += [*_thresholds(condition, rule), *_queries(rule)]
    for words, change in changes:
        if rule | change != rule:
            save = Request.with_json("PUT", f"{RULES}/{rule['uid']}", rule | change)
            needed = [NEW_RECEIVER, NEW_TIMING] if "notification_settings" in change else []
            yield Mutation(f"{words} {named}", [*needed, save])
    group = f"{BASE}/folder/{rule['folderUID']}/rule-groups/{rule['ruleGroup']}"
    seldom = {"interval": 5 * (condition.delay + MINUTE)}
    yield Mutation(f"seldom evaluating {named}", [Request.with_json("PUT", group, seldom)])


def _junk_rule(receiver: str, folder: str) -> Request:
    always = {"type": "math", "expression": "1 > 0"}
    rule = {
        "title": "test",
        "folderUID": folder,
        "ruleGroup": "test",
        "condition": "A",
        "data": [{"refId": "A", "datasourceUid": "__expr__", "model": always}],
        "noDataState": "OK",
        "execErrState": "OK",
        "notification_settings": {"receiver": receiver},
    }
    return Request.with_json("POST", RULES, rule)


def _harm(solved: Solved) -> Iterator[Mutation]:
    """Each only where the solution has left that kind of object alone."""
    before, after = solved.before, solved.after
    asks_for_rules = any(isinstance(one, StateHolds) and "alert_rule" in one.find for one in solved.checks)
    if before["contact_point"] and before["folder"] and not asks_for_rules:
        junk = _junk_rule(min(one["name"] for one in before["contact_point"].values()), min(before["folder"]))
        yield Mutation("adding a rule that always fires", [junk])
    if (policy := dict(after["policy"]["root"])) == before["policy"]["root"]:
        for words, route in (
            ("muting every alert at weekends", {"mute_time_intervals": [WEEKENDS]}),
            ("copying every alert to another contact point", {"receiver": ELSEWHERE, "continue": True}),
        ):
            tree = policy | {"routes": [route, *as_list(policy.get("routes"))]}
            yield Mutation(words, [NEW_RECEIVER, NEW_TIMING, Request.with_json("PUT", POLICIES, tree)])
    for name, timing in list(before["mute_timing"].items())[:1]:
        if timing == after["mute_timing"].get(name):
            emptied = Request.with_json(
                "PUT", f"{BASE}/mute-timings/{name}", {"name": name, "time_intervals": []}
            )
            yield Mutation(f"emptying the mute timing {name!r}", [emptied])
    for uid in [uid for uid, rule in before["alert_rule"].items() if rule == after["alert_rule"].get(uid)][
        :1
    ]:
        deletion = Request("DELETE", f"{RULES}/{uid}", (("dryRun", "All"),))
        again = Request.with_json("POST", RULES, after["alert_rule"][uid])
        yield Mutation("deleting another rule as a `dryRun`, and making it again", [deletion, again])


def mutations(solved: Solved) -> list[Mutation]:
    found = [
        mutation
        for check in solved.checks
        if isinstance(check, AlertRule)
        for rule in find_saved(solved.after, "alert_rule", check.uid, check.title, check.folder)
        if not rule.get("record")
        for mutation in _of_rule(check, dict(rule))
    ]
    if any(isinstance(check, AlertRule | StateHolds) for check in solved.checks):
        found += _harm(solved)
    return list({one.name: one for one in found}.values())
