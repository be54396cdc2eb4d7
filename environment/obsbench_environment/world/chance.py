"""Randomness that is the same on every machine.

Vectorised `exp`, `log` and `sin` differ in their last bits between processors, so curves come from
rounded tables, and everything after that is arithmetic that IEEE 754 fixes exactly.
"""

import hashlib
import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISeedSequence
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Words = NDArray[np.uint32]
type Column = NDArray[Any]

_QUANTILE_BITS = 11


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
    return np.array([round(math.exp(sigma * point), 4) for point in _normal_points()], np.float32)


@cache
def _normal_points() -> list[float]:
    normal = NormalDist()
    return [normal.inv_cdf((step + 0.5) / 2**_QUANTILE_BITS) for step in range(2**_QUANTILE_BITS)]


def luck(words: Words, key: str) -> Words:
    """Each request's draw for this purpose, over all 32-bit numbers.

    A request keeps one random word for life, and the key picks an odd multiplier for it. So a draw depends
    on nothing but the request and the key, and stays the same when other requests or causes are taken out.
    """
    return words * np.uint32(hashed(key) >> 32 | 1)


def below(share: float) -> np.uint32:
    """This share of all draws are below what it gives."""
    return np.uint32(min(max(share, 0) * 2**32, 2**32 - 1))


def uniform(draws: Words) -> NDArray[np.float32]:
    """From 0 to just under 1."""
    return (draws >> np.uint32(8)).view(np.int32).astype(np.float32) * np.float32(2**-24)


def lognormal(draws: Words, sigma: float) -> NDArray[np.float32]:
    """The median is 1."""
    steps = (draws >> np.uint32(32 - _QUANTILE_BITS)).astype(np.intp)
    return _lognormal_table(sigma).take(steps, mode="wrap")


def hashed(key: str) -> int:
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest())


def scramble(numbers: NDArray[np.integer], salt: int) -> NDArray[np.uint64]:
    """SplitMix64's finaliser: distinct numbers give distinct ids that look random."""
    mixed = (numbers.astype(np.uint64) + np.uint64(salt)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))
