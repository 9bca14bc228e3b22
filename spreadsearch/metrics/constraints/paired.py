"""Pairs: codes 1 and 2, 3 and 4, ... are one satellite's pilot and data, which arrive aligned. So their correlation at
lag 0 is the least that it can be."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.family import Family
from spreadsearch.metrics.constraints.base import BoundedSum

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Paired(BoundedSum):
    """It is given whole families, shaped (..., size, L), or any codes if their one `partner` is fixed."""

    balanced: bool = False
    partner: Family | None = None
    joins_codes = True

    def sums(self, codes: Family) -> NDArray[np.int64]:
        partners = codes[..., np.arange(codes.shape[-2]) ^ 1, :] if self.partner is None else self.partner
        return np.asarray((codes * partners).sum(-1, dtype=np.int64))

    def limit(self, length: int) -> int:
        # Two codes that each have L / 2 ones differ in an even number of chips.
        return length % 2 or length % 4 * self.balanced

    def direction(self, chips: Tensor) -> Tensor:
        return chips.unflatten(0, (-1, 2)).flip(1).flatten(0, 1)  # type: ignore[no-any-return]

    def force(self, chips: Tensor) -> tuple[Tensor, Tensor]:
        excess, direction = super().force(chips)
        return excess / 2, direction  # each code of a pair mends half
