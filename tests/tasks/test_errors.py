"""Each kind of error is reported with its file, its line and what to do."""

import re

import pytest

from obsbench_tasks import instance, leaks, prover
from tests.tasks.packs import GOOD, problems, write_pack

CHECK = '  - close: {got: requests, want: "{{ total }}", within: 1%}\n'
SERVICE = '"{{ truth.entry_service }}"'


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("facts:", "facs:", 10, "Did you mean `facts`"),
        ("format: 1", "format: 3", 1, "must be 1"),
        ("format: 1", "format: 1\nid: other", 2, "Remove this key"),
        ("tags: [easy]", "tags: [easy]\ntags: [hard]", 4, "given twice. Keep one"),
        ("tags: [easy]", "tags: [easy]\nTags: [hard]", 4, "given twice. Keep one"),
        ("[easy]", "easy", 3, r"a list, as in `\[a, b\]`"),
        ("[easy]", "[simple]", 3, "one of easy, medium, hard"),
        ("[easy]", "[easy, negative]", 3, "give both a `twin`"),
        ("[healthy]", "[helthy]", 4, "Did you mean `healthy`"),
        (SERVICE, SERVICE[1:-1], 6, "Quote"),
        ("  service:", "\tservice:", 6, "Indent with spaces"),
        ("truth.entry_service", "truht.entry_service", 6, "Did you mean `truth`"),
        ("truth.entry_service", "truth.entry_servce", 6, "Did you mean `entry_service`"),
        (
            "truth.entry_service",
            "truth.entry_service | lowr",
            6,
            "No filter named 'lowr'.*Correct the template",
        ),
        ("truth.entry_service", "10 ** 30", 6, "not JSON data.*Correct the template"),
        ("did {{ service }}", "did {{ service }", 7, "Correct the template"),
        ("did {{ service }}", "did {{ total }}", 7, "uses total. Name what it shows under `vars`"),
        ("requests: count", "requests: cuont", 9, "Did you mean `count`"),
        ("requests: count", "requests: {type: count, abuot: x}", 9, "Did you mean `about`"),
        ("    promql: sum(increase(", "    promql: sum(increas(", 12, "increas.*Correct the call"),
        ("    promql: sum", "    promq: sum", 11, "Did you mean `promql`"),
        ("pick: .[0].value", "to: 5\n    pick: .[0].value", 11, "go with `from`. For one instant, give `at`"),
        ("pick: .[0].value", "pcik: .[0].value", 13, "Did you mean `pick`"),
        ("pick: .[0].value", "pick: .[0.value", 13, "syntax error.*Correct the jq"),
        ("pick: .[0].value", "pick: .value", 13, "Cannot index array.*Compare"),
        ("checks:", "fit: [total < 0]\nchecks:", 14, "none of 1 draws is fit. Correct this"),
        ("checks:", "fit: ['{{ total }}']\nchecks:", 14, "Remove the `{{`"),
        ("checks:", "outages: [{datasource: loki, mode: erors}]\nchecks:", 14, "Did you mean `errors`"),
        ("checks:", "may_change: [{kind: dashbord}]\nchecks:", 14, "Did you mean `dashboard`"),
        ("checks:", "setup: [{post: /api/absent}]\nchecks:", 14, "set-up failed.*Correct the call"),
        ("checks:", "setup: [{body: 1}]\nchecks:", 14, "Give it one of get"),
        ("checks:\n" + CHECK, "", 1, "checks: this key is missing. Add it"),
        ("checks:\n" + CHECK, "checks: []\n", 14, "Give 1 or more"),
        (CHECK, "  - looked: {}\n", 14, "Add a claim"),
        (CHECK, CHECK + CHECK, 16, "Give one an `id`"),
        (CHECK, "  - close:\n    got: requests\n", 15, "with its settings inside"),
        ("- close:", "- clsoe:", 15, "Did you mean 'close'"),
        ("within: 1%", "when: false,\n      withn: 1%", 16, "Did you mean `within`"),
        ("within: 1%", "\n      within: lots", 16, "must be a valid number"),
        ("within: 1%", "within: 1%,\n      needs: [request]", 16, "Did you mean `requests`"),
        ("got: requests", "got: request", 15, "the answer form has only requests"),
        ("{{ total }}", "{{ totl }}", 15, "Did you mean `total`"),
        (
            "within: 1%",
            "\n      within: 90%",
            16,
            "mistake half-an-hour passes requests. Tighten the tolerance",
        ),
        ("within: 1%", "\n      within: 100%", 16, "mistake per-second passes. Tighten the tolerance"),
        ("window: 1h", "window: 2h", 17, "solution increase fails. Correct it"),
        ("window: 1h", "window: soon", 20, "HTTP 400.*Correct the call"),
        ("did {{ service }}", "did it", 20, r"\$service is not defined.*that the prompt shows"),
        ("| round", "| rond", 21, "rond/0 is not defined"),
        ("$(total)}", '"$(total"}', 22, r"Add the `\)`"),
        ("{requests: $(total)}", "{request: $(total)}", 22, "Did you mean `requests`"),
        ("window: 30m", "window: soon", 20, "as part of half-an-hour"),
        ("like: increase, given", "like: incrase, given", 24, "Did you mean `increase`"),
        ("like: increase, given", "like: half-an-hour, given", 24, "circle"),
        ("fails: requests", "fails: request", 24, "Did you mean `requests`"),
        ("fails: requests", "then: [{use: investigation-survy}]", 24, "Did you mean `investigation-survey`"),
        ("format: 1", "format: 1\ninclude: [slowest-rout]", 2, "Did you mean `slowest-route`"),
    ],
)
def test_an_error_has_its_line_and_remedy(tmp_path, monkeypatch, old, new, line, said):
    monkeypatch.setattr(instance, "MAX_DRAWS", 1)  # each draw is a world to build
    printed = problems(write_pack(tmp_path, old, new))
    assert re.search(
        rf"^{re.escape(str(tmp_path))}/metrics/request-count.yaml:{line}: .*{said}", printed, re.M
    ), printed


