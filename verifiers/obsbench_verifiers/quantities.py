"""Reads numbers and times as people spell them. Each reader raises ValueError with the reason."""

import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime


def _units(table: Mapping[str, float]) -> dict[str, float]:
    return {name: factor for names, factor in table.items() for name in names.split()}


SECONDS = _units(
    {
        "ns nanosecond nanoseconds": 1e-9,
        "us µs μs microsecond microseconds": 1e-6,
        "ms msec millis millisecond milliseconds": 1e-3,
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": 86400,
        "w wk week weeks": 604800,
    }
)
BYTES = _units(
    {"b byte bytes": 1}
    | {f"{prefix}b": 1000**power for power, prefix in enumerate("kmgt", 1)}
    | {f"{prefix}i {prefix}ib": 1024**power for power, prefix in enumerate("kmgt", 1)}
    | {
        f"{prefix}byte{plural}": base**power
        for base, prefixes in ((1000, "kilo mega giga tera"), (1024, "kibi mebi gibi tebi"))
        for power, prefix in enumerate(prefixes.split(), 1)
        for plural in ("", "s")
    }
)
PERCENT = _units({"% percent pct pp percentage": 1})
TIMES = _units({"x × times": 1})  # noqa: RUF001
SCALES = _units(
    {"hundred hundreds": 1e2, "k thousand thousands": 1e3, "million millions": 1e6, "billion billions": 1e9}
)
RATES = _units({"rps qps ops": 1, "rpm": 1 / 60})

LONGEST = 200
HEDGE = re.compile(r"^(~|≈|about|around|roughly|approximately|approx\.?)\s*")
CURRENCY = re.compile(r"^(?:[$€£¥]|usd|eur|gbp)\s*|\s*[$€£¥]$")
# What an amount is of or for, as in "12% of the limit" or "20 ms per request". "Per minute" is a unit.
OF_WHAT = re.compile(
    rf"(?:(?: per |/)(?!(?:{'|'.join(SECONDS)})\b)| of )[a-z ]+$| (?:left|remaining|used|full|slower|longer)$"
)
AMOUNT = re.compile(r"([-+]?(?:\d[\d,._' ]*\d|\d|\.\d+)(?:e[-+]?\d+)?)\s*([^\d]*)", re.ASCII)
SCALED = re.compile(rf"({'|'.join(SCALES)})\b ?(.*)")
PER = re.compile(r"([a-z ]*?)(?:/|\bper )\s*([a-z]+)")
ZONE_NAME = re.compile(r"\s*\(?(?:UTC|GMT)(?:([-+])(\d\d?)(?::?(\d\d))?)?\)?$")
CLOCK_12H = re.compile(r"(?<![\d:])(0?[1-9]|1[0-2])(:\d\d(?::\d\d)?) ?([AP])\.?M\b\.?")
MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
MONTH_NUMBERS = {name[:length]: n for n, name in enumerate(MONTHS.split(), 1) for length in (3, 4, None)}
DATES = [
    re.compile(rf"(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? )?{date}(?:T|,? (?:AT )?|,)(?=\d\d?:)")
    for date in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<day>\d\d?)(?:ST|ND|RD|TH|\.)?[- ](?P<month>[A-Z]+)[.,]?[- ](?P<year>\d{4})",
        r"(?P<month>[A-Z]+)\.? (?P<day>\d\d?)(?:ST|ND|RD|TH)?,? (?P<year>\d{4})",
    )
]


def unit_in(name: str) -> str:
    """The word of a name that is a unit of time or size. `min` and single letters are too often not."""
    units = (word for word in name.split("_") if word in SECONDS | BYTES and len(word) > 1 and word != "min")
    return "" if "per" in name.split("_") else next(units, "")


