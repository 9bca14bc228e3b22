"""Primes, by trial division."""

import math
from functools import cache


@cache
def prime_factors(number: int) -> frozenset[int]:
    least = next((divisor for divisor in range(2, math.isqrt(number) + 1) if number % divisor == 0), number)
    return frozenset() if number == 1 else prime_factors(number // least) | {least}


def is_odd_prime(number: int) -> bool:
    return number > 2 and prime_factors(number) == {number}


def odd_prime_up_to(number: int) -> int:
    """The greatest, or 0 if there is none."""
    return next(filter(is_odd_prime, range(number, 2, -1)), 0)


def is_primitive_root(root: int, prime: int) -> bool:
    """Whether its powers pass through every non-zero residue."""
    return 0 < root < prime and all(pow(root, (prime - 1) // factor, prime) != 1 for factor in prime_factors(prime - 1))
