"""Request parameters, with Loki's defaults and refusals."""

import re

from obsbench_environment.stores import parsing
from obsbench_environment.stores.logql import limits
from obsbench_environment.stores.logql.limits import BadQuery
from obsbench_environment.stores.logql.windows import Steps
from obsbench_environment.wire import Request

# The year 2116. Later times could overflow 64 bits once a range is added.
_LATEST = 2**62


class Params:
    def __init__(self, request: Request, now: int) -> None:
        self.request = request
        self._now = now

    def time(self, name: str, default: int | None = None) -> int:
        if not (text := self.request.param(name)):
            return self._now if default is None else default
        try:
            time = parsing.parse_loki_time(text)
            if abs(time) > _LATEST:
                raise ValueError(f'"{text}" is out of range')
        except ValueError as error:
            raise BadQuery(f"could not parse '{name}' parameter: {error}") from None
        return time

    def duration(self, name: str, default: int) -> int:
        try:
            return parsing.parse_api_duration(text) if (text := self.request.param(name)) else default
        except ValueError as error:
            raise BadQuery(f"could not parse '{name}' parameter: {error}") from None

    def bounds(self) -> tuple[int, int]:
        end = self.time("end")
        start = self.time("start", min(end, self._now) - self.duration("since", parsing.HOUR))
        if end < start:
            raise BadQuery("end timestamp must not be before or equal to start time")
        limits.check_length(end - start)
        return start, end

    def steps(self) -> Steps:
        start, end = self.bounds()
        step = self.duration("step", max((end - start) // (250 * parsing.SECOND), 1) * parsing.SECOND)
        step -= step % parsing.MILLISECOND
        if step <= 0:
            raise BadQuery(
                "zero or negative query resolution step widths are not accepted. Try a positive integer"
            )
        if (end - start) // step > limits.MAX_STEPS:
            raise BadQuery(
                f"exceeded maximum resolution of {limits.MAX_STEPS:,} points per time series. "
                "Try increasing the value of the step parameter"
            )
        return Steps(start, step, (end - start) // step + 1)

    def limit(self, default: int, name: str = "limit", zero_is_default: bool = False) -> int:
        text = self.request.param(name, str(default))
        if not re.fullmatch(r"[+-]?[0-9]{1,18}", text):
            raise BadQuery(f'strconv.Atoi: parsing "{text}": invalid syntax')
        if int(text) < (0 if zero_is_default else 1):
            raise BadQuery("limit must be a positive value")
        return int(text) or default

    def newest_first(self) -> bool:
        direction = self.request.param("direction", "backward")
        if direction.lower() not in ("forward", "backward"):
            raise BadQuery(f"invalid direction '{direction}'")
        return direction.lower() == "backward"
