"""What every norm provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from spreadsearch.metrics.norms.penalty import Penalty, TermsPenalty

if TYPE_CHECKING:
    from torch import Tensor

    from spreadsearch.metrics.problem import Problem

Totals = NDArray[np.float64] | float


class Norm(ABC):
    """Gives each sidelobe a term, merges the terms of auto- and of cross-correlation, and makes a score of the two."""

    takes_greatest: ClassVar[bool] = False  # terms merge by their maximum, not their sum; they must not fall
    odd_and_balanced: ClassVar[bool] = False  # the objective's defaults
    takes_power: ClassVar[bool] = False  # it uses the objective's `p`
    favours_light_tails: ClassVar[bool] = True  # algebraic codes can win, since they have few high sidelobes

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    @abstractmethod
    def terms(self, magnitudes: Any) -> Any:
        """The term of each magnitude, in chips. It must work alike on a NumPy array and on a torch tensor."""

    def sides(self, auto: Totals, cross: Totals) -> tuple[Totals, Totals]:
        """What the merged terms of auto- and cross-correlation each count for."""
        return self.problem.objective.auto_weight * auto, cross

    def score(self, auto: Totals, cross: Totals) -> NDArray[np.float64]:
        """The score, from the merged terms of auto- and of cross-correlation."""
        return np.asarray(self.merge(*self.sides(auto, cross)))

    @property
    def merge(self) -> np.ufunc:
        return np.maximum if self.takes_greatest else np.add

    def merged(self, terms: Tensor, axis: int) -> Tensor:
        return terms.amax(axis) if self.takes_greatest else terms.sum(axis)

    def merged_terms(self, magnitudes: Tensor) -> Tensor:
        """Along the last axis, as float64. It may overwrite the magnitudes."""
        return self.merged(self.terms(magnitudes.double()), -1)

    @property
    def penalty(self) -> type[Penalty]:
        """What `relax` descends in its place."""
        from spreadsearch.metrics.norms.hinge import Hinge

        return Hinge if self.takes_greatest else TermsPenalty
