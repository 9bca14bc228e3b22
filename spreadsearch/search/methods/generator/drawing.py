"""Drawing those codes of a generator that meet the constraints as they stand, and that are not in use."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from spreadsearch.codes.constructions.base import Construction, Integers
from spreadsearch.codes.family import Family
from spreadsearch.codes.repeats import repeats
from spreadsearch.codes.signals.in_use import codes_in_use
from spreadsearch.codes.words import pack
from spreadsearch.metrics.constraints.balance import Balance
from spreadsearch.metrics.constraints.lag1 import Lag1
from spreadsearch.metrics.constraints.paired import Paired
from spreadsearch.metrics.problem import Problem

EXAMINED_CHIPS = 1 << 26  # in one draw. A short code costs as much as one of 2,000 chips.
PERSISTENCE = 16  # times as many are examined, if that looks like filling the family
BARREN_CODES = 1000  # a draw that has a family ends after so many in a row were of no use
CHUNK_CHIPS = 1 << 20
SPARE_CODES = 16  # in case some are repeats
SPARE_PARTNERS = 500  # codes, among which the first pairs are sought
STRETCH = 64  # chips that two codes share only if they have one parent


@dataclass(frozen=True)
class Draw:
    generator: Construction
    members: Integers
    points: Integers

    def codes(self) -> Family:
        return self.generator.codes(self.members, self.points)

    def take(self, rows: Integers | list[int]) -> Self:
        return type(self)(self.generator, self.members[rows], self.points[rows])

    @property
    def firsts(self) -> Integers:
        """The rows in which each member first appears."""
        return np.sort(np.unique(self.members, return_index=True)[1])


def constraints_ignore_points(problem: Problem, generator: Construction) -> bool:
    return generator.cyclic and all(type(each) in (Balance, Lag1) or each.joins_codes for each in problem.constraints)


def points_matter(problem: Problem, generator: Construction) -> bool:
    """A cyclic shift only reorders the even correlation at rest, if all of its lags count."""
    sidelobes = problem.sidelobes
    even = all(fold.head == fold.tail and fold.count == problem.length for fold in sidelobes.folds())
    unchanged = even and len(sidelobes.shifts) == 1 and constraints_ignore_points(problem, generator)
    return not unchanged or problem.objective.paired or bool(problem.neighbours)


def usable(problem: Problem, draw: Draw) -> NDArray[np.bool_]:
    codes, generator = draw.codes(), draw.generator
    fits: NDArray[np.bool_] = problem.violation(codes) == 0
    assigned = [codes_in_use(length) for length in {generator.length, generator.points} if generator.in_use]
    for taken in filter(len, [problem.kept, *assigned]):
        if taken.shape[1] >= 2 * STRETCH:
            fits &= ~_share_a_stretch(generator.parents(draw.members), taken)
        elif taken.shape[1] == problem.length:
            fits[[later for first, later in repeats(codes, taken) if first < 0]] = False
    return fits


def draw_codes(
    problem: Problem, generator: Construction, random: np.random.Generator, wanted: int, once_each: bool = False
) -> Draw:
    """About `wanted` usable codes at random, of enough members for a family. There are fewer if no more are found."""
    count, examined = generator.count, max(EXAMINED_CHIPS // max(generator.points, 2000), 4 * problem.size)
    order, varied = random.choice(count, min(count, examined), replace=False), points_matter(problem, generator)
    each = min(-(-wanted // len(order)), generator.points) if varied and not once_each else 1
    passes = each if constraints_ignore_points(problem, generator) else 4 * generator.points
    total = min(passes * len(order), PERSISTENCE * examined)
    chunk = min(max(wanted, 128), max(CHUNK_CHIPS // generator.points, 8))
    found: dict[tuple[int, int], None] = {}
    times: dict[int, int] = {}
    fruitful = 0
    for first in range(0, total, chunk):
        members = order.take(np.arange(first, last := min(first + chunk, total)), mode="wrap")
        points = random.integers(generator.points if varied else 1, size=len(members))
        fits = usable(problem, Draw(generator, members, points))
        for member, point in zip(members[fits].tolist(), points[fits].tolist(), strict=True):
            # Once there are enough codes, only a new member is of use.
            if times.get(member, 0) < (each if len(found) < wanted else len(times) < problem.size):
                found[member, point], times[member], fruitful = None, times.get(member, 0) + 1, last
        if len(times) >= problem.size:
            if len(found) >= min(wanted, each * len(order)) or last > min(examined, fruitful + BARREN_CODES):
                break
        elif last >= examined and (len(times) * total < problem.size * last or last > fruitful + examined):
            break
    members, points = np.array(list(found), np.int64).reshape(-1, 2).T
    return Draw(generator, members, points)


def draw_family(problem: Problem, generator: Construction, random: np.random.Generator) -> Draw:
    """A random family that meets every constraint, or as much of one as is found."""
    paired, size = problem.objective.paired, problem.size
    drawn = draw_codes(
        problem, generator, random, size + (size + SPARE_PARTNERS if paired else SPARE_CODES), once_each=not paired
    )
    codes = drawn.codes()
    rows = _paired_rows(problem, drawn.members, codes) if paired else np.arange(len(codes))
    # Short codes of different members can be the same.
    repeated = [later // (1 + paired) for _, later in repeats(codes[rows])] if len(rows) else []
    return drawn.take(np.delete(rows.reshape(-1, 1 + paired), repeated, 0).ravel()[:size])


def pair_limit(problem: Problem) -> int:
    return next(each.limit(problem.length) for each in problem.constraints if isinstance(each, Paired))


def _paired_rows(problem: Problem, members: Integers, codes: Family) -> Integers:
    rows: list[int] = []
    free, chips = np.ones(len(codes), bool), codes.astype(np.float32)
    for first in range(len(codes)):
        if free[first] and len(rows) < 2 * problem.size:
            fitting = free & (members != members[first]) & (np.abs(chips @ chips[first]) <= pair_limit(problem))
            if fitting.any():
                rows += [first, int(fitting.argmax())]
                free &= ~np.isin(members, members[rows[-2:]])
    return np.array(rows, np.int64)


def _share_a_stretch(parents: Family, codes: Family) -> NDArray[np.bool_]:
    """Which parents hold the start or the end of one of the codes, with either sign. Padding spoils one at most."""
    ends = np.concatenate([codes[:, : 2 * STRETCH - 1], codes[:, 1 - 2 * STRETCH :]])
    stretches = pack(sliding_window_view(ends < 0, STRETCH, 1).view(np.uint8)).ravel()
    stretches = np.sort(np.concatenate([stretches, ~stretches]))
    # One of those 64 stretches begins at a multiple of 64 chips in the parent.
    words = pack((np.concatenate([parents, parents[:, : 2 * STRETCH]], 1) < 0).view(np.uint8))
    return np.asarray((stretches.take(np.searchsorted(stretches, words), mode="clip") == words).any(1))
