"""`tasks new`, and the JSON Schema."""

import json

import pytest
import yaml
from jsonschema import Draft202012Validator
from typer.testing import CliRunner

from obsbench.cli import app
from obsbench_language.yaml_files import YamlFile
from obsbench_tasks.catalog import BUILT_IN
from obsbench_tasks.schema import FILE_NAME, schema_text
from tests.tasks.packs import GOOD

SHIPPED = (BUILT_IN / FILE_NAME).read_text()
VALIDATOR = Draft202012Validator(json.loads(SHIPPED))


def tasks(*args):
    return CliRunner().invoke(app, ["tasks", *args])


@pytest.mark.parametrize("options", [[], ["--steps"]])
def test_a_new_task_is_proven_by_the_command_that_it_prints(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    printed = tasks("new", "Busy-Route", *options).stdout
    check = printed.splitlines()[-1].replace("1-20", "1").split()[2:]
    assert "Tasks proven: 1 of 1" in tasks(*check).stdout

    path = tmp_path / "my-tasks" / "metrics" / "busy-route.yaml"
    schema = path.parent / path.read_text().splitlines()[0].partition("$schema=")[2]
    Draft202012Validator(json.loads(schema.read_text())).validate(YamlFile(path).data)

    path.write_text("my work")
    assert "exists already" in str(tasks("new", "busy-route", "--category", "logs").exception)
    assert "cannot be used" in str(tasks("new", "../out").exception)
    assert [found.read_text() for found in tmp_path.rglob("*.yaml")] == ["my work"]


def test_the_shipped_schema_is_fresh():
    assert schema_text(as_installed=False) == SHIPPED, (
        "run `obsbench tasks schema --tasks-from tasks/obsbench_tasks/v2`"
    )


def test_every_built_in_file_fits_the_schema():
    for path in BUILT_IN.glob("*/*.yaml"):
        data = YamlFile(path).data
        if path.parent.name == "_routines":
            data = {"solutions": {"routine": {"steps": data}}}
        if "/_" in f"/{path.relative_to(BUILT_IN)}":
            data = {"include": [], **data}  # a part need not be whole
        assert [error.message for error in VALIDATOR.iter_errors(data)] == [], path


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("facts:", "facs:"),
        ("format: 1\n", ""),
        ("requests: count", "requests: cuont"),
        ("pick:", "pcik:"),
        ("- close:", "- clsoe:"),
        ("within: 1%", "withn: 1%"),
        ("within: 1%", "within: lots"),
        ("keep:", "kep:"),
        ("checks:", "outages: [{datasource: loki, mode: erors}]\nchecks:"),
    ],
)
def test_the_schema_finds_a_slip(old, new):
    assert VALIDATOR.is_valid(yaml.safe_load(GOOD))
    assert not VALIDATOR.is_valid(yaml.safe_load(GOOD.replace(old, new)))
