"""Weil codes: a Legendre sequence times a shifted copy of itself, at any odd prime length.

J. Rushanan, "The spreading and overlay codes for the L1C signal", Navigation 54 (2007).
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spreadsearch.codes.constructions.legendre import legendre_sequence
from spreadsearch.codes.constructions.products import Indexed, ShiftedProduct
from spreadsearch.codes.constructions.register_sums import bits_text, digits_of
from spreadsearch.codes.family import MAX_LENGTH, Family
from spreadsearch.codes.primes import is_odd_prime
from spreadsearch.codes.registers import as_chips
from spreadsearch.codes.signals.in_use import WEIL_PRIMES
from spreadsearch.errors import InputError

_legendre = lru_cache(maxsize=8)(legendre_sequence)


class Weil(ShiftedProduct):
    """The sequence is logic 1 on the non-zero squares modulo the prime, and the family has (prime − 1) / 2 members."""

    name = family = "weil"
    rule = "odd primes"

    @classmethod
    def exists(cls, length: int) -> bool:
        return is_odd_prime(length)

    @classmethod
    def variants(cls, length: int) -> Sequence[Self]:
        return [cls(length=length)]

    @property
    def in_use(self) -> bool:
        return self.points in WEIL_PRIMES

    @property
    def description(self) -> str:
        return f"Weil codes of {self.points}"

    @property
    def sequence(self) -> NDArray[np.int8]:
        return _legendre(self.points)


class _Refitted(Weil):
    """Weil codes of another length than their prime."""

    cyclic = False
    change: ClassVar[str]

    prime: int

    @classmethod
    def exists(cls, length: int) -> bool:
        return length > 3

    def check(self) -> None:
        super().check()
        if not (self.prime <= 2 * MAX_LENGTH and is_odd_prime(self.prime)):
            raise InputError(f"prime must be an odd prime of at most {2 * MAX_LENGTH}, not {self.prime}")

    @property
    def points(self) -> int:
        return self.prime

    @property
    def description(self) -> str:
        return f"{super().description}, {self.change}"


class Inserted(Indexed):
    insertion: int


class PaddedWeil(_Refitted):
    """As in GPS L1C: the same few chips go into every code, at a point of its own."""

    name = "padded-weil"
    change = "padded"
    rule = "lengths from 4"
    Row = Inserted
    point_key = ("insertion", 1)

    padding: str

    @classmethod
    def variants(cls, length: int) -> Sequence[Self]:
        primes = _nearest_primes(range(length - 1, 2, -1))
        return [cls(length=length, prime=prime, padding=_padding(prime, length - prime)) for prime in primes]

    def check(self) -> None:
        super().check()
        if len(self.padding) != self.length - self.prime or set(self.padding) - set("01"):
            raise InputError(f"padding must be the bits that bring {self.prime} chips up to {self.length}")

    def at_point(self, parent: NDArray[np.int8], point: int) -> NDArray[np.int8]:
        return np.concatenate([parent[:point], as_chips(digits_of(self.padding)), parent[point:]])


class Truncated(Indexed):
    truncation: int


class TruncatedWeil(_Refitted):
    """As in BeiDou B1C: a stretch of a longer code, taken cyclically from a point of its own."""

    name = "truncated-weil"
    change = "truncated"
    rule = "lengths from 4"
    Row = Truncated
    point_key = ("truncation", 1)

    @classmethod
    def variants(cls, length: int) -> Sequence[Self]:
        return [cls(length=length, prime=prime) for prime in _nearest_primes(range(length + 1, 2 * MAX_LENGTH))]

    def check(self) -> None:
        super().check()
        if self.prime <= self.length:
            raise InputError(f"prime must be above the length, {self.length}, not {self.prime}")


def weil_family(prime: int, indices: ArrayLike | None = None) -> Family:
    """These members of `Weil`, or all of them."""
    Weil.check_length(prime)
    return Weil(length=prime).codes(np.arange(prime // 2) if indices is None else indices)


def _nearest_primes(numbers: Iterable[int]) -> list[int]:
    """The first that no signal uses, and then any nearer one that a signal does."""
    primes = list(islice(filter(is_odd_prime, numbers), len(WEIL_PRIMES) + 1))
    free = next(place for place, prime in enumerate(primes) if prime not in WEIL_PRIMES)
    return [primes[free], *primes[:free]]


def _padding(prime: int, count: int) -> str:
    """The start of the Thue–Morse sequence, as L1C's 0110100 is. An odd last chip is the one that balances a code.

    The chips of a Weil code sum to −1 if the prime is 3 modulo 4, and otherwise to 1 or −3.
    """
    chips = as_chips(np.bitwise_count(np.arange(count)) % 2)
    if count % 2:
        chips[-1] = 1 if prime % 4 == 3 else -1
    return bits_text(chips)
