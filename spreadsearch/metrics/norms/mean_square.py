"""The mean square: max(w · mean (c/L)² of auto, mean (c/L)² of cross), Eq. 17 of Mina and Gao."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from spreadsearch.metrics.norms.base import Totals
from spreadsearch.metrics.norms.penalty import Penalty, Tallies, squared_magnitudes
from spreadsearch.metrics.norms.power import PowerSum
from spreadsearch.metrics.sidelobes import AUTO

if TYPE_CHECKING:
    from torch import Tensor

    from spreadsearch.metrics.problem import Problem


class MeanSquare(PowerSum):
    takes_power = favours_light_tails = False
    exponent = 2.0

    @cached_property
    def lags(self) -> int:
        return sum(fold.count for fold in self.problem.sidelobes.folds())

    def sides(self, auto: Totals, cross: Totals) -> tuple[Totals, Totals]:
        problem = self.problem  # Eq. 15-16
        auto, cross = super().sides(auto, cross)
        crossing = problem.cross_pairs * self.lags + problem.neighbour_sidelobes
        return auto / (problem.size * self.lags), cross / max(crossing, self.lags)

    def score(self, auto: Totals, cross: Totals) -> NDArray[np.float64]:
        return np.asarray(np.maximum(*self.sides(auto, cross)))

    @property
    def penalty(self) -> type[Penalty]:
        return SquarePenalty


class SquarePenalty(Penalty):
    """A sum of squares. The score is the greater of two sides, so more weight goes on whichever is greater now.

    Its controls are the integral and the proportional part of the logarithm of that weight.
    """

    @classmethod
    def first_controls(cls, problem: Problem) -> list[float]:
        return [0.0, 0.0]

    @property
    def auto_weight(self) -> float:
        # At weight 1/2 the squares sum to E of `parseval`, which is least where the two mean squares meet.
        return 0.5 * math.exp(sum(self.controls))

    def slope(self, values: Tensor, part: int, tally: Tensor) -> Tensor:
        tally[0] += squared_magnitudes(values).sum()
        return values.mul_(self.auto_weight) if part == AUTO else values

    def next_controls(self, tallies: Tallies) -> list[float]:
        problem, sidelobes = self.problem, self.problem.sidelobes
        pairs = np.array(
            [problem.size, problem.cross_pairs + problem.neighbour_sidelobes * problem.length / sidelobes.energy]
        )
        return self.controls_for(
            *(tallies[:, 0] + self.noise * sidelobes.energy * (2 * len(sidelobes.shifts) - 1) * pairs)
        )

    def controls_for(self, auto: float, cross: float) -> list[float]:
        if not (self.problem.cross_pairs or self.problem.neighbours):
            return self.controls
        sides = self.problem.norm.sides(auto, cross)
        imbalance = min(max(math.log((sides[0] + 1e-30) / (sides[1] + 1e-30)), -0.5), 0.5)
        return [min(max(self.controls[0] + 0.05 * imbalance, -10), 10), imbalance]
