"""Finding a chain of flips for each code: in turn, or for a large family all at once, which can be shared out.

Chains that are found at once know nothing of each other, so each is checked again when it is made.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.family import Family
from spreadsearch.metrics.blocks import BlockMap, Portable, Threads
from spreadsearch.metrics.fast import costs, sparse
from spreadsearch.metrics.fast.lanes import LANES, Floats, aligned
from spreadsearch.metrics.fast.listing import Listing
from spreadsearch.metrics.fast.pieces import padded
from spreadsearch.metrics.problem import Problem, tiny_problem
from spreadsearch.search import repair
from spreadsearch.search.methods.watch.chain import Rules, Scratch, Watched, make, propose, still_helps, within_reach
from spreadsearch.search.methods.watch.rules import WatchParameters, rules_for

ATTEMPTS = 8  # chains, for one that meets a user's constraints
BLOCK_SECONDS = 2e-3

Flips = NDArray[np.int64]


class Proposer:
    """It works on its own copy of the chips, and on the listing that it is given."""

    def __init__(self, problem: Problem, family: Family, listing: Listing, weights: Floats) -> None:
        codes = padded(np.concatenate([family, problem.kept]))
        self.watched = Watched(family.copy(), codes, listing, weights, sparse.tables_of(problem))
        self._offsets, self._entries = sparse.by_code(listing, problem.size)
        self.problem, self._others = problem, repair.unserved(problem)
        most, width = int(np.diff(self._offsets).max()) + 1, codes.shape[1] - 2 * LANES
        values, slopes, unit = (np.zeros(count, np.complex64) for count in (most, most, 1))
        linear, prices, derivative = (aligned(width) for _ in range(3))
        near, chips = np.zeros(most, np.uint32), np.arange(problem.length)
        self.scratch = Scratch(near, values, slopes, unit, linear, prices, derivative, chips)

    def entries(self, code: int) -> sparse.Entries:
        return self._entries[self._offsets[code] : self._offsets[code + 1]]

    def chain(self, code: int, rules: Rules, random: np.random.Generator) -> Flips:
        """The flips to make. The kernel knows only the built-in constraints, so any others are checked here."""
        # Leaving out some chips at random makes the next chain differ when this one finds nothing.
        barred, flips = random.random(self.problem.length, np.float32) < rules.barred, np.empty(rules.flips, np.int64)
        for _ in range(ATTEMPTS):
            chain = flips[: propose(self.watched, code, self.entries(code), rules, barred.copy(), self.scratch, flips)]
            if not (self._others and len(chain)):
                return chain
            signs = np.ones((len(chain), self.problem.length), np.int8)
            signs[np.arange(len(chain)), chain] = -1
            trials = self.watched.family[code] * signs.cumprod(0, dtype=np.int8)  # after each flip
            faults = np.sum([each.violation(trials) for each in self._others], 0)
            if not faults[-1]:
                return chain
            barred[chain[np.diff(faults, prepend=0) > 0]] = True
        return flips[:0]


def sweep_in_turn(proposer: Proposer, rules: Rules, random: np.random.Generator, map: BlockMap) -> Iterator[None]:
    """It yields after each code."""

    def visit(code: int) -> None:
        make(proposer.watched, code, proposer.entries(code), proposer.chain(code, rules, random))

    return map.serial()(visit, random.permutation(proposer.problem.size).tolist())  # the map shows the progress


def sweep_together(proposer: Proposer, rules: Rules, random: np.random.Generator, map: BlockMap) -> Iterator[None]:
    """The same. Its chains do not depend on who finds them."""
    problem, watched = proposer.problem, proposer.watched
    near, seed = within_reach(watched.listing, rules.reach), int(random.integers(1 << 63))
    weights = watched.weights[near].astype(np.uint8)  # counts of 1 or 2, which may have far to travel
    given = problem, watched.family.copy(), watched.listing.take(near), weights, rules, seed
    seconds, order = costs.flip_seconds(problem, rules.flips), random.permutation(problem.size).tolist()
    each = max(1, int(problem.size * BLOCK_SECONDS / seconds))
    blocks = [order[first : first + each] for first in range(0, problem.size, each)]
    found = map(Portable(partial(_prepare, *given), seconds), blocks)
    for code, flips in zip(order, (flips for chains in found for flips in chains), strict=True):
        if len(flips) and still_helps(watched, code, proposer.entries(code), rules, proposer.scratch, flips):
            make(watched, code, proposer.entries(code), flips)
        yield


@cache
def warm_up(neighbours: bool, together: bool) -> None:
    problem, nothing = tiny_problem(neighbours), Listing.empty(0)
    proposer = Proposer(problem, np.ones((problem.size, problem.length), np.int8), nothing, np.ones(0, np.float32))
    rules = rules_for(problem, WatchParameters(), nothing, 1.0, 0.0)
    list((sweep_together if together else sweep_in_turn)(proposer, rules, np.random.default_rng(0), Threads()))


def _prepare(
    problem: Problem, family: Family, listing: Listing, weights: NDArray[np.uint8], rules: Rules, seed: int
) -> Callable[[Sequence[int]], list[Flips]]:
    own = threading.local()  # a chain flips chips as it goes, which other threads must not see

    def of_codes(codes: Sequence[int]) -> list[Flips]:
        if not hasattr(own, "proposer"):
            own.proposer = Proposer(problem, family, listing, weights.astype(np.float32))
        return [own.proposer.chain(code, rules, np.random.default_rng([seed, code])) for code in codes]

    return of_codes
