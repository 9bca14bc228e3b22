"""The algebraic families that baselines are drawn from. Those of signals in orbit are left out."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from spreadsearch.codes.constructions.registry import free_variants, variants
from spreadsearch.codes.family import Family
from spreadsearch.codes.repeats import repeats
from spreadsearch.metrics.correlations.even import Even
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.repair import repaired

POOL_CHIPS = 1 << 23  # a longer family is represented by a random part of it, another at each draw


@dataclass(frozen=True)
class Pool:
    codes: Family  # at least `size` of them, which all meet the constraints
    detail: str


@cache
def member_count(name: str, length: int) -> int:
    """How many codes a construction has at this length, or 0 if it has none that are free."""
    return next((each.count for each in variants(name, length) if not each.in_use), 0)


def constructions(problem: Problem) -> list[str]:
    """The large families with enough codes. Truncated and padded ones stand in for Gold and Weil codes."""
    length = problem.length
    whole = member_count("gold", length) or member_count("weil", length)
    names = ["gold", "weil"] if whole else ["truncated-gold", "padded-weil"]
    return [name for name in [*names, "sidelnikov", "z4"] if member_count(name, length) >= problem.size]


def draw_pool(name: str, problem: Problem, random: np.random.Generator, most: int | None = None) -> Pool:
    """Up to `most` codes of a random one of a construction's generators, in random order.

    Codes that meet the constraints as they stand, and are not kept ones, come first. Only if there are too few are
    others mended.
    """
    free = free_variants(name, problem.length)
    generator = free[int(random.integers(len(free)))]
    order = random.permutation(generator.count)
    points = np.zeros_like(order) if generator.cyclic else random.integers(generator.points, size=len(order))
    most = max(problem.size, min(most or len(order), POOL_CHIPS // problem.length))
    fitting: list[Family] = []
    for members in np.array_split(order, -(-len(order) // max(most, 64))):
        codes = generator.codes(members, points[members])
        usable = problem.violation(codes) == 0
        if len(problem.kept):
            usable[[later for first, later in repeats(codes, problem.kept) if first < 0]] = False
        fitting += list(codes[usable])
        if len(fitting) >= most:
            break
    if len(fitting) >= problem.size:
        return Pool(np.array(fitting[:most]), generator.description)
    codes = repaired(problem, generator.codes(order[:most], points[order[:most]]), random)
    return Pool(codes, f"{generator.description}, chips flipped to meet constraints")


def suits_classical_codes(problem: Problem) -> bool:
    """They are built for light tails of even correlation at rest, and are like random codes at anything else."""
    sidelobes = problem.sidelobes
    at_rest = list(sidelobes.correlations) == [Even.name] and len(sidelobes.shifts) == 1
    return problem.norm.favours_light_tails and at_rest and not problem.neighbours
