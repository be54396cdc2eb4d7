import pytest

from obsbench_environment.stack.embedded import world_stores
from obsbench_environment.stack.stack import Stack
from obsbench_environment.wire import Request
from obsbench_environment.world import build_world
from obsbench_language.calls import PROXY
from obsbench_verifiers.form import Field, form_text


@pytest.fixture(scope="module", params=["bad-deploy", "generated/bad-deploy"])
def truth(request):
    return build_world(request.param, 3).truth


def test_a_host_or_a_pod_counts_as_its_component(truth):
    field = Field(type="component", aliases=truth.aliases)
    for part in truth.topology.values():
        names = (part.name.upper(), f"`{part.name}` (the {part.kind})", part.name.replace("-", "_"))
        hosts = (part.host, f"{part.host}:8080", f"https://{part.host}/")
        pods = (spelling for pod in part.pod_history for spelling in (pod.name, f"pod/{pod.name}"))
        assert {field.read(spelling) for spelling in (*names, *hosts, *pods)} == {field.read(part.name)}


@pytest.mark.parametrize("scenario", ["healthy", "generated/healthy"])
def test_a_label_that_singles_out_a_component_counts_as_it(scenario):
    world = build_world(scenario, 21)
    truth, field = world.truth, Field(type="component", aliases=world.truth.aliases)
    owners = {
        "instance": ("up", "job"),
        "datname": ("pg_stat_database_numbackends", "job"),
        "grpc_service": ("grpc_server_handled_total", "job"),
        "topic": ("kafka_topic_partition_current_offset", "job"),
    }
    with Stack(world_stores(scenario, 21, 0), world.grafana_setup) as stack:

        def series(metric):
            found = stack.admin(Request.get(f"{PROXY}/prometheus/api/v1/series", {"match[]": metric}))
            assert found.json()["data"]
            return found.json()["data"]

        for label, (metric, owner) in owners.items():
            for one in series(metric):
                meant = one[label] if one[label] in truth.suspects else one[owner]
                assert field.read(one[label]) == field.read(meant)
        for one in series("kubelet_volume_stats_used_bytes"):
            claim = one["persistentvolumeclaim"]
            assert field.read(f"pvc/{claim}") == field.read(claim.removeprefix("data-"))
    entry = truth.entry_service
    assert (
        field.read(f"{truth.namespace}/{entry}")
        == field.read(f"{entry}.{truth.namespace}")
        == field.read(entry)
    )


def test_any_other_name_is_read_and_is_no_component(truth):
    field = Field(type="component", aliases=truth.aliases)
    known, (one, other, *_) = set(map(field.read, truth.suspects)), truth.suspects
    assert len(known) == len(truth.suspects)
    assert not known & set(map(field.read, ("the database", f"{one} or {other}", f"{one} (or {other})")))
    assert field.read("none") is None


def test_the_form_names_no_component(truth):
    with_aliases, without = Field(type="component", aliases=truth.aliases), Field(type="component")
    assert form_text({"culprit": with_aliases}) == form_text({"culprit": without})


def test_a_choice_takes_aliases_and_nothing_else():
    field = Field(type="choice", options={"cart": "a service"}, aliases={"cart-0": "cart"})
    assert field.read("Cart-0") == "cart"
    with pytest.raises(ValueError, match="not one of the options"):
        field.read("the database")
