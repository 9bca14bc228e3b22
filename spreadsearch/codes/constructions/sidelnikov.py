"""Sidelnikov codes, at one less than a prime: a Sidelnikov sequence times a shifted copy of itself.

The sequence is logic 1 where gᵗ + 1 is not a square modulo the prime, with g a primitive root. The codes' even peak is
at most 2 √prime + 6.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, islice, repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.constructions.legendre import legendre_sequence
from spreadsearch.codes.constructions.products import ShiftedProduct
from spreadsearch.codes.primes import is_odd_prime, is_primitive_root
from spreadsearch.errors import InputError

ROOTS = 16  # the least so many are offered: enough for different seeds, and quick to try against a kept code


class Sidelnikov(ShiftedProduct):
    name = family = "sidelnikov"
    rule = "one less than a prime"

    root: int

    @classmethod
    def exists(cls, length: int) -> bool:
        return length >= 6 and is_odd_prime(length + 1)

    @classmethod
    def variants(cls, length: int) -> Sequence[Self]:
        # A root and its inverse give the same family.
        roots = (g for g in range(2, length) if is_primitive_root(g, length + 1) and g < pow(g, -1, length + 1))
        return [cls(length=length, root=root) for root in islice(roots, ROOTS)]

    def check(self) -> None:
        super().check()
        if not is_primitive_root(self.root, self.length + 1):
            usual = self.variants(self.length)[0].root
            raise InputError(f"root must be a primitive root of {self.length + 1}, such as {usual}, not {self.root}")

    @property
    def description(self) -> str:
        return f"Sidelnikov codes of {self.length + 1}, with the root {self.root}"

    @property
    def sequence(self) -> NDArray[np.int8]:
        return _sequence(self.length + 1, self.root)


@lru_cache(maxsize=8)
def _sequence(prime: int, root: int) -> NDArray[np.int8]:
    powers = accumulate(repeat(root, prime - 2), lambda power, g: power * g % prime, initial=1)
    character = -legendre_sequence(prime)
    character[0] = 1
    return np.asarray(character[(np.array(list(powers)) + 1) % prime])
