"""Data frames in Grafana's JSON form, and the numbers and series that expressions see in them."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obsbench_environment.grafana.bodies import Json, as_list, as_object
from obsbench_environment.wire import HttpError

type LabelSet = frozenset[tuple[str, str]]
type Floats = NDArray[np.float64]

MAX_POINTS_IN_ALL = 5_000_000
NO_LABELS: LabelSet = frozenset()
_GO_TYPES = {"time": "time.Time", "number": "float64", "string": "string", "other": "json.RawMessage"}
_ENTITIES = {"NaN": math.nan, "Inf": math.inf, "NegInf": -math.inf}


class Number(NamedTuple):
    labels: LabelSet
    value: float | None


class Series(NamedTuple):
    labels: LabelSet
    times_ms: NDArray[np.int64]
    values: Floats


# A query or an expression gives a list of these, which is empty for no data.
type Item = Number | Series


def within_limit(items: Iterable[Item], spent: int = 0) -> list[Item]:
    """Stops as soon as the items and the `spent` points are more than one request may hold."""
    kept = []
    for item in items:
        spent += _points(item)
        check_points(spent)
        kept.append(item)
    return kept


def _points(item: Item) -> int:
    return len(item.values) if isinstance(item, Series) else 1


def count_points(items: Iterable[Item]) -> int:
    return sum(map(_points, items))


def check_points(count: int) -> None:
    if count > MAX_POINTS_IN_ALL:
        raise HttpError(400, f"the results hold more than {MAX_POINTS_IN_ALL} points: narrow the queries")


class Column(NamedTuple):
    name: str
    type: str
    values: Any
    labels: LabelSet | None = None
    config: Json | None = None


def label_text(labels: LabelSet | Mapping[str, str], separator: str = ", ") -> str:
    return "{" + separator.join(f'{name}="{value}"' for name, value in sorted(dict(labels).items())) + "}"


def frame(ref_id: str, columns: Sequence[Column], meta: Json, name: str = "") -> Json:
    fields = []
    for column in columns:
        field: Json = {
            "name": column.name,
            "type": column.type,
            "typeInfo": {"frame": _GO_TYPES[column.type]},
        }
        if column.labels is not None:
            field["labels"] = dict(sorted(column.labels))
        if column.config:
            field["config"] = column.config
        fields.append(field)
    data: Json = {"values": [column.values for column in columns]}
    if any(entities := [_entities(column.values) for column in columns]):
        data["entities"] = entities
    schema = {**({"name": name} if name else {}), "refId": ref_id, "meta": meta, "fields": fields}
    return {"schema": schema, "data": data}


def _entities(values: object) -> Json | None:
    """JSON has no NaN or infinity, so they are sent as null with their rows listed."""
    if not isinstance(values, np.ndarray) or np.isfinite(values).all():
        return None
    masks = {"NaN": np.isnan(values), "Inf": values == math.inf, "NegInf": values == -math.inf}
    return {name: np.flatnonzero(mask).tolist() for name, mask in masks.items() if mask.any()}


def frame_type(kind: str) -> Json:
    return {"type": kind, "typeVersion": [0, 1]}


def item_frames(ref_id: str, items: Sequence[Item]) -> list[Json]:
    """An expression's result."""
    frames = []
    for item in items:
        if isinstance(item, Series):
            columns = [
                Column("Time", "time", item.times_ms),
                Column(ref_id, "number", item.values, item.labels),
            ]
            frames.append(frame(ref_id, columns, frame_type("timeseries-multi")))
        else:
            values = [None] if item.value is None else np.array([item.value], np.float64)
            column = Column(ref_id, "number", values, item.labels)
            frames.append(frame(ref_id, [column], frame_type("numeric-multi")))
    return frames or [frame(ref_id, [], {}, "no data")]


def columns_of(data_frame: Json) -> Iterator[Column]:
    """Number columns come as arrays, with NaN for null."""
    data = as_object(data_frame.get("data"))
    entities = dict(enumerate(as_list(data.get("entities"))))
    fields = as_list(as_object(data_frame.get("schema")).get("fields"))
    for index, (field, values) in enumerate(zip(fields, as_list(data.get("values")), strict=False)):
        if field.get("type") == "number":
            values = np.array(values, np.float64)
            for entity, rows in as_object(entities.get(index)).items():
                values[rows] = _ENTITIES.get(entity, math.nan)
        labels = frozenset(as_object(field.get("labels")).items())
        yield Column(field.get("name", ""), field.get("type", "other"), values, labels, field.get("config"))


def to_items(ref_id: str, frames: Sequence[Json]) -> list[Item]:
    """A datasource's frames as the input of expressions."""
    items: list[Item] = []
    for data_frame in frames:
        columns = list(columns_of(data_frame))
        if not columns or not len(columns[0].values):
            continue
        if [column.type for column in columns] != ["time", "number"]:
            reason = "input data must be a wide series but got type long"
            raise HttpError(400, f"[sse.readDataError] [{ref_id}] got error: {reason}")
        times, (_, _, values, labels, _) = columns[0].values, columns[1]
        if data_frame["schema"]["meta"].get("type") == "numeric-multi":
            items.append(Number(labels or NO_LABELS, float(values[0])))
        else:
            items.append(Series(labels or NO_LABELS, np.asarray(times, np.int64), values))
    return items
