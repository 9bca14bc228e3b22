"""Roughly what scoring takes on one core. The figures are fixed, so what is planned by them is the same everywhere."""

from collections.abc import Sequence

from spreadsearch.metrics.correlations.neighbour import Neighbour
from spreadsearch.metrics.fast import parseval
from spreadsearch.metrics.problem import Problem

SWEPT_POINT_SECONDS = 4e-8  # for each sidelobe of a pair at a shift, in double precision


def pairwise_seconds(problem: Problem) -> float:
    """One pass of the `Correlator` over every sidelobe of one family."""
    transforms = 3 * len(problem.sidelobes.shifts) - 2
    return 5e-9 * (problem.size + problem.cross_pairs) * problem.length * transforms + 1.5e-8 * _neighbour_points(
        problem
    )


def scan_seconds(pairs: int, length: int, shifts: int) -> float:
    """One scan in lanes. Under Doppler it needs a row for every two shifts, in batches of sixteen."""
    return 2e-4 + 2e-9 * pairs * length * (0.6 if shifts == 1 else 16 * (shifts // 32 + 1))


def neighbour_scan_seconds(size: int, neighbours: Sequence[Neighbour]) -> float:
    """Their codes go sixteen at a time, and each of ours needs a transform of its own at each shift."""
    each_shift = (2e-4 + size * each.span * (5e-9 + 1.4e-8 * -(-len(each.codes) // 16)) for each in neighbours)
    return sum(len(each.shifts) * seconds for each, seconds in zip(neighbours, each_shift, strict=True))


def whole_scan_seconds(problem: Problem) -> float:
    within = scan_seconds(problem.size + problem.cross_pairs, problem.length, len(problem.sidelobes.shifts))
    return within + neighbour_scan_seconds(problem.size, problem.neighbours)


def flip_seconds(problem: Problem, flips: int) -> float:
    """A chain of this many flips in each code."""
    return 4e-8 * flips * problem.size * problem.length


def family_seconds(problem: Problem) -> float:
    """The quick score of one family."""
    if problem.norm.takes_greatest and (len(problem.sidelobes.shifts) > 1 or problem.neighbours):
        return whole_scan_seconds(problem)
    return pairwise_seconds(problem)


def batch_seconds(problem: Problem, families: int) -> float:
    """The `BatchScorer`, on this many families."""
    if parseval.serves(problem):
        return 1e-4 + 4e-9 * families * problem.size * problem.length
    return 2e-4 + families * family_seconds(problem)


def sweep_seconds(pairs: int, length: int, shifts: int) -> float:
    return SWEPT_POINT_SECONDS * pairs * length * shifts


def exact_seconds(pairs: int, length: int, shifts: int = 1, peaks_only: bool = True) -> float:
    """The histogram of this many pairs of codes, and their peaks or sums on a Doppler grid of this many shifts."""
    moving = sweep_seconds(pairs, length, shifts) * (shifts > 1)
    return 1e-8 * pairs * length + (min(moving, 1.5 * scan_seconds(pairs, length, shifts)) if peaks_only else moving)


def scoring_seconds(problem: Problem) -> float:
    """The exact score of one family."""
    pairs, peaks_only = problem.size + problem.cross_pairs, problem.norm.takes_greatest
    swept = SWEPT_POINT_SECONDS * _neighbour_points(problem)
    beside = min(swept, neighbour_scan_seconds(problem.size, problem.neighbours)) if peaks_only else swept
    return exact_seconds(pairs, problem.length, len(problem.sidelobes.shifts), peaks_only) + beside


def _neighbour_points(problem: Problem) -> int:
    return problem.size * sum(len(each.codes) * len(each.shifts) * each.span for each in problem.neighbours)
