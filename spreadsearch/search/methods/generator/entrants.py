"""Which constructions can serve a problem, and what to tell the user if none can."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from spreadsearch.codes.constructions.base import Construction
from spreadsearch.codes.constructions.registry import CONSTRUCTIONS, free_variants, variants
from spreadsearch.codes.polynomials import Delays
from spreadsearch.errors import InputError
from spreadsearch.metrics.constraints.base import BoundedSum
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.methods.generator.drawing import CHUNK_CHIPS, Draw, draw_family

TRIED_VARIANTS = 8  # of a construction whose first has too few codes that meet the constraints


@dataclass(frozen=True)
class Entrant:
    generators: Sequence[Construction]  # of one construction, and alike in quality
    sure: Draw  # a family of one of them that meets the constraints


@lru_cache(maxsize=8)
def entrants(problem: Problem, family: str, delays: tuple[Delays, ...]) -> list[Entrant]:
    """The kept codes' own generator comes first. Raises InputError if there is none at all."""
    groups, found = _groups(problem, family, delays), []
    nearest: Draw | None = None
    for generators in (group for group in groups if group[0].count >= problem.size):
        for generator in generators[:TRIED_VARIANTS]:
            drawn = draw_family(problem, generator, np.random.default_rng(0))
            if len(drawn.members) == problem.size:
                found.append(Entrant(generators, drawn))
                break
            nearest = drawn if nearest is None or len(drawn.members) > len(nearest.members) else nearest
            if 2 * len(drawn.members) < problem.size:
                break
    if found:
        return found
    if nearest is not None:
        raise InputError(_shortfall(problem, nearest))
    largest = max((group[0] for group in groups), key=lambda generator: generator.count)
    raise InputError(
        f"{largest.name} has {largest.count} codes of {problem.length} chips, not {problem.size}: "
        f"give --size {largest.count} or less"
    )


def _groups(problem: Problem, family: str, delays: tuple[Delays, ...]) -> list[Sequence[Construction]]:
    length = problem.length
    kinds = [kind for kind in CONSTRUCTIONS.values() if kind.family and family in (kind.name, kind.family, "any")]
    existing = [kind for kind in kinds if kind.exists(length)]
    if not existing:
        kinds[0].check_length(length)
    if delays:
        return [[generator] for generator in _with_delays(existing, length, delays)]
    kept = problem.kept[:: max(1, len(problem.kept) // 3)]  # a few, since they may be of several families
    groups: list[Sequence[Construction]] = []
    for kind in existing:
        own = (next((each for each in variants(kind.name, length) if each.makes(code)), None) for code in kept)
        groups += [[generator] for generator in dict.fromkeys(own) if generator]
    whole = {kind.family for kind in existing if kind.cyclic and free_variants(kind.name, length)}
    wanted = (free_variants(kind.name, length) for kind in existing if kind.cyclic or kind.family not in whole)
    return groups + [free for free in wanted if free and free not in groups]


def _with_delays(kinds: list[type[Construction]], length: int, delays: tuple[Delays, ...]) -> list[Construction]:
    made, faults = [], {}
    for kind in kinds:
        try:
            made.append(kind.with_delays(length, delays))
        except InputError as fault:
            faults[kind.family] = fault
    likely = ("gold",) if len(delays) == 2 else ("z4", "kasami", "m-sequence", "gold")
    if not made:
        raise next(faults[name] for name in (*likely, *faults) if name in faults)
    return made


def _shortfall(problem: Problem, drawn: Draw) -> str:
    """How many codes there are, and how near a whole family comes to each constraint."""
    generator, size, found, random = drawn.generator, problem.size, len(drawn.members), np.random.default_rng(0)
    count = min(generator.count, max(size, 16 * CHUNK_CHIPS // problem.length))
    members = random.choice(generator.count, count, replace=False)
    codes = generator.codes(members, random.integers(generator.points, size=count))
    reaches = []
    for constraint in problem.constraints:
        name = type(constraint).__name__.lower()
        if constraint.joins_codes or not isinstance(constraint, BoundedSum):
            continue
        if (reach := np.sort(np.abs(constraint.sums(codes)))[size - 1]) > constraint.limit(problem.length):
            reaches.append(f"{name} {reach}, where {constraint.limit(problem.length)} is asked")
    wanted = "were found to " + ("meet the constraints" if problem.constraints else "differ")
    unused = " and to be unused" * bool(len(problem.kept) or generator.in_use)
    nearest = f"; the nearest {size} reach {' and '.join(reaches)}" * bool(reaches)
    cures = [f"give --size {found} or less"] * bool(found) + ["leave out the constraint"] * bool(problem.constraints)
    return (
        f"{found} of the {generator.description} {wanted}{unused}, not {size}{nearest}. "
        f"No chip is flipped: {', or '.join(cures) or 'choose another generator'}"
    )
