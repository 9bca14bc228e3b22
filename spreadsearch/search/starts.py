"""Algebraic codes to start a search from. The result keeps most of their chips, and so correlates with them."""

import numpy as np

from spreadsearch.codes.constructions.legendre import legendre_primes, rotated_legendre
from spreadsearch.codes.constructions.registry import free_variants
from spreadsearch.codes.constructions.weil import weil_family
from spreadsearch.codes.family import Family
from spreadsearch.codes.primes import odd_prime_up_to
from spreadsearch.codes.signals.in_use import WEIL_PRIMES
from spreadsearch.metrics.correlations.aperiodic import Aperiodic
from spreadsearch.metrics.problem import Problem
from spreadsearch.metrics.sidelobes import Sidelobes
from spreadsearch.search.pools import member_count, suits_classical_codes

SHORTEST_FOR_LEGENDRE = 200  # shorter codes are searched as well from random chips
ROTATION_SPREAD = 0.02  # of a period, about the best rotation


def is_one_pulse(problem: Problem) -> bool:
    """A single code, judged by all of its aperiodic correlation at rest."""
    return problem.size == 1 and problem.sidelobes == Sidelobes.of(problem.length, [Aperiodic()])


def suits_legendre(problem: Problem) -> bool:
    return is_one_pulse(problem) and problem.length >= SHORTEST_FOR_LEGENDRE and not problem.surroundings


def legendre_start(problem: Problem, seed: int, random: np.random.Generator) -> tuple[Family, int]:
    """A rotated Legendre sequence, and its prime. Seeds take the primes in turn, so that their codes are unrelated."""
    primes = legendre_primes(problem.length)
    prime = primes[seed % len(primes)]
    return rotated_legendre(prime, problem.length, random.uniform(-ROTATION_SPREAD, ROTATION_SPREAD))[None], prime


def weil_start(problem: Problem, random: np.random.Generator) -> Family | None:
    """Random Weil codes, padded to the length if need be, or None if there are too few.

    Where Kasami codes would win but are too few to choose a whole family from, all of them go in.
    """
    prime = _free_prime(problem.length)
    if prime // 2 < problem.size:
        return None
    family = _padded(weil_family(prime, random.permutation(prime // 2)[: problem.size]), problem.length, random)
    if suits_classical_codes(problem) and 0 < (count := member_count("kasami", problem.length)) < problem.size:
        family[:count] = free_variants("kasami", problem.length)[0].codes(np.arange(count))
    return family


def _free_prime(length: int) -> int:
    """The greatest odd prime up to the length whose Weil codes no signal uses, or 0."""
    prime = odd_prime_up_to(length)
    return _free_prime(prime - 1) if prime in WEIL_PRIMES else prime


def _padded(codes: Family, length: int, random: np.random.Generator) -> Family:
    """A few chips go in at a place of each code's own. Unlike a generator's, they differ, to even out its balance."""
    extra = length - codes.shape[1]
    negatives = (extra + codes.sum(1)) // 2
    padding = random.permuted(np.where(np.arange(extra) < negatives[:, None], -1, 1).astype(np.int8), axis=1)
    places = random.integers(codes.shape[1], size=len(codes))
    return np.array(
        [np.concatenate([code[:at], pad, code[at:]]) for code, pad, at in zip(codes, padding, places, strict=True)]
    )
