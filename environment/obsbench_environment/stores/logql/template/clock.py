"""Go's `time.Time`, with layouts that are spelled as the date 2006-01-02 15:04:05."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from obsbench_environment.stores.logql.template.values import Duration, Function, Int64
from obsbench_environment.stores.parsing import HOUR, MILLISECOND, SECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
_ELEMENT = re.compile(
    r"(January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|2006|002|0[1-6]|_2(?!006)|15|[1-5]|PM|pm"
    r"|[-Z]07(?::00:00|0000|:00|00)?|[.,](?:0+|9+)(?![0-9]))"
)
# Each numeric element: the part of a time that it shows, and the least and most digits that it has.
_NUMBERS = {
    "2006": ("year", 4, 4),
    "06": ("short_year", 2, 2),
    "01": ("month", 2, 2),
    "1": ("month", 1, 2),
    "02": ("day", 2, 2),
    "2": ("day", 1, 2),
    "_2": ("day", 1, 2),
    "002": ("year_day", 3, 3),
    "15": ("hour", 2, 2),
    "03": ("clock_hour", 2, 2),
    "3": ("clock_hour", 1, 2),
    "04": ("minute", 2, 2),
    "4": ("minute", 1, 2),
    "05": ("second", 2, 2),
    "5": ("second", 1, 2),
}


@dataclass(frozen=True, slots=True)
class Time:
    ns: int
    zone: tzinfo = field(default=UTC, compare=False)

    @property
    def moment(self) -> datetime:
        return (_EPOCH + timedelta(seconds=self.ns // SECOND)).astimezone(self.zone)

    def __post_init__(self) -> None:
        if not -62135596800 * SECOND <= self.ns < 253402214400 * SECOND:
            raise ValueError("time out of range")

    def __str__(self) -> str:
        return self.format("2006-01-02 15:04:05.999999999 -0700 MST")

    def format(self, layout: str) -> str:
        moment = self.moment
        return _ELEMENT.sub(lambda match: _element(match[0], moment, self.ns % SECOND), layout)


ZERO = Time(-62135596800 * SECOND)


def _element(element: str, moment: datetime, nanoseconds: int) -> str:
    if element in _NUMBERS:
        part, digits, _ = _NUMBERS[element]
        derived = {
            "short_year": moment.year % 100,
            "clock_hour": moment.hour % 12 or 12,
            "year_day": moment.timetuple().tm_yday,
        }
        return (
            str(derived[part] if part in derived else getattr(moment, part))
            .zfill(digits)
            .rjust(2 * (element == "_2"))
        )
    if element[0] in ".,":
        text = element[0] + f"{nanoseconds:09}"[: len(element) - 1]
        return text.rstrip("0").rstrip(".,") if element[1] == "9" else text
    if element[0] in "-Z":
        offset = moment.strftime("%z")
        if element[0] == "Z" and not moment.utcoffset():
            return "Z"
        parts = [offset[:3], offset[3:5], "00"][: element.count("00") + 1]
        return (":" if ":" in element else "").join(parts)
    if element == "MST":
        name = moment.tzname() or ""
        return moment.strftime("%z") if name.startswith(("UTC+", "UTC-")) else name
    if element in ("PM", "pm"):
        return element if moment.hour >= 12 else {"PM": "AM", "pm": "am"}[element]
    name = _MONTHS[moment.month - 1] if element[0] == "J" else _DAYS[moment.weekday()]
    return name[:3] if len(element) == 3 else name


def zone_named(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return UTC


def parse_time(layout: str, text: str, zone: tzinfo = UTC) -> Time:
    """Text that does not fit gives the zero time, as in Loki."""
    parts: dict[str, str] = {}
    position = 0
    pieces = _ELEMENT.split(layout)
    for place, piece in enumerate(pieces):
        if place % 2:
            part, regex = _reader(piece, "".join(pieces[place + 1 : place + 3]))
        else:
            part, regex = "", " +".join(map(re.escape, re.split(" +", piece)))
        if not (match := re.compile(regex).match(text, position)):
            return ZERO
        parts[part], position = match[0], match.end()
        if part == "second" and match.lastindex:
            parts["second"], parts["fraction"] = match[0][: -len(match[1])], match[1]
    try:
        return _assembled(parts, zone) if position == len(text) else ZERO
    except (ValueError, OverflowError):
        return ZERO


def _reader(element: str, following: str) -> tuple[str, str]:
    if element in _NUMBERS:
        part, least, most = _NUMBERS[element]
        regex = f"{' ?' * (element == '_2')}[0-9]{{{1 if part == 'hour' else least},{most}}}"
        # Seconds may have a fraction that the layout does not mention.
        loose = part == "second" and not re.match(r"[.,][09]", following)
        return part, regex + r"([.,][0-9]+)?" * loose
    if element[0] in ".,":
        return "fraction", r"(?:[.,][0-9]+)?" if element[1] == "9" else f"[.,][0-9]{{{len(element) - 1}}}"
    if element[0] in "-Z":
        return "offset", "Z|" * (element[0] == "Z") + "[+-]" + re.sub("[0-9]", "[0-9]", element[1:])
    if element in ("MST", "PM", "pm"):
        return {"MST": ("", "[A-Z]{3,5}"), "PM": ("half", "[AP]M"), "pm": ("half", "[ap]m")}[element]
    names = [name[:3] if len(element) == 3 else name for name in (_MONTHS if element[0] == "J" else _DAYS)]
    return "month_name" if element[0] == "J" else "", f"(?i:{'|'.join(names)})"


def _assembled(parts: dict[str, str], zone: tzinfo) -> Time:
    def number(part: str, default: int = 0) -> int:
        return int(parts.get(part, default))

    year = number("year", 1)
    if "short_year" in parts:
        year = (number("short_year") - 69) % 100 + 1969
    month = number("month", 1)
    if "month_name" in parts:
        month = [name[:3] for name in _MONTHS].index(parts["month_name"][:3].title()) + 1
    hour = number("hour", number("clock_hour"))
    if "half" in parts:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    if offset := parts.get("offset", "").replace(":", ""):
        size = timedelta(hours=int(offset[1:3] or 0), minutes=int(offset[3:5] or 0))
        zone = timezone(-size if offset[0] == "-" else size)
    moment = datetime(year, month, number("day", 1), hour, number("minute"), number("second"), tzinfo=zone)
    moment += timedelta(days=number("year_day", 1) - 1)
    fraction = int(parts.get("fraction", "")[1:10].ljust(9, "0"))
    moment.astimezone(UTC)  # Refuses a time that could not be shown.
    return Time((moment - _EPOCH) // timedelta(seconds=1) * SECOND + fraction, zone)


def _truncated(time: Time, unit: int) -> Time:
    return Time(time.ns - (time.ns - ZERO.ns) % unit, time.zone) if unit > 0 else time


_TIME_METHODS = {
    "Unix": Function("", lambda time: Int64(time.ns // SECOND)),
    "UnixMilli": Function("", lambda time: Int64(time.ns // MILLISECOND)),
    "UnixMicro": Function("", lambda time: Int64(time.ns // 1000)),
    "UnixNano": Function("", lambda time: Int64(time.ns)),
    "Format": Function("s", Time.format),
    "String": Function("", str),
    "UTC": Function("", lambda time: Time(time.ns)),
    "Local": Function("", lambda time: Time(time.ns)),
    "Year": Function("", lambda time: time.moment.year),
    "Month": Function("", lambda time: time.format("January")),
    "Day": Function("", lambda time: time.moment.day),
    "YearDay": Function("", lambda time: int(time.format("002"))),
    "Weekday": Function("", lambda time: time.format("Monday")),
    "Hour": Function("", lambda time: time.moment.hour),
    "Minute": Function("", lambda time: time.moment.minute),
    "Second": Function("", lambda time: time.moment.second),
    "Nanosecond": Function("", lambda time: time.ns % SECOND),
    "IsZero": Function("", lambda time: time == ZERO),
    "Before": Function("t", lambda time, other: time.ns < other.ns),
    "After": Function("t", lambda time, other: time.ns > other.ns),
    "Equal": Function("t", lambda time, other: time == other),
    "Add": Function("d", lambda time, duration: Time(time.ns + duration, time.zone)),
    "Sub": Function("t", lambda time, other: Duration(min(max(time.ns - other.ns, -(2**63)), 2**63 - 1))),
    "Truncate": Function("d", _truncated),
    "Round": Function("d", lambda time, unit: _truncated(Time(time.ns + max(unit, 0) // 2, time.zone), unit)),
}
_DURATION_METHODS = {
    "String": Function("", str),
    "Hours": Function("", lambda duration: duration / HOUR),
    "Minutes": Function("", lambda duration: duration / (60 * SECOND)),
    "Seconds": Function("", lambda duration: duration / SECOND),
    "Milliseconds": Function("", lambda duration: Int64(duration / MILLISECOND)),
    "Nanoseconds": Function("", Int64),
}
METHODS: dict[type, dict[str, Function]] = {Time: _TIME_METHODS, Duration: _DURATION_METHODS}
