"""The constraints on single codes: balance, and the lowest possible autocorrelation at lag 1 (ASZ)."""

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.family import Family
from spreadsearch.metrics.objective import Objective


def balances(family: Family) -> NDArray[np.int64]:
    return np.asarray(family.sum(-1, dtype=np.int64))


def lag1_correlations(family: Family) -> NDArray[np.int64]:
    return balances(family * np.roll(family, 1, -1))


def least_correlation(chips: int) -> int:
    """The least magnitude of an even autocorrelation over this many chips: it equals their number modulo 4."""
    return min(chips % 4, -chips % 4)


def allowances(objective: Objective, length: int) -> tuple[int, int]:
    """The greatest |balance| and |lag 1| that a code may have."""
    return length % 2 if objective.balanced else length, least_correlation(length) if objective.asz else length


def compliant(objective: Objective, family: Family) -> NDArray[np.bool_]:
    """Which codes meet the constraints."""
    balance, lag1 = allowances(objective, family.shape[-1])
    return (np.abs(balances(family)) <= balance) & (np.abs(lag1_correlations(family)) <= lag1)
