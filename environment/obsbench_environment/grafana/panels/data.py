"""Data frames as the browser holds them, and the names that it shows for their fields."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from obsbench_environment.grafana.bodies import Json, as_object, as_text
from obsbench_environment.grafana.query.frames import columns_of, label_text
from obsbench_environment.wire import HttpError

MAX_CELLS = 2_000_000
MAX_FIELDS = 5_000


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    """A column. A missing value is None, and a time is in epoch milliseconds."""

    name: str
    type: str
    values: Sequence[Any]
    labels: Mapping[str, str] = field(default_factory=dict)
    config: Json = field(default_factory=dict)

    def configured(self, **settings: object) -> "Field":
        return replace(self, config=self.config | settings)


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    fields: Sequence[Field]
    ref_id: str = ""
    name: str = ""
    # Time series in long form, which a graph splits by their text columns.
    is_long: bool = False

    @classmethod
    def read(cls, sent: Json) -> "Frame":
        fields = [
            Field(
                one.name,
                one.type,
                one.values.tolist() if isinstance(one.values, np.ndarray) else one.values,
                dict(sorted(one.labels or ())),
                as_object(one.config),
            )
            for one in columns_of(sent)
        ]
        schema = as_object(sent.get("schema"))
        return cls(fields, as_text(schema.get("refId")), as_text(schema.get("name")))

    @property
    def length(self) -> int:
        return len(self.fields[0].values) if self.fields else 0

    def of_type(self, kind: str) -> list[Field]:
        return [one for one in self.fields if one.type == kind]

    def first(self, kind: str) -> Field | None:
        return next((one for one in self.fields if one.type == kind), None)

    def named(self, name: str) -> Field | None:
        return next((one for one in self.fields if one.name == name), None)

    def having(self, fields: Iterable[Field]) -> "Frame":
        return replace(self, fields=list(fields))

    def take(self, rows: Sequence[int]) -> "Frame":
        return self.having(replace(one, values=[one.values[row] for row in rows]) for one in self.fields)

    def sorted_by(self, key: Field, descending: bool = False) -> "Frame":
        order = sorted(range(self.length), key=lambda row: sort_key(key.values[row]), reverse=descending)
        return self.take(order)

    def groups(self, keys: Sequence[Field]) -> dict[tuple[str, ...], list[int]]:
        """The rows that have each combination of values."""
        found: dict[tuple[str, ...], list[int]] = {}
        for row in range(self.length):
            found.setdefault(tuple(text_of(key.values[row]) for key in keys), []).append(row)
        return found


class Frames(Sequence[Frame]):
    """All of a panel's frames, since a field's name depends on the others."""

    def __init__(self, frames: Iterable[Frame]) -> None:
        self._frames = list(frames)

    def __getitem__(self, index: Any) -> Any:
        return self._frames[index]

    def __iter__(self) -> Iterator[Frame]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    @cached_property
    def _only_label(self) -> str | None:
        names = {name for frame in self for one in frame.fields for name in one.labels}
        return names.pop() if len(names) == 1 else None

    @cached_property
    def _names_differ(self) -> bool:
        return len({frame.name for frame in self}) > 1

    def name_of(self, one: Field, frame: Frame) -> str:
        if given := as_text(one.config.get("displayName")) or as_text(one.config.get("displayNameFromDS")):
            return given
        if one.type == "time" and not one.labels:
            return one.name
        labels = label_text(one.labels) if one.labels else ""
        labels = one.labels.get(self._only_label, "") if self._only_label else labels
        own = "" if one.name == "Value" else one.name
        frame_name = frame.name if self._names_differ or not (own or labels) else ""
        name = " ".join(filter(None, (frame_name, own, labels))) or "Value"
        namesakes = [other for other in frame.fields if other.name == name] if name == one.name else []
        return f"{name} {namesakes.index(one) + 1}" if len(namesakes) > 1 and one in namesakes else name

    def find(self, name: object, frame: Frame) -> Field | None:
        """By the name that is shown, or else by its own."""
        shown = (one for one in frame.fields if self.name_of(one, frame) == name)
        return next(shown, None) or frame.named(as_text(name))


def check_size(fields: int, cells: int) -> None:
    if fields > MAX_FIELDS or cells > MAX_CELLS:
        raise HttpError(400, f"the panel's data has more than {MAX_FIELDS} fields or {MAX_CELLS} cells")


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not math.isnan(value)


def number_of(value: object) -> float:
    """NaN for what does not read as one."""
    try:
        return float(value) if isinstance(value, int | float | str) else math.nan
    except ValueError:
        return math.nan


def text_of(value: object) -> str:
    """As JavaScript writes it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def sort_key(value: Any) -> tuple[int, float, str]:
    if isinstance(value, str):
        return 2, 0, value.casefold()
    return (1, value, "") if is_number(value) else (0, 0, "")


def type_of(values: Iterable[object]) -> str:
    first = next((value for value in values if value is not None), 0)
    return {bool: "boolean", int: "number", float: "number", str: "string"}.get(type(first), "other")
