"""A watch list: scan once, then flip exactly against the few sidelobes that matter, and scan again.

Flips also move the sidelobes that are not listed, so a family is only ever judged by a fresh scan of its own chips.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.family import Family
from spreadsearch.metrics.blocks import BlockMap
from spreadsearch.metrics.fast.batch import rounded_at_rest
from spreadsearch.metrics.fast.lanes import Floats
from spreadsearch.metrics.fast.listing import Listing
from spreadsearch.metrics.fast.scan import lanes_serve, scanner_for, warm_up_lanes
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.methods.watch import proposals
from spreadsearch.search.methods.watch.proposals import Proposer, sweep_in_turn, sweep_together
from spreadsearch.search.methods.watch.rules import WatchParameters, rules_for

SHORT_LIST = 80_000  # entries that cost little, however few the chips
SHORT_MOVING_LIST = 8000  # for each code under Doppler, where the tail is so thin that a floor lies just below the peak
MOST_LISTED = 30_000_000
ENTRY_BYTES = 80  # at the most, while a list is joined and sorted
MOST_DENSE_WORK = 4_000_000  # sidelobes of a code × L, for a sum: all of them count, so each flip costs that much
REAL_DEPTH = 0.8


def serves(problem: Problem) -> bool:
    """Peaks depend on a few sidelobes at any size. Other norms need all of them listed."""
    each = len(problem.sidelobes.variances()) * (2 * len(problem.sidelobes.shifts) - 1)
    small = each * (problem.size + len(problem.kept)) * problem.length <= MOST_DENSE_WORK
    return problem.norm.takes_greatest or (small and not problem.neighbours)


def most_listed(problem: Problem, parameters: WatchParameters) -> int:
    chips = problem.size * problem.length
    least = max(SHORT_LIST, SHORT_MOVING_LIST * problem.size * (len(problem.sidelobes.shifts) > 1))
    return int(min(chips * (parameters.listed or np.clip(least / chips, 2, 20)), MOST_LISTED))


def chosen_parameters(problem: Problem, parameters: WatchParameters) -> dict[str, float]:
    listed = parameters.listed or most_listed(problem, parameters) / (problem.size * problem.length)
    flips, sweeps = parameters.chain_flips(problem), parameters.sweeps_a_scan(problem)
    return {"listed": listed, "chain": flips, "sweeps": sweeps, "together": parameters.chains_together(problem)}


def warm_up(problem: Problem) -> None:
    if lanes_serve(problem, "cpu") and problem.norm.takes_greatest:
        warm_up_lanes(problem)
    proposals.warm_up(bool(problem.neighbours), WatchParameters().chains_together(problem))


class WatchList:
    """It keeps nothing that does not follow from the family last scanned, so it has no state to save."""

    def __init__(self, problem: Problem, parameters: WatchParameters, device: str, map: BlockMap) -> None:
        self.problem, self.parameters, self.map = problem, parameters, map
        self.most = most_listed(problem, parameters)
        floor = problem.level_passed_by(self.most) if problem.norm.takes_greatest else 0
        self.floor = floor if floor > problem.length**0.5 else -1.0  # a lower floor would save little
        self.scanner = scanner_for(problem, device, map, self.floor < 0, REAL_DEPTH)
        self._scanned: tuple[Family, Listing] | None = None

    def totals(self, family: Family) -> NDArray[np.float64]:
        """The norm's merged terms of auto- and cross-correlation, from a fresh list."""
        listing, norm = self._listing(family), self.problem.norm
        if norm.takes_greatest:
            return np.asarray(norm.terms(listing.peaks()))
        terms = norm.terms(np.abs(listing.values).astype(np.float64)) * self._weights(listing)
        return np.bincount(listing.first != listing.second, terms, 2) / (2 * len(self.problem.sidelobes.shifts) - 1)

    def improved(
        self,
        family: Family,
        auto_weight: float,
        hardness: tuple[float, float],
        random: np.random.Generator,
        must_end: Callable[[], bool],
    ) -> Family:
        """`family` after some sweeps, in which the penalty's `hardness` goes from the first value to the second."""
        problem, parameters, listing = self.problem, self.parameters, self._listing(family)
        self._scanned = None  # the flips change it
        proposer = Proposer(problem, family, listing, self._weights(listing))
        sweep = sweep_together if parameters.chains_together(problem) else sweep_in_turn
        for level in np.linspace(*hardness, parameters.sweeps_a_scan(problem) + 1)[1:]:
            for _ in sweep(proposer, rules_for(problem, parameters, listing, auto_weight, level), random, self.map):
                if must_end():
                    return proposer.watched.family
        return proposer.watched.family

    def _listing(self, family: Family) -> Listing:
        if self._scanned is None or not np.array_equal(self._scanned[0], family):
            self._scanned = None  # its memory is needed
            codes = np.concatenate([family, self.problem.kept], dtype=np.float32)
            listing = self.scanner.highest(codes, self.floor, 2 * self.most if self.floor > 0 else MOST_LISTED).listing
            self._scanned = family.copy(), listing._replace(values=rounded_at_rest(self.problem, listing.values))
        return self._scanned[1]

    def _weights(self, listing: Listing) -> Floats:
        if self.problem.norm.takes_greatest:
            return np.ones(len(listing.lag), np.float32)
        return listing.copies(self.scanner.layers, self.problem.length)
