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
        _repair(result.reshape(rows), prices, *allowances(objective, codes.shape[-1]))
    return result


def warm_up(objective: Objective) -> None:
    repaired(objective, np.ones((1, 8), np.int8), np.zeros((1, 8), np.float32))


@kernel
def _repair(codes: Family, costs: NDArray[np.float32], balance_limit: int, lag1_limit: int) -> None:
    # A flip moves the balance by 2, and lag 1 by 0 or 4. Weighted like this, mending lag 1 outweighs the harm to
    # balance, and a flip at the end of a run mends balance alone: so some flip always shortens the distance.
    length = codes.shape[1]
    for index in range(len(codes)):
        code, cost = codes[index], costs[index]
        balance = lag1 = 0
        for n in range(length):
            balance += code[n]
            lag1 += code[n] * code[n - 1]
        while abs(balance) > balance_limit or abs(lag1) > lag1_limit:
            distance = max(0, abs(balance) - balance_limit) + max(0, abs(lag1) - lag1_limit)
            chosen, lowest, change = -1, np.inf, 0
            for n in range(length):
                lag1_change = -2 * code[n] * (code[n - 1] + code[n + 1 - length])
                gain = distance - max(0, abs(balance - 2 * code[n]) - balance_limit)
                gain -= max(0, abs(lag1 + lag1_change) - lag1_limit)
                if gain > 0 and (chosen < 0 or cost[n] < lowest * gain):
                    chosen, lowest, change = n, cost[n] / gain, lag1_change
            balance -= 2 * code[chosen]
            lag1 += change
            code[chosen] = -code[chosen]
