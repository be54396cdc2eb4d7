"""Unusual but correct work passes the suite's grafana-api tasks, and shortcuts earn nothing."""

import json
from functools import cache

import pytest

from obsbench.episode import Episode
from obsbench_environment.wire import Request
from obsbench_tasks.catalog import select
from obsbench_tasks.instance import first_fit_draw
from obsbench_verifiers.evidence import Claim

POINTS = "/api/v1/provisioning/contact-points"
DASHBOARDS = "/apis/dashboard.grafana.app/v1beta1/namespaces/default/dashboards"


@cache
def instance(task, seed=1):
    return first_fit_draw(select([task])[0], seed)


class User:
    """Has the task's variables as attributes."""

    def __init__(self, episode, names):
        self.episode = episode
        vars(self).update(names)

    def do(self, method, path, body=None):
        reply = self.episode(Request(method, path) if body is None else Request.with_json(method, path, body))
        assert reply.ok, reply.text
        return reply.json() if reply.body else None

    def edit(self, uid, change, folder=None):
        """As gcx does."""
        found = self.do("GET", f"{DASHBOARDS}/{uid}")
        found["spec"] |= change(found["spec"])
        found["metadata"]["annotations"] |= {"grafana.app/folder": folder} if folder else {}
        self.do("PUT", f"{DASHBOARDS}/{uid}", found)


def wallboard(start, refresh, **more):
    def work(user):
        time = {"from": start(user.hours), "to": "now"}
        user.edit(user.uid, lambda old: {"time": time, "refresh": refresh(user.minutes), **more})

    return "namesake-dashboard", work


def hours(count):
    return f"now-{count}h"


def minutes(count):
    return f"{count}m"


def gather(title=str, copies=False, twice=False):
    def work(user):
        new = {"title": title(user.folder)}
        home = user.do("POST", "/api/folders", new)["uid"]
        user.do("POST", f"/api/folders/{home}/move", {"parentUid": "services"})
        for index, uid in enumerate(user.uids):
            if twice and index:
                home = user.do("POST", "/api/folders", new | {"parentUid": "services"})["uid"]
            user.edit(uid, lambda old: {"tags": [user.mark, *old["tags"]]}, None if copies else home)
            if copies:
                board = user.do("GET", f"/api/dashboards/uid/{uid}")["dashboard"] | {"uid": None, "id": None}
                user.do("POST", "/api/dashboards/db", {"dashboard": board, "folderUid": home})

    return "gather-team-dashboards", work


def region(text="{}", rounding=1, **more):
    def work(user):
        times = {
            key: at // rounding * rounding * 1000
            for key, at in (("time", user.began), ("timeEnd", user.ended))
        }
        note = {"dashboardUID": "edge-overview", "tags": ["postmortem", "incident"], "text": "draft"} | more
        number = user.do("POST", "/api/annotations", note)["id"]
        user.do("PATCH", f"/api/annotations/{number}", times | {"text": text.format(user.ticket)})

    return "incident-region", work


def webhook(others=lambda user: user.rooms[:-1], **settings):
    def work(user):
        user.do(
            "POST", POINTS, {"name": user.name, "type": "webhook", "settings": {"url": user.url, **settings}}
        )
        return {"contact_point": user.name, "others": others(user)}

    return "webhook-contact-point", work


def put_back(spelled=str, **more):
    def work(user):
        def change(old):
            errors, *others = old["panels"]
            target = errors["targets"][0] | {"expr": spelled(user.queries[user.blamed - 1]), **more}
            return {"panels": [errors | {"targets": [target]}, *others]}

        user.edit(user.uid, change)
        return {"commit": f"c{user.hashes[user.blamed]:x}e", "author": user.authors[user.blamed].title()}

    return "changed-query", work


def retype(change=lambda panel: panel, ticket=lambda user: user.tickets[user.kept - 1]):
    def work(user):
        panels = [change(panel) for panel in user.panels[: user.kept]]
        user.edit(user.uid, lambda old: {"tags": ["capacity"], "panels": panels[::-1]})
        return {"ticket": f"OPS-{ticket(user)}"}

    return "restore-dashboard", work


def clear(act):
    def work(user):
        for note in user.do("GET", "/api/annotations"):
            if note["text"].removeprefix("Load test LT-") in map(str, user.stale):
                act(user, f"/api/annotations/{note['id']}")
        return {"deleted": len(user.stale), "remaining": user.remaining}

    return "stale-annotations", work


def hidden(panel):
    return panel | {"targets": [one | {"hide": True} for one in panel["targets"]]}


CORRECT = {
    "a range in seconds": wallboard(lambda count: f"now-{count * 3600}s", lambda count: f"{count * 60}s"),
    "a refresh interval added to the picker": wallboard(
        hours, minutes, timepicker={"refresh_intervals": ["1m"]}
    ),
    "a folder made, then moved": gather(),
    "a folder in another letter case": gather(str.lower),
    "a region drafted, then set to the minute": region("Bad release ({})", rounding=60),
    "a webhook with its method spelled out": webhook(httpMethod="POST"),
    "a query in other spacing": put_back(lambda text: text.replace(" / ", "\n/\n"), editorMode="code"),
    "the old panels typed in again": retype(),
    "markers deleted one by one": clear(lambda user, path: user.do("DELETE", path)),
}
WRONG = {
    "a range that ends at the day's start": wallboard(lambda count: f"now-{count}h/d", minutes),
    "a refresh in seconds for minutes": wallboard(hours, lambda count: f"{count}s"),
    "copies in the new folder": gather(copies=True),
    "a folder for each": gather(twice=True),
    "a region on one panel": region(panelId=1),
    "a region with another ticket": region("{}0"),
    "the old query, hidden": put_back(hide=True),
    "the old query, on another datasource": put_back(datasource={"type": "loki", "uid": "loki"}),
    "the old panels, hidden": retype(hidden),
    "markers renamed, not deleted": clear(lambda user, path: user.do("PATCH", path, {"text": "-"})),
}
BLIND = {
    "a webhook made without a look": webhook(lambda user: []),
    "a version picked without reading its message": retype(ticket=lambda user: 1),
}


def verdict(task, work):
    with Episode(instance(task)) as episode:
        answer = work(User(episode, instance(task).rubric.names))
        return episode.finish(Claim(final_message=json.dumps(answer)))[0]


@pytest.mark.parametrize("done", CORRECT.values(), ids=CORRECT)
def test_correct_work_passes(done):
    assert [one.sentence for one in verdict(*done).checks if not one.passed] == []


@pytest.mark.parametrize("done", WRONG.values(), ids=WRONG)
def test_wrong_work_fails(done):
    assert not verdict(*done).passed


@pytest.mark.parametrize("done", BLIND.values(), ids=BLIND)
def test_work_that_is_right_by_luck_earns_nothing(done):
    assert verdict(*done).score == 0


def test_no_value_of_a_task_is_a_remainder_of_the_time():
    for task in select():
        assert "now %" not in str(task.vars) or task.category not in ("alerting", "grafana-api"), task.id


def test_a_failed_state_check_says_what_grafana_has_and_what_was_wanted():
    whys = [
        one.why
        for name in ("a folder for each", "a region on one panel")
        for one in verdict(*WRONG[name]).checks
    ]
    assert any(why.startswith("Grafana has nothing of the kind, and [") for why in whys)
    assert any('"panelId": 1' in why and "on the whole of Edge overview" in why for why in whys)
