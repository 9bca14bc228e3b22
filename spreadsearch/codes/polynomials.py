"""Polynomials over GF(2), held as the bits of integers. Delays {3, 31} are 1 + x³ + x³¹."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint8]  # logic levels
Delays = tuple[int, ...]  # rising; the last is the degree


def polynomial_of(taps: Iterable[int]) -> int:
    return 1 + sum(1 << delay for delay in taps)


def taps_of(polynomial: int) -> Delays:
    return tuple(delay for delay, digit in enumerate(reversed(f"{polynomial:b}")) if delay and digit == "1")


def reversed_taps(taps: Delays) -> Delays:
    """The register that makes the same stream backwards."""
    return tuple(taps[-1] - delay for delay in reversed((0, *taps[:-1])))


def remainder(dividend: int, divisor: int) -> int:
    size = divisor.bit_length()
    while (excess := dividend.bit_length() - size) >= 0:
        dividend ^= divisor << excess
    return dividend


def quotient(dividend: int, divisor: int) -> int:
    size, result = divisor.bit_length(), 0
    while (excess := dividend.bit_length() - size) >= 0:
        dividend, result = dividend ^ divisor << excess, result | 1 << excess
    return result


def gcd(first: int, second: int) -> int:
    while second:
        first, second = second, remainder(first, second)
    return first


def power_of_x(exponent: int, modulus: int) -> int:
    power = 1
    for digit in f"{exponent:b}":
        power = remainder(int(f"{power:b}", 4) << int(digit), modulus)  # squaring spreads the bits apart
    return power


def decimated_taps(taps: Delays, step: int) -> Delays:
    """The register that makes every `step`-th bit of an irreducible one's stream: the least polynomial of x^step."""
    modulus, power = polynomial_of(taps), 0
    reduced: dict[int, tuple[int, int]] = {}  # by its top bit: a sum of powers of x^step, and which powers
    while True:
        value, used = power_of_x(step * power, modulus), 1 << power
        while known := reduced.get(value.bit_length()):
            value, used = value ^ known[0], used ^ known[1]
        if not value:
            return taps_of(used)
        reduced[value.bit_length()], power = (value, used), power + 1


def polynomial_text(taps: Delays) -> str:
    return " + ".join(["1", *("x" if delay == 1 else f"x^{delay}" for delay in taps)])
