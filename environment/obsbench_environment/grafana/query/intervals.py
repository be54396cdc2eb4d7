"""How Grafana turns a time range into a tidy interval. All values are milliseconds."""

from bisect import bisect_left

MAX_POINTS = 11_000
_S, _M, _H, _D = 1000, 60_000, 3_600_000, 86_400_000

# Each interval, with the largest value that rounds to it.
_ROUNDED = (
    *((1, 10), (10, 15), (20, 35), (50, 75), (100, 150), (200, 350), (500, 750)),
    *((_S, 1500), (2 * _S, 3500), (5 * _S, 7500), (10 * _S, 12_500), (15 * _S, 17_500), (20 * _S, 25 * _S)),
    *((30 * _S, 45 * _S), (_M, 90 * _S), (2 * _M, 210 * _S), (5 * _M, 450 * _S), (10 * _M, 750 * _S)),
    *((15 * _M, 1050 * _S), (20 * _M, 25 * _M), (30 * _M, 45 * _M), (_H, 90 * _M), (2 * _H, 150 * _M)),
    *(
        (3 * _H, 270 * _M),
        (6 * _H, 9 * _H),
        (12 * _H, _D),
        (_D, 7 * _D),
        (7 * _D, 21 * _D),
        (30 * _D, 42 * _D),
    ),
    (365 * _D, float("inf")),
)
_LIMITS = [limit for _, limit in _ROUNDED]
_UNITS = (("y", 365 * _D), ("d", _D), ("h", _H), ("m", _M), ("s", _S))


def round_interval(ms: float) -> int:
    return _ROUNDED[bisect_left(_LIMITS, ms)][0]


def panel_interval(range_ms: int, points: int, at_least: int) -> int:
    """The front end's rule. On a tie it rounds up, where the server rounds down."""
    return max(round_interval(range_ms / points + 1e-6), at_least)


def format_interval(ms: int) -> str:
    """Cut to its largest whole unit, so 90 s is `1m`."""
    return next((f"{ms // size}{unit}" for unit, size in _UNITS if ms >= size), f"{max(ms, 1)}ms")


def interval_macros(ms: int) -> dict[str, str]:
    return {"__interval": format_interval(ms), "__interval_ms": str(ms)}
