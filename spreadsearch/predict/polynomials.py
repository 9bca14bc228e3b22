"""Polynomials over GF(2), held as the bits of integers. Delays {3, 31} are 1 + x³ + x³¹."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.registers import Delays

Bits = NDArray[np.uint8]


def polynomial_of(taps: Iterable[int]) -> int:
    return 1 + sum(1 << delay for delay in taps)


def taps_of(polynomial: int) -> Delays:
    return tuple(delay for delay, digit in enumerate(reversed(f"{polynomial:b}")) if delay and digit == "1")


def reversed_taps(taps: Delays) -> Delays:
    """The register that makes the same stream backwards."""
    return tuple(taps[-1] - delay for delay in reversed((0, *taps[:-1])))


def gcd(first: int, second: int) -> int:
    while second:
        size = second.bit_length()
        while (excess := first.bit_length() - size) >= 0:
            first ^= second << excess
        first, second = second, first
    return first


def polynomial_text(taps: Delays) -> str:
    return " + ".join(["1", *("x" if delay == 1 else f"x^{delay}" for delay in taps)])