@pytest.mark.parametrize(
    ("part", "routine", "place"),
    [
        ("tests: x\nfacs: {}", "[]", "_part.yaml:2"),
        ("\n\nvars:\n  other: '{{ nothing }}'", "[]", "_part.yaml:4"),
        ("checks:\n  - looked: {}\n  - looked:\n      id: again\n      times: never", "[]", "_part.yaml:5"),
        ("checks: [{looked: {times: 1}}]", "- get: /api/health\n- get: /api/absent", "use_me.yaml:2"),
        ("tests: x", "- get: /api/health\n  kep: {}", "use_me.yaml:2"),
        ("tests: x", "- {get: /api/health}\n- keep:\n    a: 1 +", "use_me.yaml:2"),
    ],
)
def test_an_error_in_an_included_file_or_a_routine_is_placed_there(tmp_path, part, routine, place):
    write_pack(tmp_path, "    answer: {requests: $(total)}\n", "    answer: {requests: $(total)}\n    then: [{use: use_me}]\ninclude: _part\n", _part=part, use_me=routine)  # fmt: skip
    assert f"/{place}: " in problems(tmp_path)


def test_every_broken_file_is_reported(tmp_path):
    printed = problems(write_pack(tmp_path, "facts:", "facs:", second="tags: ["))
    assert "request-count.yaml:10" in printed and "second.yaml:" in printed


@pytest.fixture
def two_seeds_decide(monkeypatch):
    """Each further seed is a world to build."""
    for module in (leaks, prover):
        monkeypatch.setattr(module, "SEEDS_FOR_LEAKS", 2)


def naming_task(shown):
    """Seed 1 is proven, and seed 0 tried for the leak."""
    return (
        GOOD.replace("prompt: How many", f"  hint: '{shown}'\nprompt: Hint {{{{ hint }}}}. How many")
        .replace("  requests: count", "  requests: count\n  zone: label")
        .replace(CHECK, CHECK + "  - same: {got: zone, want: '{{ truth.zones | min }}', needs: [requests]}\n")
        .replace("    answer: {requests: $(total)}", "      - {promql: up, keep: {zone: '[.[].labels.zone | values] | min'}}\n    answer: {requests: $(total), zone: $(zone)}")
    )  # fmt: skip


@pytest.mark.parametrize("shown", ["{{ truth.zones | min }}", "look at {{ truth.zones | min | upper }}!"])
def test_an_answer_in_the_prompt_is_a_leak(tmp_path, two_seeds_decide, shown):
    printed = problems(write_pack(tmp_path, GOOD, naming_task(shown)))
    assert re.fullmatch(r".*yaml:8: .*the answer leaks.*`hint`.*`zone`. Leave it out.*", printed)


def test_a_guess_that_is_right_on_one_seed_is_no_leak(tmp_path, two_seeds_decide):
    guess = "{{ truth.zones | min if seed == 1 else truth.zones | max }}"
    assert problems(write_pack(tmp_path, GOOD, naming_task(guess))) == ""


def test_a_guess_that_is_wrong_in_a_task_with_the_same_prompt_is_no_leak(tmp_path, two_seeds_decide):
    right, wrong = naming_task("{{ truth.zones | min }}"), naming_task("{{ truth.zones | max }}")
    assert problems(write_pack(tmp_path, GOOD, right, other=wrong), "request-count") == ""
