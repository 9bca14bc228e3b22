"""What every constraint provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.family import Family

if TYPE_CHECKING:
    from torch import Tensor


class Constraint(ABC):
    """Only `violation` is needed: codes are then repaired by the cheapest flips that lower it."""

    joins_codes: ClassVar[bool] = False  # it needs whole families. Only built-in constraints may.

    @abstractmethod
    def violation(self, codes: Family) -> NDArray[np.int64]:
        """How far each code along the last axis is from meeting it: 0 if it does, and more the more flips it needs."""

    def force(self, chips: Tensor) -> tuple[Tensor, Tensor] | None:
        """For chips from −1 to 1: each code's signed excess as a column, and the direction in which that grows."""
        return None

    def repair(self, codes: Family) -> Family:
        """For a constraint that single flips do not lead to: the codes, changed so that they meet it."""
        return codes


class BoundedSum(Constraint):
    """|Σ x[n] · d[n]| must not pass a limit, where d, the direction, is the sum's gradient up to a factor."""

    @abstractmethod
    def sums(self, codes: Family) -> NDArray[np.int64]: ...

    @abstractmethod
    def limit(self, length: int) -> int: ...

    @abstractmethod
    def direction(self, chips: Tensor) -> Tensor: ...

    def violation(self, codes: Family) -> NDArray[np.int64]:
        return np.asarray(np.maximum(np.abs(self.sums(codes)) - self.limit(codes.shape[-1]), 0))

    def force(self, chips: Tensor) -> tuple[Tensor, Tensor]:
        direction, slack = self.direction(chips), self.limit(chips.shape[-1]) / 2
        sums = (chips * direction).sum(1, keepdim=True)
        return sums - sums.clamp(-slack, slack), direction
