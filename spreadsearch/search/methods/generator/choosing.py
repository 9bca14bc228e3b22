"""Choosing a family from the candidates: greedily, and then by swaps.

A move correlates one chosen code with every candidate. All that the next move needs is then a table of known costs.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from spreadsearch.search.methods.generator.candidates import Candidates, Costs
from spreadsearch.search.methods.generator.drawing import pair_limit

EMPTY = -1
TABU_MOVES = 12  # for which a dropped code may not return
LEAST_GAIN = 0.003  # of a peak that is not a whole number


@dataclass
class Position:
    """All that changes in a round, as values that JSON can hold."""

    chosen: list[int]  # a candidate for each place in the family, or EMPTY
    patience: int  # moves without a better family, after which the round ends
    idle: int = 0
    level: float | None = None  # once there is a family: the cost that the next must stay below
    dropped: list[int] = field(default_factory=list)
    ended: bool = False


class Choice(ABC):
    def __init__(self, candidates: Candidates, position: Position, random: np.random.Generator) -> None:
        self.candidates, self.position, self.random, self.problem = candidates, position, random, candidates.problem
        self.auto = candidates.auto()
        self.kept = np.zeros_like(self.auto)
        for costs in chain(map(candidates.cross, self.problem.kept), candidates.beside_neighbours()):
            self.problem.norm.merge(self.kept, costs, out=self.kept)
        self.table = np.zeros((self.problem.size, len(self.auto)), self.auto.dtype)  # each chosen code's costs
        self.misfits: dict[int, NDArray[np.bool_]] = {}  # for each place: what may not stand there, beside its partner
        for place, candidate in enumerate(position.chosen):
            if candidate != EMPTY:
                self._put(place, candidate)

    @abstractmethod
    def move(self) -> float | None:
        """If the move gives a better family than any before in this round: its score, or NaN if that is not known."""

    def _put(self, place: int, candidate: int) -> None:
        code = self.candidates.picked([candidate]).codes()[0]
        self.table[place] = self.candidates.cross(code)
        self.position.chosen[place] = candidate
        if self.problem.objective.paired:
            self.misfits[place ^ 1] = np.abs(self.candidates.at_lag_0(code)) > pair_limit(self.problem)

    def _least(self, costs: Costs, place: int, barred: float) -> int:
        """One of the cheapest candidates that may stand in a place, or EMPTY."""
        if place in self.misfits:
            costs = np.where(self.misfits[place], costs.dtype.type(barred), costs)
        if (least := costs.min()) >= barred:
            return EMPTY
        return int(self.random.choice(np.flatnonzero(costs == least)))


class LowestPeak(Choice):
    """Two codes clash if their cost reaches the level. A move adds the candidate with the fewest clashes, and drops
    the codes that it clashes with. Whenever the family is whole again, the level comes down."""

    def __init__(self, candidates: Candidates, position: Position, random: np.random.Generator) -> None:
        super().__init__(candidates, position, random)
        self.alone = np.maximum(self.auto, self.kept)
        self.worst = np.maximum(self.alone, self.table.max(0))  # for the greedy start
        self.count_type = np.uint8 if self.problem.size < 128 else np.uint16
        self.never = np.iinfo(self.count_type).max // 2 + 1  # the clashes of a candidate that fails by itself
        if position.level is not None:
            self._count_clashes()

    def move(self) -> float | None:
        position, chosen = self.position, self.position.chosen
        if EMPTY not in chosen:
            self._lower_level()
        if not position.ended:
            (self._add_greedily if position.level is None else self._add_and_drop)(chosen.index(EMPTY))
        return None if position.ended or EMPTY in chosen else math.nan

    def _put(self, place: int, candidate: int) -> None:
        super()._put(place, candidate)
        self.table[place, self.candidates.of_same_member(candidate)] = self.candidates.barred

    def _add_greedily(self, place: int) -> None:
        if (candidate := self._least(self.worst, place, self.candidates.barred)) == EMPTY:
            self.position.ended = True
        else:
            self._put(place, candidate)
            np.maximum(self.worst, self.table[place], out=self.worst)

    def _add_and_drop(self, place: int) -> None:
        position, reach = self.position, self.candidates.reach
        avoided = [each for each in (*position.chosen, *position.dropped) if each != EMPTY]
        tabu = np.add.outer(np.array(avoided, np.int64), np.arange(-reach, reach + 1)).clip(0, len(self.clashes) - 1)
        counts, self.clashes[tabu] = self.clashes[tabu], self.never
        candidate = self._least(self.clashes, place, self.never)
        self.clashes[tabu] = counts
        position.idle += 1
        position.ended = position.idle > position.patience or (candidate == EMPTY and not position.dropped)
        if candidate == EMPTY:
            del position.dropped[:1]
        elif not position.ended:
            for other in np.flatnonzero(self._clash(self.table[:, candidate])).tolist():
                self._drop(other)
            self._put(place, candidate)
            self.clashes += self._clash(self.table[place])

    def _lower_level(self) -> None:
        position, chosen = self.position, list(self.position.chosen)
        costs = self.table[:, chosen]
        np.fill_diagonal(costs, self.alone[chosen])
        position.level = float(costs.max()) * (1 - LEAST_GAIN * (costs.dtype.kind == "f"))
        position.idle, position.ended = 0, bool(position.level <= self.alone.min())
        if not position.ended:
            self._count_clashes()
            clashing = self._clash(costs)
            clashing |= clashing.T
            while clashing.any():
                self._drop(place := int(clashing.sum(0).argmax()))
                clashing[place] = clashing[:, place] = 0

    def _count_clashes(self) -> None:
        self.clashes = self._clash(self.alone) * self.count_type(self.never)
        for costs in self.table:
            self.clashes += self._clash(costs)

    def _clash(self, costs: Costs) -> NDArray[np.uint8]:
        return np.asarray(costs >= costs.dtype.type(self.position.level)).view(np.uint8)

    def _drop(self, place: int) -> None:
        position = self.position
        self.clashes -= self._clash(self.table[place])
        self.table[place] = 0
        self.misfits.pop(place ^ 1, None)
        position.dropped = [*position.dropped, position.chosen[place]][-TABU_MOVES:]
        position.chosen[place] = EMPTY


class LowestSum(Choice):
    """A move adds the cheapest candidate, or makes the best of all swaps. The round ends when no swap helps."""

    def move(self) -> float | None:
        problem, chosen, norm = self.problem, self.position.chosen, self.problem.norm
        loads = self.kept + self.table.sum(0)
        if EMPTY in chosen:
            place, weight = (
                chosen.index(EMPTY),
                norm.penalty(problem, 0, norm.penalty.first_controls(problem)).auto_weight,
            )
            costs = weight * self.auto + loads
            for candidate in chosen[:place]:
                costs[self.candidates.of_same_member(candidate)] = np.inf
            candidate = self._least(costs, place, np.inf)
        else:
            place, candidate = self._best_swap(loads)
        if candidate == EMPTY:
            self.position.ended = True
            return None
        self._put(place, candidate)
        return None if EMPTY in chosen else float(norm.score(*self._totals()))

    def _put(self, place: int, candidate: int) -> None:
        super()._put(place, candidate)
        self.table[place, candidate] = 0

    def _totals(self) -> tuple[float, float]:
        chosen = self.position.chosen
        return self.auto[chosen].sum(), self.kept[chosen].sum() + self.table[:, chosen].sum() / 2

    def _best_swap(self, loads: Costs) -> tuple[int, int]:
        chosen, norm, (auto, cross) = self.position.chosen, self.problem.norm, self._totals()
        scores = norm.score(
            auto - self.auto[chosen, None] + self.auto, cross - loads[chosen, None] + loads - self.table
        )
        for place, candidate in enumerate(chosen):  # a chosen member may move only to another of its own points
            scores[np.ix_(np.arange(len(chosen)) != place, np.r_[self.candidates.of_same_member(candidate)])] = np.inf
            scores[place, candidate] = np.inf
        for place, misfits in self.misfits.items():
            scores[place, misfits] = np.inf
        place, candidate = divmod(int(scores.argmin()), len(self.auto))
        return place, candidate if scores[place, candidate] < norm.score(auto, cross) * (1 - 1e-7) else EMPTY
