"""Which datasource a panel, a target or a variable means."""

from collections.abc import Mapping

from obsbench_environment.grafana.bodies import as_object, as_text
from obsbench_environment.grafana.interpolation import Binding, interpolate, references
from obsbench_environment.grafana.query.model import EXPRESSION_UIDS, Record, Sources
from obsbench_environment.wire import HttpError

MIXED = "-- Mixed --"
REUSED = "-- Dashboard --"


def named(reference: object) -> str:
    """The uid, or the name that older dashboards give."""
    return as_text(reference) or as_text(as_object(reference).get("uid"))


def is_expression(reference: object) -> bool:
    return (
        named(reference) in (*EXPRESSION_UIDS, "Expression") or as_object(reference).get("type") == "__expr__"
    )


def resolve(sources: Sources, reference: object, bindings: Mapping[str, Binding]) -> Record:
    name, kind = named(reference), as_text(as_object(reference).get("type"))
    firsts = {key: Binding("".join(bindings[key].values[:1])) for key in references(name) if key in bindings}
    name = interpolate(name, firsts)
    if name in ("grafana", "-- Grafana --"):
        raise HttpError(400, "the built-in Grafana data source has none of the system's telemetry")
    records = sorted(sources.records, key=lambda record: not record.get("isDefault"))
    if name in ("", "default"):
        found = [record for record in records if record["type"] == kind and not name] or records
    else:
        found = [record for key in ("uid", "name") for record in records if record[key] == name]
    if not found:
        raise HttpError(404, f"Datasource {name} was not found")
    return found[0]
