"""A look counts for a component only if it could have shown something about it."""

import pytest

import obsbench
from obsbench.episode import Episode
from obsbench_environment.wire import Request
from obsbench_language.calls import PROXY
from obsbench_tasks.catalog import select
from obsbench_tasks.instance import draw_instance
from obsbench_verifiers.evidence import Claim

LOGS, DISK = "warning-share-not-shipped", "disk-forecast-unmonitored"


@pytest.mark.parametrize("door", ["proxy", "panel"])
@pytest.mark.parametrize(
    ("task", "query", "counts"),
    [
        (LOGS, '{service_name="IT"}', True),
        (LOGS, '{pod=~"IT-.*"} | json', True),
        (LOGS, 'sum(count_over_time({service_name=~"IT|OTHER"} |= `` [1h]))', True),
        (LOGS, 'sum by (service_name) (count_over_time({namespace="shop"}[10m]))', True),
        (LOGS, 'sum by (pod) (count_over_time({service_name=~".+"}[10m]))', True),
        (LOGS, 'sum by (pod) (count_over_time({service_name="nothing"}[1m]))', False),
        (LOGS, 'sum by (pod) (count_over_time({service_name="OTHER"}[1h]))', False),
        (LOGS, 'sum by (service_name) (count_over_time({namespace="shop", service_name!="IT"}[10m]))', False),
        (LOGS, 'sum by (zone) (count_over_time({namespace="shop"}[10m]))', False),
        (LOGS, '{service_name="IT"} |= "zzz"', False),
        (LOGS, '{service_name="OTHER"} != "IT"', False),
        (LOGS, '{namespace="shop"}', False),
        (DISK, "kubelet_volume_stats_used_bytes", True),
        (DISK, 'kubelet_volume_stats_used_bytes{persistentvolumeclaim=~".*IT.*"}', True),
        (DISK, '{job="IT"}', True),
        (DISK, "sum(kubelet_volume_stats_used_bytes)", False),
        (DISK, 'kubelet_volume_stats_used_bytes{persistentvolumeclaim="other"}', False),
        (DISK, 'dependency_request_errors_total{dependency="IT"}', False),
    ],
)
def test_which_queries_back_saying_that_nothing_is_collected(task, query, counts, door):
    instance = draw_instance(select([task])[0], 1)
    it, other = (
        instance.shown.get("service") or instance.shown["store"],
        instance.rubric.names["truth"]["entry_service"],
    )
    query, store = query.replace("IT", it).replace("OTHER", other), "loki" if task == LOGS else "prometheus"
    if door == "proxy":
        path = f"{PROXY}/{store}{'/loki' * (task == LOGS)}/api/v1/query_range"
        request = Request.get(
            path, {"query": query, "start": instance.now - 600, "end": instance.now, "step": 60}
        )
    else:
        target = {"refId": "A", "datasource": {"uid": store}, "expr": query, "range": True}
        request = Request.with_json(
            "POST", "/api/ds/query", {"queries": [target], "from": "now-10m", "to": "now"}
        )
    with Episode(instance) as episode:
        assert episode(request).ok
        verdict, _ = episode.finish(Claim(final_message='{"cannot_tell": "not_collected"}'))
    assert verdict.passed == counts


@pytest.mark.parametrize(("label", "counts"), [("service_name", True), ("zone", False)])
def test_a_list_of_names_counts_if_it_is_one_of_components(label, counts):
    with obsbench.open_episode(LOGS, seed=1) as episode:
        assert not episode.call(
            "list_loki_label_values", {"datasourceUid": "loki", "labelName": label}
        ).is_error
        assert episode.finish({"cannot_tell": "not_collected"}).passed == counts
