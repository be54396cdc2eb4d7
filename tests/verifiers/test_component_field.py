import pytest

from obsbench_environment.world import build_world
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
