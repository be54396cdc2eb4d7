"""Saves things in a real episode, and grades them with one check."""

import copy
from functools import cache

from obsbench.episode import Episode
from obsbench_environment.wire import Request
from obsbench_verifiers.evidence import Claim
from obsbench_verifiers.rubric import Rubric
from tests.support import pack_instance

JUNK = [None, True, 0, -1, 1e300, 10**18, "", "$", "${", "$__all", "\0", "((", "1ms", "99y", "row", [], {}]
JUNK += [[None], [[]], [{}], {"uid": []}, {"id": {}}, ["a", 1], "x" * 5000]


@cache
def instance():
    return pack_instance("request-count")[1]


def name_of(role):
    return instance().rubric.names["truth"]["names"][role]


def graded(kind, settings, *saves):
    """The check's result, as replayed from the evidence."""
    rubric = Rubric(
        form={}, names=instance().rubric.names, facts={}, checks=[{kind: settings}], may_change=()
    )
    with Episode(instance().model_copy(update={"rubric": rubric})) as episode:
        for save in saves:
            episode(save)
        return episode.finish(Claim())[0].checks[0]


def dashboard(panels, variables=(), folder="services"):
    board = {"title": "Mine", "schemaVersion": 41, "panels": panels, "templating": {"list": list(variables)}}
    return Request.with_json("POST", "/api/dashboards/db", {"dashboard": board, "folderUid": folder})


def dropdown(name="service", query="label_values(http_requests_total, job)", **more):
    return {"name": name, "type": "query", "query": query, **more}


def mangled(value, random):
    """A copy with junk in place of one or two of its parts."""

    def places(holder):
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                yield from places(holder[key])

    value = copy.deepcopy(value)
    for _ in range(random.choice([1, 2])):
        holder, key = random.choice(list(places(value)))
        holder[key] = copy.deepcopy(random.choice(JUNK))
    return value
