"""The flips of `search.repair`, for all codes at once in torch, so that candidates need not leave a GPU."""

import torch
from torch import Tensor

from spreadsearch.metrics.constraints.balance import Balance
from spreadsearch.metrics.constraints.lag1 import Lag1
from spreadsearch.metrics.problem import Problem
from spreadsearch.search import repair
from spreadsearch.search.methods.population import constrained

BLOCK_CHIPS = 1 << 23  # each takes some 30 bytes meanwhile


def needs_no_host(problem: Problem) -> bool:
    """Balance alone takes one pass. Lag 1 needs a loop that the host ends, and other constraints are in NumPy."""
    return all(type(each) is Balance for each in problem.constraints)


def mended(problem: Problem, bits: Tensor, costs: Tensor) -> Tensor:
    """Logic levels (..., length) that meet the constraints, by the flips that cost least. It may overwrite `bits`."""
    if any(type(each) not in (Balance, Lag1) for each in problem.constraints):
        return constrained(problem, bits, costs)
    codes, rows = bits.reshape(-1, problem.length), max(1, BLOCK_CHIPS // problem.length)
    mend = _balance if needs_no_host(problem) else _flip_by_flip
    for block, prices in zip(codes.split(rows), costs.reshape(codes.shape).split(rows), strict=True):
        mend(block, prices, repair.kernel_limits(problem))
    return codes.view(bits.shape)


def _balance(bits: Tensor, costs: Tensor, limits: repair.Sums) -> None:
    """Flip the cheapest chips of the level that there are too many of."""
    length = bits.shape[1]
    excess = 2 * bits.sum(1, keepdim=True) - length
    order = costs.masked_fill(bits != (excess > 0), torch.inf).argsort(dim=1)
    flipped = torch.arange(length, device=bits.device) < (excess.abs() - limits[0]) // 2
    bits ^= torch.zeros_like(bits).scatter_(1, order, flipped)


def _flip_by_flip(bits: Tensor, costs: Tensor, limits: repair.Sums) -> None:
    """Make each code's cheapest flip that lowers `repair.distance`, until all are at 0."""

    def distance(balance: Tensor, lag1: Tensor) -> Tensor:
        return (balance.abs() - limits[0]).clamp_min_(0) + (lag1.abs() - limits[1]).clamp_min_(0)

    rows = torch.arange(len(bits), device=bits.device)
    while len(rows):
        chips = 1 - 2 * bits[rows].int()
        agreeing = chips * (chips.roll(1, 1) + chips.roll(-1, 1))  # with each of the two neighbours
        balance, lag1 = chips.sum(1, keepdim=True).int(), agreeing.sum(1, keepdim=True).int() // 2
        helps = distance(balance - 2 * chips, lag1 - 2 * agreeing) < distance(balance, lag1)
        cheapest, open_rows = costs[rows].masked_fill_(~helps, torch.inf).argmin(1), helps.any(1)
        rows = rows[open_rows]
        bits[rows, cheapest[open_rows]] ^= True
