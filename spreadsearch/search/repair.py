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
        # A random code needs about √L / 2 flips, so a few times as many of its cheapest chips are enough to look at.
        cheap = float(np.quantile(prices[0], min(1, 5 / codes.shape[-1] ** 0.5)))
        _repair(result.reshape(rows), prices, cheap, allowances(objective, codes.shape[-1]))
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
def cheapest_flip(
    code: Family, costs: NDArray[np.float32], chips: NDArray[np.int64], balance: int, lag1: int, limits: tuple[int, int]
) -> int:
    """The cheapest of `chips` whose flip brings the code nearer its constraints, or −1.

    A code that meets them may move one flip away. `balance` and `lag1` are its `sums`.
    """
    allowed = distance(balance, lag1, limits) or 3
    chosen, lowest = -1, np.inf
    for n in chips:
        if costs[n] < lowest:
            neighbours = code[n - 1] + code[n + 1 - len(code)]
            if distance(balance - 2 * code[n], lag1 - 2 * code[n] * neighbours, limits) < allowed:
                chosen, lowest = n, costs[n]
    return chosen


@kernel
def _repair(codes: Family, costs: NDArray[np.float32], cheap: float, limits: tuple[int, int]) -> None:
    length = codes.shape[1]
    chips = np.empty(length, np.int64)
    for index in range(len(codes)):
        code, ceiling = codes[index], cheap
        balance, lag1 = sums(code)
        while distance(balance, lag1, limits):
            count = 0
            for n in range(length):
                chips[count] = n
                count += costs[index, n] <= ceiling
            while distance(balance, lag1, limits):
                chip = cheapest_flip(code, costs[index], chips[:count], balance, lag1, limits)
                if chip < 0:
                    break
                balance -= 2 * code[chip]
                lag1 -= 2 * code[chip] * (code[chip - 1] + code[chip + 1 - length])
                code[chip] *= -1
            ceiling = np.inf
