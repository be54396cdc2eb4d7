"""A task file cannot run code, read files or the environment, or take the machine's time or memory."""

import os
import select
import signal
import subprocess
import sys

import pytest

from obsbench_language import confinement, jq_programs
from obsbench_language.errors import TaskError
from obsbench_language.filling import names_in, render
from obsbench_tasks.solving import budget
from tests.tasks.packs import GOOD, problems, write_pack

SECRET = "only-the-host-knows"
SERVICE = "{{ truth.entry_service }}"
ENDLESS = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"


@pytest.fixture
def secret(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", SECRET)
    monkeypatch.chdir(tmp_path)
    for name, text in (("secret.json", f'"{SECRET}"'), ("secret.jq", f'def s: "{SECRET}";'), ("secret.yaml", f"{SECRET}: 1")):  # fmt: skip
        (tmp_path / name).write_text(text)
    (tmp_path / "pack").mkdir()
    confinement._helper.stop()  # so that the next one starts in this folder and environment
    return tmp_path


@pytest.fixture
def impatient(monkeypatch):
    jq("1"), render("{{ 1 }}", {})  # imports are not what is to run out of time
    monkeypatch.setattr(confinement, "CPU_SECONDS", 0.25)


def jq(program):
    return jq_programs.run(jq_programs.with_variables(program, ()), {})


def test_jq_reads_no_file_and_no_environment(secret):
    assert jq("$ENV") == {} and jq("def f: $ENV.SECRET; f") is None and jq("1) | ($ENV") == {}
    for program in (
        "env.SECRET", "input", "[inputs]", "$__prog_args", "$ARGS", "input_filename", "get_search_list", "now",
        '"secret" | modulemeta', 'import "secret" as $s {search: "."}; $s', 'include "secret" {search: "."}; s',
        '.); include "secret" {search: "."}; (s',
    ):  # fmt: skip
        with pytest.raises(TaskError, match=r"not available|not defined|syntax error"):
            jq(program)


def test_templates_reach_no_file_no_environment_and_no_python(secret):
    for template in (
        "{{ names.__class__.__mro__ }}", "{{ range.__globals__ }}", "{{ cycler.__init__.__globals__.os.environ }}",
        "{{ names | attr('__class__') | attr('__base__') }}", "{{ '{0.__class__.__base__}'.format(names).x }}",
        "{{ self._TemplateReference__context.environment }}", "{{ names.update(a=1) }}", "{{ lipsum() }}",
        "{% include 'secret.json' %}", "{% import 'secret.json' as s %}", "{% extends 'secret.json' %}",
        f"{{{{ 0 | clock('{secret}/secret.json') }}}}", "{{ 0 | clock('../../../etc/passwd') }}",
    ):  # fmt: skip
        with pytest.raises(TaskError) as refusal:
            render(template, {"names": {}})
        assert SECRET not in str(refusal.value)


@pytest.mark.parametrize(
    ("run", "text", "limit"),
    [
        (jq, "last(repeat(1))", "ran for over"),
        (jq, "def f: 1 + f; f", "ran for over|memory"),
        (jq, ".[2e8] = 1", "memory"),
        (jq, '"x" * 9e6', "over 8 MiB"),
        (names_in, "{{ 9 ** (9 ** 9) }} ", "ran for over"),
        (lambda text: render(text, {}), ENDLESS, "ran for over"),
        (lambda text: render(text, {}), "{{ 'x'.center(10 ** 10) }}", "memory"),
        (lambda text: render(text, {}), "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "depth limit"),
    ],
)
def test_an_endless_or_huge_program_is_stopped_and_the_next_one_runs(impatient, run, text, limit):
    with pytest.raises(TaskError, match=limit):
        run(text)
    assert jq(f"{len(text)} + 1") == len(text) + 1


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        (SERVICE, ENDLESS, 6),
        ('="{{ service }}', "=" + ENDLESS, 11),
        ("pick: .[0].value", "pick: last(repeat(1))", 13),
        ("| round", "| last(repeat(1))", 21),
    ],
)
def test_an_endless_program_in_a_task_is_reported_with_its_line(tmp_path, impatient, old, new, line):
    printed = problems(write_pack(tmp_path, old, new))
    assert f"yaml:{line}: " in printed and "ran for over" in printed


def test_a_script_makes_only_so_many_requests(tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "MOST_REQUESTS", 5)
    flood = "    steps:\n      - {get: /api/health, each: '[range(1000)]'}\n"
    assert "may make 5 requests" in problems(write_pack(tmp_path, "    steps:\n", flood))


def bomb(line):
    return [line(level) for level in range(12)]


@pytest.mark.parametrize(
    ("addition", "others", "refusal"),
    [
        ("x: !!python/object/apply:os.system ['touch ran']", {}, "tags are not read"),
        ("x: !include ../../secret.yaml", {}, "tags are not read"),
        ("x: !!binary aGk=", {}, "tags are not read"),
        ("x: " + "[" * 200_000, {}, "nest"),
        ("x: " + "- " * 200_000, {}, "not allowed"),
        ("x:\n  " + "- " * 200_000, {}, "nest"),
        ("x: &x [*x]", {}, "nested over"),
        ("a0: &a0 x\n" + "\n".join(bomb(lambda n: f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]")), {}, "aliases expand"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 100}]", {}, "aliases expand"),
        ("x: " + "x" * 2**20, {}, "over 1048576 bytes"),
        ("include: ../../secret", {}, "names no file"),
        ("include: _p0", dict(bomb(lambda n: (f"_p{n}", f"include: [{f'_p{n + 1}, ' * 9}]"))) | {"_p12": "{}"}, "past 400 files"),
        ("  m: {then: [{use: ../../secret}]}", {}, "names no file"),
        ("  m: {then: [{use: use_0}]}", dict(bomb(lambda n: (f"use_{n}", f"- use: use_{n + 1}\n" * 9))) | {"use_12": "[]"}, "past 400 files"),
        ("  m: {then: [{get: '0/elsewhere'}]}", {}, "starting with `/`"),
        ("".join(f"  m{n}: {{like: m{n + 1}}}\n" for n in range(2000)), {}, "over 100 entries"),
    ],
    ids=lambda value: str(value)[:20],
)  # fmt: skip
def test_yaml_includes_and_routines_are_only_data(tmp_path, monkeypatch, addition, others, refusal):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret.yaml").write_text(f"{SECRET}: 1")
    (tmp_path / "pack").mkdir()
    printed = problems(write_pack(tmp_path / "pack", GOOD, GOOD + addition, **others))
    assert refusal in printed and SECRET not in printed and not (tmp_path / "ran").exists()


def test_a_link_out_of_the_pack_and_a_pipe_are_not_read(secret):
    pack = write_pack(secret / "pack", GOOD, GOOD + "include: _part")
    part = pack / "metrics" / "_part.yaml"
    part.symlink_to(secret / "secret.yaml")
    assert "links to a file outside" in problems(pack)
    part.unlink()
    os.mkfifo(part)
    assert "not a regular file" in problems(pack)


def test_the_helper_process_ends_with_its_parent():
    script = "import os; from obsbench_language.confinement import confined; print(confined(os.getpid), flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        helper = os.pidfd_open(int(parent.stdout.readline()))
        parent.send_signal(signal.SIGKILL)
    assert select.select([helper], [], [], 30)[0]
    os.close(helper)
