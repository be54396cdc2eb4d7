"""Transformations that choose and order rows and frames."""

import math
from collections.abc import Iterable, Iterator

from obsbench_environment.grafana.bodies import Json, as_list, as_object
from obsbench_environment.grafana.panels.data import Frame, Frames, number_of
from obsbench_environment.grafana.panels.matchers import text_matcher, value_matcher

DEFAULT_LIMIT = 10


def filter_by_ref_id(frames: Frames, options: Json) -> Iterable[Frame]:
    included, excluded = text_matcher(options.get("include")), text_matcher(options.get("exclude"))
    kept = (frame for frame in frames if not options.get("include") or included(frame.ref_id))
    return (frame for frame in kept if not excluded(frame.ref_id))


def filter_by_value(frames: Frames, options: Json) -> Iterator[Frame]:
    """A condition on a field that a frame lacks does not apply to that frame."""
    combine, keeps = all if options.get("match") == "all" else any, options.get("type") != "exclude"
    for frame in frames:
        tests = [
            (found.values, value_matcher(as_object(one.get("config"))))
            for one in map(as_object, as_list(options.get("filters")))
            if (found := frames.find(one.get("fieldName"), frame))
        ]
        rows = range(frame.length)
        kept = [row for row in rows if combine(test(values[row]) for values, test in tests) == keeps]
        yield frame.take(kept) if tests else frame


def sort_by(frames: Frames, options: Json) -> Iterator[Frame]:
    """Grafana reads only the first key."""
    first = as_object(next(iter(as_list(options.get("sort"))), None))
    for frame in frames:
        key = frames.find(first.get("field"), frame)
        yield frame.sorted_by(key, bool(first.get("desc"))) if key else frame


def limit_of(options: Json) -> int:
    count = number_of(options.get("limitField"))
    return int(count) if math.isfinite(count) else DEFAULT_LIMIT


def limit(frames: Frames, options: Json) -> Iterable[Frame]:
    """A negative limit keeps the last rows."""
    count = limit_of(options)
    return (
        frame.take(range(frame.length)[slice(count) if count >= 0 else slice(count, None)])
        for frame in frames
    )
