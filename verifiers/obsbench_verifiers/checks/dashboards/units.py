"""What a panel's unit makes of its numbers."""

import re
from typing import NamedTuple

from obsbench_environment.grafana.bodies import as_text


class Unit(NamedTuple):
    quantity: str
    size: float


PLAIN = Unit("plain", 1)
# A bare number can be read as these, since the title says what is counted.
_NEED_NO_UNIT = ("plain", "rate")

_SIZES: dict[str, dict[str, float]] = {
    "time": {
        "ns": 1e-9,
        "µs us": 1e-6,
        "ms dtdurationms clockms milliseconds": 1e-3,
        "s dtdurations clocks dthms dtdhms sec seconds": 1,
        "m min": 60,
        "h": 3600,
        "d": 86_400,
    },
    "share": {"percentunit": 1, "percent %": 0.01},
    "bytes": {
        "bits decbits": 1 / 8,
        "bytes decbytes B": 1,
        "kbytes KiB": 2**10,
        "mbytes MiB": 2**20,
        "gbytes GiB": 2**30,
        "deckbytes kB": 1e3,
        "decmbytes MB": 1e6,
        "decgbytes GB": 1e9,
    },
    "rate": {
        "reqps rps wps ops cps iops mps eps pps recps rowsps hertz": 1,
        "reqpm rpm wpm opm cpm mpm epm recpm rowspm": 1 / 60,
    },
    "EUR": {"currencyEUR € EUR": 1},
    "USD": {"currencyUSD $ USD": 1},
    "GBP": {"currencyGBP £ GBP": 1},
}
UNITS = {
    name: Unit(quantity, size)
    for quantity, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
}
# Grafana's units that turn a number into something else: a date, a word, or an amount of another kind.
_OTHER_QUANTITIES = re.compile(
    r"dateTime\w*|time:.*|bool\w*|hex(0x)?|currency[A-Z]+|(bin|[KMGTP]i?)?[Bb](ps|s|its)|(dec)?[tp]bytes"
    r"|celsius|fahrenheit|kelvin|humidity|dB|k?watth?|volt|amp|joule|degree|timeticks|length\w+|velocity\w+"
)


def read_unit(written: object) -> Unit:
    """Grafana prints a unit that it does not know after the number, as it does a `suffix:`."""
    text = re.sub(r"^(suffix|prefix|currency):", "", as_text(written)).strip()
    if per := re.search(r"/ ?(?:(s|sec|second)|m|min|minute)$", text):
        return Unit("rate", 1 if per[1] else 1 / 60)
    return UNITS.get(text) or (Unit(text, 1) if _OTHER_QUANTITIES.fullmatch(as_text(written)) else PLAIN)


def conversion(written: object, reference: str) -> float | None:
    """What turns the panel's numbers into the reference's unit. None if they read as something else."""
    shown, wanted = read_unit(written), read_unit(reference)
    if shown == PLAIN and wanted.quantity in _NEED_NO_UNIT:
        return 1
    return shown.size / wanted.size if shown.quantity == wanted.quantity else None
