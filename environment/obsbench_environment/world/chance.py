"""Randomness that is the same on every machine.

Vectorised `exp`, `log` and `sin` differ in their last bits between processors, so curves come from
rounded tables, and everything after that is arithmetic that IEEE 754 fixes exactly.
"""

import hashlib
import math
import zlib
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISeedSequence
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]

_QUANTILES = 2048


class _Unseeded(ISeedSequence):
    """`RandomState(key)` first fills its state from the system's entropy, which takes 20 times as long."""

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return [1] * n_words


class Dice:
    """A RandomState of its own for each key."""

    def __init__(self, *key: object) -> None:
        digest = hashlib.sha256(repr(key).encode()).digest()
        self.state = np.random.RandomState(np.random.MT19937(_Unseeded()))  # type: ignore[arg-type]
        self.state.seed(np.frombuffer(digest, "<u4"))

    def between(self, low: float, high: float) -> float:
        return round(low + (high - low) * float(self.state.random_sample()), 6)

    def around(self, low: float, high: float) -> float:
        """Every ratio is as likely as any other, so no guess is often within a few percent."""
        return round(low * math.pow(high / low, self.between(0, 1)), 6)

    def integer(self, low: int, high: int) -> int:
        """Both ends can come up."""
        return int(self.state.randint(low, high + 1, dtype=np.int64))

    def chance(self, probability: float) -> bool:
        return self.between(0, 1) < probability

    def pick[T](self, items: Sequence[T]) -> T:
        return items[self.integer(0, len(items) - 1)]

    def shuffled[T](self, items: Sequence[T]) -> list[T]:
        return [items[index] for index in self.state.permutation(len(items))]

    def token(self, length: int, alphabet: str = "0123456789abcdef") -> str:
        return "".join(alphabet[i] for i in self.state.randint(0, len(alphabet), length, dtype=np.int64))

    def drift(self, length: int, every: int) -> Floats:
        """A wandering line in [-1, 1] that turns every `every` steps."""
        knots = self.state.random_sample(length // every + 2) * 2 - 1
        line = knots[:-1, None] + np.diff(knots)[:, None] * (np.arange(every) / every)
        return np.asarray(line.ravel()[:length])


@cache
def _lognormal_table(sigma: float) -> NDArray[np.float32]:
    normal = NormalDist()
    points = (normal.inv_cdf((step + 0.5) / _QUANTILES) for step in range(_QUANTILES))
    return np.array([round(math.exp(sigma * point), 4) for point in points], np.float32)


class Noise:
    """Windows on one pool of random numbers, placed by a key.

    A window costs nothing to draw, and its first numbers do not depend on its length or on other
    draws. So the requests before a fault are exactly those of the same world without the fault.
    """

    def __init__(self, dice: Dice, size: int) -> None:
        self._size = size
        self._uniform = dice.state.random_sample(2 * size).astype(np.float32)
        self._lognormal: dict[float, NDArray[np.float32]] = {}

    def uniform(self, key: str, count: int) -> NDArray[np.float32]:
        return self._window(self._uniform, key, count)

    def lognormal(self, key: str, count: int, sigma: float) -> NDArray[np.float32]:
        """The median is 1."""
        if sigma not in self._lognormal:
            steps = (self._uniform * np.float32(_QUANTILES)).astype(np.intp)
            self._lognormal[sigma] = _lognormal_table(sigma).take(steps, mode="clip")
        return self._window(self._lognormal[sigma], key, count)

    def _window(self, pool: NDArray[np.float32], key: str, count: int) -> NDArray[np.float32]:
        at = zlib.crc32(key.encode()) % self._size
        return pool[at : at + count] if count <= self._size else np.resize(pool[at:], count)


def scramble(numbers: NDArray[np.integer], salt: int) -> NDArray[np.uint64]:
    """SplitMix64's finaliser: distinct numbers give distinct ids that look random."""
    mixed = (numbers.astype(np.uint64) + np.uint64(salt)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))
