"""The values behind the placeholders of log lines and exception messages."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from obsbench_environment.arrays import strings
from obsbench_environment.telemetry.text import hexadecimal

from ..chance import Column, Ints, scramble
from ..requests.attempts import Requests, number
from ..system import Operation
from ..timeline.period import DAY, Period
from .protocols import grpc_code
from .templates import Choice, Text, choose, digits, each, table_of

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MINUTES = tuple(f"{hour:02}:{minute:02}:" for hour in range(24) for minute in range(60))
_MILLIS = [f".{milli:03}" for milli in range(1000)]
_SECONDS = [f"{second:02}" for second in range(60)]
_ADDRESSES = [f"{net}.{host}" for host in range(2, 252) for net in ("192.0.2", "198.51.100", "203.0.113")]
_REPLY_BYTES = np.array([9200, 2900, 6400, 1100, 180, 420, 4100, 350])
_BORROWED = 1000
_CURRENCIES = ("EUR", "EUR", "EUR", "USD", "USD", "GBP")


class Clock:
    """Formats times through a table of the history's minutes."""

    def __init__(self, period: Period) -> None:
        self._first_minute = period.start % DAY // 60
        days = range((period.start % DAY + period.length) // DAY + 2)
        self._days = [datetime.fromtimestamp(period.start + day * DAY, UTC) for day in days]
        self._tables: dict[str, pa.Array] = {}

    def minute(self, style: str, millis: Ints) -> Choice:
        """The date in this style, then `HH:MM:`."""
        if style not in self._tables:
            # strftime's month names follow the locale.
            dates = [style.format(day=day, month=_MONTHS[day.month - 1]) for day in self._days]
            days = [
                pc.binary_join_element_wise(date, table_of(_MINUTES), strings([""])[0])
                for date in strings(dates)
            ]
            self._tables[style] = pa.concat_arrays(days)
        return Choice(self._tables[style], (millis // 60_000 + self._first_minute).astype(np.int32))


@dataclass(slots=True)
class Fields:
    """For some lines: their times in milliseconds since the start, and the requests they are about.

    `rows` are calls as their servers saw them, or None for lines about no request.
    """

    requests: Requests
    clock: Clock
    millis: Ints
    rows: Ints | None
    _texts: dict[str, Text] = field(default_factory=dict)
    _numbers: dict[str, Ints] = field(default_factory=dict)

    def __call__(self, name: str) -> Text:
        if name not in self._texts:
            self._texts[name] = getattr(self, "_" + name)()
        return self._texts[name]

    def _of(self, column: Column) -> Column:
        assert self.rows is not None
        return column.take(self.rows)

    def _roots(self) -> Column:
        # A line about no request borrows the details of an arbitrary one.
        if self.rows is None:
            return self.millis % min(_BORROWED, len(self.requests.roots.request))
        if "roots" not in self._numbers:
            self._numbers["roots"] = self._of(self.requests.calls.root).astype(np.int64)
        return self._numbers["roots"]

    def _by_op(self, text: Callable[[Operation], str]) -> Text:
        return choose(
            [text(op) for op in self.requests.load.system.operations.values()], self._of(self.requests.op)
        )

    def _number(self, what: str) -> Ints:
        if what not in self._numbers:
            self._numbers[what] = number(self.requests.roots, self._roots(), what, self.requests.load)
        return self._numbers[what]

    def _date_t(self) -> Text:
        return self.clock.minute("{day:%Y-%m-%d}T", self.millis)

    def _date_space(self) -> Text:
        return self.clock.minute("{day:%Y-%m-%d} ", self.millis)

    def _date_clf(self) -> Text:
        return self.clock.minute("{day:%d}/{month}/{day:%Y}:", self.millis)

    def _date_redis(self) -> Text:
        return self.clock.minute("{day:%d} {month} {day:%Y} ", self.millis)

    def _seconds(self) -> Text:
        return "$whole_seconds$fraction"

    def _fraction(self) -> Text:
        return choose(_MILLIS, _remainder(self.millis, 1000))

    def _whole_seconds(self) -> Text:
        return choose(_SECONDS, _remainder(self.millis // 1000, 60))

    def _epoch_ms(self) -> Text:
        return digits(self.millis + self.requests.load.period.start * 1000)

    def _n(self) -> Text:
        return digits(40 + scramble(self.millis, 7) % np.uint64(560))

    def _order(self) -> Text:
        return self.requests.load.system.vocabulary.transaction_prefix + "$order_number"

    def _order_number(self) -> Text:
        return digits(self._number("order"))

    def _user(self) -> Text:
        return "u$user_number"

    def _user_number(self) -> Text:
        return digits(self._number("user"))

    def _sku(self) -> Text:
        return self.requests.load.system.vocabulary.item_prefix + "$sku_number"

    def _sku_number(self) -> Text:
        return digits(self._number("sku"))

    def _amount(self) -> Text:
        return digits(self._number("amount"), 2)

    def _currency(self) -> Text:
        return choose(_CURRENCIES, self._number("user") % len(_CURRENCIES))

    def _ip(self) -> Text:
        return choose(_ADDRESSES, _remainder(self._number("user"), len(_ADDRESSES)))

    def _agent(self) -> Text:
        clients = self.requests.load.system.vocabulary.clients
        return choose(clients, _remainder(self._number("user") // 7, len(clients)))

    def _term(self) -> Text:
        searches = self.requests.load.system.vocabulary.searches
        return choose(searches, self._number("sku") % len(searches))

    def _tenant(self) -> Text:
        return choose(list(self.requests.load.system.tenants), self.requests.roots.tenant.take(self._roots()))

    def _request_id(self) -> Text:
        return each(hexadecimal(scramble(self.requests.roots.request.take(self._roots()), 4), 12))

    def _refund_id(self) -> Text:
        return each(hexadecimal(scramble(self._number("order"), 5), 10))

    def _trace_id(self) -> Text:
        return each(hexadecimal(self.requests.trace_ids(self._roots()), 32))

    def _partition(self) -> Text:
        return digits(self.requests.roots.partition.take(self._roots()))

    def _offset(self) -> Text:
        return digits(self.requests.roots.offset.take(self._roots()))

    def _method(self) -> Text:
        return self._by_op(lambda op: op.method)

    def _route(self) -> Text:
        return self._by_op(lambda op: op.route)

    def _statement(self) -> Text:
        return self._by_op(lambda op: op.statement)

    def _status(self) -> Text:
        return choose(
            [str(code) for code in self.requests.statuses.tolist()], self._of(self.requests.calls.outcome)
        )

    def _grpc_status(self) -> Text:
        codes = [grpc_code(code)[0] for code in self.requests.statuses.tolist()]
        return choose(codes, self._of(self.requests.calls.outcome))

    def _took(self, per_second: int) -> Ints:
        return np.asarray(np.rint(self._of(self.requests.calls.took) * np.float32(per_second)), np.int64)

    def _took_ms(self) -> Text:
        return digits(self._took(10_000), 1)

    def _took_seconds(self) -> Text:
        return digits(self._took(1000), 3)

    def _bytes(self) -> Text:
        usual = _REPLY_BYTES.take(self._of(self.requests.op) & 7)
        return digits(
            np.where(
                self._of(self.requests.calls.outcome) > 0,
                96,
                usual + ((self.millis * 7919 & 1023) * usual >> 10),
            )
        )

    def _pid(self) -> Text:
        return digits(2000 + self.millis * 7919 % 37 * 13)

    def _thread(self) -> Text:
        return digits(1 + self.millis % 10)


def _remainder(numbers: Column, divisor: int) -> Column:
    """numpy divides by a constant several times as fast as it finds the remainder."""
    return np.asarray(numbers - numbers // divisor * divisor)
