"""The client of Python solutions, over HTTP, against what the task language's own calls give."""

import pytest

from obsbench.episode import Episode
from obsbench_client import Client, RequestError
from obsbench_client.transport import over_http
from obsbench_environment.gateway.datasources import Outage
from obsbench_language.calls import Lookup
from obsbench_language.definitions import defined
from tests.support import pack_instance


@pytest.fixture(scope="module")
def episode():
    with Episode(pack_instance("request-count")[1]) as opened:
        yield opened


@pytest.fixture(scope="module")
def client(episode):
    return Client(over_http(episode.serve()), episode.instance.now)


def looked_up(episode, **call):
    found = defined(Lookup.model_validate(call), {}, episode)
    assert found
    return found


@pytest.mark.parametrize(
    ("store", "verb", "query"),
    [
        ("prometheus", "promql", "sum by (job) (rate(http_requests_total[5m]))"),
        ("loki", "logql", 'sum by (service_name) (count_over_time({service_name=~".+"}[5m]))'),
    ],
)
def test_samples_and_series(episode, client, store, verb, query):
    store, start = getattr(client, store), client.ago(hours=1, minutes=30)
    assert start == client.now - 5400
    assert [vars(one) for one in store.query(query, at=start)] == looked_up(
        episode, **{verb: query}, at=start
    )
    ranges = looked_up(episode, **{verb: query, "from": start}, to=client.now, step=600)
    found = store.query_range(query, start, step=600)
    assert [
        {"labels": one.labels, "points": [list(point) for point in one.points]} for one in found
    ] == ranges
    assert store.value(f"sum({query})") == pytest.approx(sum(one.value for one in store.query(query)))
    assert store.value(f"{query} < 0") is None
    with pytest.raises(ValueError, match="is for one"):
        store.value(query)


@pytest.mark.parametrize(("store", "label"), [("prometheus", "job"), ("loki", "service_name")])
def test_names(episode, client, store, label):
    store, service, start = getattr(client, store), episode.instance.shown["service"], client.ago(hours=1)
    match = f'{{{label}="{service}"}}'
    assert label in store.labels(match, start)
    assert store.label_values(label, match, start) == [service] != store.label_values(label, start=start)
    assert {one[label] for one in store.series(match, start)} == {service}


def test_lines(episode, client):
    query, start = '{service_name=~".+"}', client.ago(hours=1)
    latest, earliest = (client.loki.lines(query, start, limit=7, earliest=first) for first in (False, True))
    expected = looked_up(episode, logql=query, to=client.now, limit=7, **{"from": start})
    assert {line.text for line in latest} == {line["line"] for line in expected}
    assert start <= earliest[0].time <= earliest[-1].time < latest[0].time <= latest[-1].time <= client.now
    with pytest.raises(ValueError, match="come from `lines`"):
        client.loki.query_range(query, start)


def test_traces(episode, client):
    query, start = "{ kind = client } | select(span.peer.service)", client.ago(hours=1)
    found = client.tempo.search(query, start + 0.5, limit=5)
    expected = looked_up(episode, traceql=query, to=client.now, limit=5, **{"from": start})
    assert [(one.id, one.matched) for one in found] == [(one["id"], one["matched"]) for one in expected]

    trace, hit = client.tempo.trace(found[0].id), found[0].spans[0]
    (span,) = (span for span in trace if span.id == hit.id)
    assert (span.kind, span.duration) == ("client", hit.duration)
    assert span.attributes["peer.service"] == hit.attributes["peer.service"]
    assert (trace.root.name, trace.root.service) == (found[0].name, found[0].service)
    assert span in trace.children(trace.parent(span))
    assert len(trace.descendants(trace.root)) == len(trace) - 1 == len(looked_up(episode, trace=trace.id)) - 1
    assert len(client.tempo.trace("abc123")) == 0
    assert span.service in client.tempo.tag_values("resource.service.name", start)

    counted = "{ kind = server } | count_over_time() by (resource.service.name)"
    times = {"from": start, "to": client.now}
    assert [vars(one) for one in client.tempo.query(counted, start)] == looked_up(
        episode, traceql_metrics=counted, **times
    )
    series = looked_up(episode, traceql_metrics=counted, step=600, **times)
    assert [one.values for one in client.tempo.query_range(counted, start, step=600)] == [
        [value for _, value in one["points"]] for one in series
    ]


def test_errors_and_retries():
    instance = pack_instance("request-count")[1]
    outage = Outage(datasource="prometheus", mode="errors", clears_after=3)
    with Episode(instance.model_copy(update={"outages": [outage]})) as episode:
        client = Client(over_http(episode.serve()), instance.now)
        with pytest.raises(RequestError) as raised:
            client.retrying(1).prometheus.query("1")
        assert raised.value.status >= 500
        assert client.retrying(1).prometheus.value("1") == 1
        made = client.post("/api/folders", {"title": "Café & co"})
        assert [hit["uid"] for hit in client.get("/api/search", {"query": "café &", "starred": False})] == [
            made["uid"]
        ]
