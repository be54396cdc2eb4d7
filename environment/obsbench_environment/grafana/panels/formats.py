"""What the Prometheus and Loki plugins do to their results in the browser."""

from collections.abc import Sequence
from dataclasses import replace

from obsbench_environment.grafana.panels.data import Field, Frame, Frames, check_size, number_of
from obsbench_environment.grafana.panels.results import TargetResult


def _table(ref_id: str, frames: Sequence[Frame], value_name: str) -> list[Frame]:
    """A row for each point, and a column for each label."""
    series = [frame.fields for frame in frames if len(frame.fields) == 2]
    if not series:
        return []
    names = dict.fromkeys(name for _, value in series for name in value.labels)
    times = Field("Time", "time", [time for times, _ in series for time in times.values])
    check_size(len(names), len(names) * len(times.values))
    labels = [
        Field(name, "string", [value.labels.get(name, "") for _, value in series for _ in value.values])
        for name in names
    ]
    values = Field(value_name, "number", [number for _, value in series for number in value.values])
    return [Frame([times, *labels, values], ref_id).sorted_by(times)]


def _heatmap(frames: Sequence[Frame]) -> list[Frame]:
    """Each bucket without the one below it."""
    groups: dict[object, list[Frame]] = {}
    for frame in (frame for frame in frames if len(frame.fields) == 2):
        others = tuple(item for item in frame.fields[1].labels.items() if item[0] != "le")
        groups.setdefault(others, []).append(frame)
    buckets = []
    for group in groups.values():
        below: dict[int, float] = {}
        for frame in sorted(group, key=lambda frame: number_of(frame.fields[1].labels.get("le"))):
            times, counts = frame.fields
            totals = dict(zip(times.values, counts.values, strict=True))
            own = replace(counts, values=[total - below.get(time, 0) for time, total in totals.items()])
            own = own.configured(displayNameFromDS=own.labels["le"]) if "le" in own.labels else own
            buckets.append(frame.having([times, own]))
            below = totals
    return buckets


def _without_metric_name(frame: Frame, frames: Frames) -> Frame:
    """An automatic legend has the metric's name among the labels, and so does not repeat it."""

    def named(one: Field) -> Field:
        if one.name != one.labels.get("__name__"):
            return one
        return one.configured(displayNameFromDS=frames.name_of(replace(one, name="Value"), frame))

    return frame.having(map(named, frame.fields))


def in_browser(found: Sequence[tuple[TargetResult, Sequence[Frame]]], loki_tables: bool) -> Frames:
    """Results that came by way of expressions pass through no plugin."""
    everything = Frames(frame for _, frames in found for frame in frames)
    through_plugins = not any(target.datasource_type == "__expr__" for target, _ in found)
    formats = [target.format for target, _ in found if target.datasource_type == "prometheus"]
    shown: list[Frame] = []
    for target, frames in found:
        kind, numbered = target.datasource_type, f"Value #{target.ref_id}"
        if through_plugins and kind == "prometheus" and target.format == "table":
            shown += _table(target.ref_id, frames, numbered if formats.count("table") > 1 else "Value")
        elif through_plugins and kind == "prometheus" and target.format == "heatmap":
            shown += _heatmap(frames)
        elif through_plugins and kind == "loki" and target.instant and loki_tables:
            shown += _table(target.ref_id, frames, numbered)
        else:
            shown += [_without_metric_name(frame, everything) for frame in frames if frame.fields]
    return Frames(shown)
