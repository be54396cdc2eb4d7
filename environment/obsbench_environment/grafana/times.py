"""Grafana's spellings of times (`now-1d/d`) and durations."""

import calendar
import re
from datetime import UTC, datetime, timedelta, tzinfo

from obsbench_environment.stores import parsing
from obsbench_environment.stores.parsing import MILLISECOND, SECOND
from obsbench_environment.wire import HttpError

# The year 2262, past which nanoseconds leave 64 bits.
MAX_MS = parsing.MAX_INT64 // MILLISECOND
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MS = timedelta(milliseconds=1)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_MONTHS = {"M": 1, "Q": 3, "y": 12}
_STEP = re.compile(r"([-+/])([0-9]{0,12})f?([smhdwMQy])")
_LONG_UNITS_MS = {"d": 86_400_000, "w": 604_800_000, "M": 2_629_800_000, "y": 31_557_600_000}


def rfc3339(seconds: int) -> str:
    return parsing.format_rfc3339(seconds * SECOND)


def prometheus_duration(seconds: float) -> str:
    return parsing.format_prometheus_duration(round(seconds * 1000) * MILLISECOND)


def go_duration(ms: int) -> str:
    return parsing.format_go_duration(ms * MILLISECOND)


def duration_seconds(text: str) -> float:
    """A rule's `for`, or a group's interval."""
    try:
        return parsing.parse_prometheus_duration(text) / SECOND
    except ValueError as error:
        raise HttpError(400, f"bad request data: {error}") from None


def interval_ms(text: str) -> int:
    """A minimum interval or a step: `30s`, `1m30s`, `1d`, bare seconds, or the old `>10s`."""
    text = text.strip().lstrip("<>")
    if match := re.fullmatch(r"([0-9]{1,9})([dwMy]?)", text):
        return min(int(match[1]) * _LONG_UNITS_MS.get(match[2], 1000), MAX_MS)
    try:
        ms = parsing.parse_go_duration(text) // MILLISECOND
    except ValueError as error:
        raise HttpError(400, f"invalid interval: {error}") from None
    if ms < 0:
        raise HttpError(400, f'invalid interval: "{text}" is negative')
    return ms


def resolve_ms(text: str, now_ms: int, round_up: bool = False, zone: tzinfo = UTC) -> int:
    """Epoch milliseconds, an ISO date, or `now` with steps. `/d` goes to the day's end when `round_up`."""
    try:
        if re.fullmatch(r"-?[0-9]{1,19}", text):
            ms = int(text)
        elif text.startswith("now"):
            ms = shift_ms(now_ms, text[3:], round_up, zone)
        else:
            date, _, steps = text.partition("||")
            moment = datetime.fromisoformat(date)
            ms = (moment.replace(tzinfo=moment.tzinfo or zone) - _EPOCH) // _MS
            ms = shift_ms(ms, steps, round_up, zone)
    except ValueError:
        raise HttpError(400, f'invalid time "{text}"') from None
    if abs(ms) > MAX_MS:
        raise HttpError(400, f'the time "{text}" is out of range')
    return ms


def shift_ms(ms: int, steps: str, round_up: bool = False, zone: tzinfo = UTC) -> int:
    """Applies steps such as `-1d/d`."""
    steps = "".join(steps.split())
    if _STEP.sub("", steps):
        raise HttpError(400, f'invalid relative time "{steps}"')
    try:
        moment = (_EPOCH + ms * _MS).astimezone(zone)
        for sign, count, unit in _STEP.findall(steps):
            if sign == "/":
                moment = _start_of(moment, unit)
                moment = _add(moment, 1, unit) - _MS if round_up else moment
            else:
                moment = _add(moment, int(sign + (count or "1")), unit)
        return (moment - _EPOCH) // _MS
    except (OverflowError, ValueError):
        raise HttpError(400, f'the relative time "{steps}" is out of range') from None


def _add(moment: datetime, count: int, unit: str) -> datetime:
    if unit in _MONTHS:
        year, month = divmod(moment.year * 12 + moment.month - 1 + count * _MONTHS[unit], 12)
        day = min(moment.day, calendar.monthrange(year, month + 1)[1])
        return moment.replace(year=year, month=month + 1, day=day)
    length = timedelta(seconds=count * _SECONDS[unit])
    # Days follow the clock on the wall across a change to summer time, and hours do not.
    return moment + length if unit in "dw" else (moment.astimezone(UTC) + length).astimezone(moment.tzinfo)


def _start_of(moment: datetime, unit: str) -> datetime:
    midnight = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    if unit in _MONTHS:
        return midnight.replace(month=moment.month - (moment.month - 1) % _MONTHS[unit], day=1)
    if unit == "w":
        return midnight - timedelta(days=moment.isoweekday() % 7)
    return moment - (moment - midnight) % timedelta(seconds=_SECONDS[unit])