def read_quantity(value: object, kind: str, unit: str = "") -> float:
    """A bare number is in the unit that the form states: `unit`, seconds, bytes, percent or per second."""
    if isinstance(value, str) and len(value) > LONGEST:
        raise ValueError("it is not a number")
    if unit and isinstance(value, str):
        measure, units = ("duration", SECONDS) if unit in SECONDS else ("bytes", BYTES)
        if any(word in units for word in re.findall(r"[^\W\d]+", value.lower())):
            return read_quantity(value, measure) / units[unit]
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise ValueError("it is not a number")
    text = HEDGE.sub("", " ".join(str(value).lower().replace("\N{MINUS SIGN}", "-").split()))
    text = CURRENCY.sub("", text) if kind == "number" else text
    text = text if kind == "rate" else OF_WHAT.sub("", text)
    parts = list(AMOUNT.finditer(text))
    if not parts or "".join(part[0] for part in parts) != text:
        raise ValueError("it is not a number")
    if kind == "count" and isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
        raise ValueError("the point could be a decimal point or a thousands separator")
    factors = [_factor(part[2].strip(" ,."), kind) for part in parts]
    descending = factors == sorted(set(factors), reverse=True) and all(part[2].strip() for part in parts)
    if len(parts) > 1 and not (kind == "duration" and descending):  # as in 1m30s
        raise ValueError("it holds more than one number")
    total = sum(_number(part[1]) * factor for part, factor in zip(parts, factors, strict=True))
    if not math.isfinite(total):
        raise ValueError("it is not a finite number")
    return total


def _factor(unit: str, kind: str) -> float:
    scale, rest = 1.0, unit
    if kind in ("count", "number", "rate") and (scaled := SCALED.fullmatch(unit)):
        scale, rest = SCALES[scaled[1]], scaled[2]
    units = {"duration": SECONDS, "bytes": BYTES, "percent": PERCENT, "rate": RATES}.get(kind, TIMES)
    if not rest or rest in units:
        return scale * units.get(rest, 1)
    if kind == "rate" and (per := PER.fullmatch(rest)) and per[2] in SECONDS:
        counted = per[1].partition(" ")[0]
        if counted not in (*SCALES, "m"):  # million, milli or minutes
            return scale * (BYTES | SECONDS).get(counted, 1) / SECONDS[per[2]]
    words = rest.split()
    is_noun = re.fullmatch(r"[a-z]{3,}( [a-z]+)*", rest) and "per" not in words
    if kind in ("count", "number") and is_noun and words[0] not in (*SECONDS, *BYTES, *PERCENT, *SCALES):
        return scale  # the thing counted, as in "12 restarts"
    raise ValueError(f"{unit!r} is not a unit of this value")


def _number(text: str) -> float:
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}([, _']\d{3})+(\.\d+)?", text):
        return float(re.sub(r"[, _']", "", text))
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}(([. ]\d{3})+,\d+|(\.\d{3}){2,})", text):
        return float(re.sub(r"[. ]", "", text).replace(",", "."))
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise ValueError("its separators can be read in more than one way") from None


def read_time(value: object) -> float:
    """Epoch seconds. The answer form says that a time without an offset is UTC."""
    text = str(value).strip().upper()
    if epoch := re.fullmatch(r"(\d{10}|\d{13}|\d{16}|\d{19})(\.\d+)?", text, re.ASCII):
        return float(text) / 10.0 ** (len(epoch[1]) - 10)
    text = _with_iso_date(CLOCK_12H.sub(_on_24_hours, " ".join(text.split())))
    if re.match(r"\d\d?[-/.]\d\d?[-/.]\d\d", text):
        raise ValueError("it needs a date whose day and month cannot be swapped, as in 2020-12-31 23:59")
    if not re.match(r"\d{4}([-/]\d\d[-/]\d\d[T ,]+\d\d?:|\d{4}T\d)\d\d", text):
        raise ValueError("it needs a date and a time, as in 2020-12-31T23:59:00Z")
    text = ZONE_NAME.sub(lambda zone: f"{zone[1]}{zone[2]:0>2}:{zone[3] or '00'}" if zone[1] else "", text)
    text = re.sub(r"[T ,]+(\d\d?):", lambda hour: f"T{hour[1]:0>2}:", text.replace("/", "-"), count=1)
    try:
        moment = datetime.fromisoformat(text.replace(" ", ""))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise ValueError("it is not one time; give a zone as an offset such as +02:00") from None


def _on_24_hours(clock: re.Match[str]) -> str:
    return f"{int(clock[1]) % 12 + 12 * (clock[3] == 'P')}{clock[2]}"


def _with_iso_date(text: str) -> str:
    for date in filter(None, (pattern.match(text) for pattern in DATES)):
        month = MONTH_NUMBERS.get(date["month"], date["month"])
        return f"{date['year']}-{month:0>2}-{date['day']:0>2}T{text[date.end() :]}"
    return text
