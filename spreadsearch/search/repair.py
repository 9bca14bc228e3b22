"""Making codes meet the constraints exactly, by flipping the chips that cost least."""

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.family import Family
from spreadsearch.compiled import kernel
from spreadsearch.metrics.constraints import allowances, compliant
from spreadsearch.metrics.objective import Objective


def repaired(objective: Objective, codes: Family, costs: NDArray[np.float32] | np.random.Generator) -> Family:
    """A copy of `codes` (..., L) that meets the constraints. `costs` prices each chip's flip, or draws the prices."""
    result = np.array(codes, order="C")
    if not compliant(objective, codes).all():
        prices = costs.random(codes.shape, np.float32) if isinstance(costs, np.random.Generator) else costs
        rows = (-1, codes.shape[-1])
        prices = np.ascontiguousarray(prices, np.float32).reshape(rows)
        _repair(result.reshape(rows), prices, allowances(objective, codes.shape[-1]))
    return result


def warm_up(objective: Objective) -> None:
    repaired(objective, np.ones((1, 8), np.int8), np.zeros((1, 8), np.float32))


@kernel
def sums(code: Family) -> tuple[int, int]:
    """The balance and the autocorrelation at lag 1."""
    balance = lag1 = 0
    for n in range(len(code)):
        balance += code[n]
        lag1 += code[n] * code[n - 1]
    return balance, lag1


@kernel
def distance(balance: int, lag1: int, limits: tuple[int, int]) -> int:
    """How far a code is from its constraints. While this is not 0, some flip lowers it.

    A flip moves the balance by 2, and lag 1 by 0 or 4. So mending lag 1 outweighs the harm to balance, and a flip at
    the end of a run mends balance alone.
    """
    return max(0, abs(balance) - limits[0]) + max(0, abs(lag1) - limits[1])


@kernel
def cheapest_flip(code: Family, costs: NDArray[np.float32], limits: tuple[int, int]) -> int:
    """The cheapest flip that brings the code nearer its constraints or, if it meets them, moves it at most one away."""
    balance, lag1 = sums(code)
    allowed = distance(balance, lag1, limits) or 3
    chosen, lowest = -1, np.inf
    for n in range(len(code)):
        if costs[n] < lowest:
            neighbours = code[n - 1] + code[n + 1 - len(code)]
            if distance(balance - 2 * code[n], lag1 - 2 * code[n] * neighbours, limits) < allowed:
                chosen, lowest = n, costs[n]
    return chosen


@kernel
def _repair(codes: Family, costs: NDArray[np.float32], limits: tuple[int, int]) -> None:
    for index in range(len(codes)):
        code = codes[index]
        balance, lag1 = sums(code)
        while distance(balance, lag1, limits):
            code[cheapest_flip(code, costs[index], limits)] *= -1
            balance, lag1 = sums(code)
