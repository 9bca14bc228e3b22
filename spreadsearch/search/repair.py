"""Making codes meet the constraints exactly, by flipping the chips that cost least."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.family import Family
from spreadsearch.compiled import inlined, kernel, lean_kernel
from spreadsearch.errors import InputError
from spreadsearch.metrics.constraints.balance import Balance
from spreadsearch.metrics.constraints.base import BoundedSum, Constraint
from spreadsearch.metrics.constraints.lag1 import Lag1
from spreadsearch.metrics.constraints.paired import Paired
from spreadsearch.metrics.problem import Problem

SERVED = (Balance, Lag1, Paired)  # by the kernels below. Any other constraint takes the general path.
TRIED_AT_ONCE = 128  # flips, on the general path

Sums = tuple[int, int, int]  # a code's balance, its autocorrelation at lag 1, and its correlation with its partner


def repaired(problem: Problem, codes: Family, costs: NDArray[np.float32] | np.random.Generator) -> Family:
    """A copy of `codes` (..., L) that meets the constraints. `costs` prices each chip's flip, or draws the prices.

    Pairs are mended too if `codes` are whole families, shaped (..., size, L).
    """
    result, length = np.array(codes, order="C"), problem.length
    whole = codes.shape[-2:] == (problem.size, length)
    violation = problem.family_violation if whole else problem.violation
    if not violation(codes).any():
        return result
    prices = costs.random(codes.shape, np.float32) if isinstance(costs, np.random.Generator) else costs
    rows, limits = result.reshape(-1, length), kernel_limits(problem)
    prices = np.ascontiguousarray(prices, np.float32).reshape(rows.shape)
    # A random code needs about √L / 2 flips, so a few times as many of its cheapest chips are enough to look at.
    cheap = float(np.quantile(prices[0], min(1, 5 / length**0.5)))
    if not _repair(rows, prices, cheap, limits if whole else (*limits[:2], length)) or unserved(problem):
        singly = [each for each in problem.constraints if not each.joins_codes]
        pairs = [each for each in problem.constraints if isinstance(each, Paired) and whole]
        for index in np.flatnonzero(violation(result)):
            # The second code of a pair gives way to the first, which may itself have just been changed.
            rows[index] = _repaired_generally(singly, rows[index], prices[index])
            for pair in pairs:
                beside = [*singly, replace(pair, partner=rows[index & ~1])]
                rows[index | 1] = _repaired_generally(beside, rows[index | 1], prices[index | 1])
    return result


def warm_up(problem: Problem) -> None:
    if problem.constraints:
        _repair(np.ones((1, 8), np.int8), np.zeros((1, 8), np.float32), 0.0, (8, 8, 8))


def kernel_limits(problem: Problem) -> Sums:
    """The greatest magnitude that each sum may have. It is the length where that sum is free."""
    asked = {type(each): each.limit(problem.length) for each in problem.constraints if isinstance(each, BoundedSum)}
    balance, lag1, pair = (asked.get(kind, problem.length) for kind in SERVED)
    return balance, lag1, pair


def unserved(problem: Problem) -> list[Constraint]:
    return [each for each in problem.constraints if type(each) not in SERVED]


def _repaired_generally(constraints: list[Constraint], code: Family, costs: NDArray[np.float32]) -> Family:
    """Make the cheapest flip that helps, again and again. Where none does, the violations that remain weigh more."""
    if not any(each.violation(code[None])[0] for each in constraints):
        return code
    for constraint in constraints:
        code = constraint.repair(code[None])[0]
    weights, order = np.ones(len(constraints)), np.argsort(costs, kind="stable")
    for attempt in range(10 * len(code)):
        violations = np.array([each.violation(code[None])[0] for each in constraints])
        if not violations.any():
            return code
        for chips in np.array_split(order, -(-len(order) // TRIED_AT_ONCE)):
            trials = np.tile(code, (len(chips), 1))
            trials[np.arange(len(chips)), chips] *= -1
            totals = weights @ np.array([each.violation(trials) for each in constraints])
            if len(better := np.flatnonzero(totals < weights @ violations)):
                code = trials[better[0]]
                break
        else:
            weights += violations > 0
            code = trials[totals.argmin() if attempt % 2 else attempt % len(trials)]
            order = np.roll(order, -len(order) // 7)
    names = " and ".join(type(each).__name__ for each in constraints)
    cure = ", or give it a `repair` method" * any(type(each) not in SERVED for each in constraints)
    raise InputError(f"no flips were found that make a code meet {names}: loosen one{cure}")


@lean_kernel
def sums_of(code: Family, partner: Family) -> Sums:
    balance, lag1, lag0 = int(code[0]), int(code[0] * code[-1]), int(code[0] * partner[0])
    for n in range(np.uint64(1), np.uint64(len(code))):
        balance += code[n]
        lag1 += code[n] * code[n - np.uint64(1)]
        lag0 += code[n] * partner[n]
    return balance, lag1, lag0


@inlined
def after_flip(sums: Sums, code: Family, partner: Family, chip: int) -> Sums:
    move = -2 * code[chip]
    beside = code[chip - 1] + code[chip + 1 - len(code)]
    return sums[0] + move, sums[1] + move * beside, sums[2] + move * partner[chip]


@inlined
def distance(sums: Sums, limits: Sums, length: int) -> int:
    """How far a code is from its constraints. While this is not 0 some flip lowers it, unless the code is very short.

    A flip moves the balance by 2, a pair's sum by 2, and lag 1 by 0 or 4. The weights let the mending of lag 1 outweigh
    the harm to the other two, and that of the pair the harm to balance.
    """
    balance, lag1 = max(0, abs(sums[0]) - limits[0]), max(0, abs(sums[1]) - limits[1])
    return balance + lag1 if limits[2] == length else balance + 4 * lag1 + 2 * max(0, abs(sums[2]) - limits[2])


@lean_kernel
def cheapest_flip(
    code: Family, partner: Family, costs: NDArray[np.float32], chips: NDArray[np.int64], sums: Sums, limits: Sums
) -> int:
    """The cheapest of `chips` whose flip brings the code nearer its constraints, or −1.

    A code that meets them may move one flip away, but not off its lag 1.
    """
    allowed = distance(sums, limits, len(code)) or (3 if limits[2] == len(code) else 7)
    chosen, lowest = -1, np.inf
    for n in chips:
        if costs[n] < lowest and distance(after_flip(sums, code, partner, n), limits, len(code)) < allowed:
            chosen, lowest = n, costs[n]
    return chosen


@kernel
def _repair(codes: Family, costs: NDArray[np.float32], cheap: float, all_limits: Sums) -> bool:
    """Whether every code could be mended. The first of a pair is mended alone."""
    length, mended = codes.shape[1], True
    chips = np.empty(length, np.int64)
    for index in range(len(codes)):
        code, partner = codes[index], codes[index & ~1]
        limits = all_limits if index % 2 else (all_limits[0], all_limits[1], length)
        sums = sums_of(code, partner)
        for ceiling in (cheap, np.inf):
            if not distance(sums, limits, length):
                break
            count = 0
            for n in range(length):
                chips[count] = n
                count += costs[index, n] <= ceiling
            while distance(sums, limits, length):
                chip = cheapest_flip(code, partner, costs[index], chips[:count], sums, limits)
                if chip < 0:
                    break
                sums = after_flip(sums, code, partner, chip)
                code[chip] *= -1
        mended &= not distance(sums, limits, length)
    return mended
