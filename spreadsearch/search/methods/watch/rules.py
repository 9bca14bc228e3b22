"""The parameters of the exact flips, and the penalty that they give each sweep."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from spreadsearch.metrics.fast import costs
from spreadsearch.metrics.fast.listing import Listing
from spreadsearch.metrics.problem import Problem
from spreadsearch.search import repair
from spreadsearch.search.methods.watch.chain import Rules
from spreadsearch.settings import Settings

WIDEST_EXPONENT = 14  # float32 costs hold no wider range, so above this the penalty goes on in a straight line
REACH = 10  # how far below the penalised sidelobes a chain can make one count, and twice that in an autocorrelation
STALEST = 0.8  # steepness × flips: so far the costs of flips stay nearly right without being worked out again
MOST_FLIPPED = 0.04  # share of the chips between two scans, past which unlisted sidelobes undo the gain
FEWEST_SHARED, WORTH_SHARING = 48, 0.005  # codes, and seconds of a sweep


class WatchParameters(Settings):
    """Those that are None follow from the size of the problem."""

    listed: float | None = Field(default=None, gt=0, le=100)  # sidelobes on the list, for each chip
    watched: int = Field(default=300, ge=10, le=10**6)  # of each code's sidelobes, those under the hardest penalty
    chain: int | None = Field(default=None, ge=2, le=1000)  # flips
    sweeps: int | None = Field(default=None, ge=1, le=10**4)  # chains in each code between two scans
    softest: float = Field(default=1.3, gt=0, le=100)  # the steepness, as a multiple of that of the Gaussian tail
    hardest: float = Field(default=0.85, gt=0, le=10)  # the steepness, as the logarithm of the rise for each unit
    barred: float = Field(default=0.15, ge=0, lt=1)  # the share of chips that each chain leaves out
    together: bool | None = None  # find a sweep's chains at once, which threads and workers can share

    def chain_flips(self, problem: Problem) -> int:
        return self.chain or int(np.clip(problem.length**0.5 / 5, 6 if problem.norm.takes_greatest else 10, 24))

    def sweep_seconds(self, problem: Problem) -> float:
        """Roughly, on one core."""
        return costs.flip_seconds(problem, self.chain_flips(problem))

    def chains_together(self, problem: Problem) -> bool:
        worth = problem.size >= FEWEST_SHARED and self.sweep_seconds(problem) >= WORTH_SHARING
        return worth if self.together is None else self.together

    def sweeps_a_scan(self, problem: Problem) -> int:
        """As many as take about half as long as the scan."""
        flips = self.chain_flips(problem)
        scan = costs.whole_scan_seconds(problem)
        return self.sweeps or max(
            2, int(min(scan / 2 / self.sweep_seconds(problem), MOST_FLIPPED * problem.length / flips))
        )


def rules_for(
    problem: Problem, parameters: WatchParameters, listing: Listing, auto_weight: float, hardness: float
) -> Rules:
    """`hardness`, from 0 to 1, is how far a peak's penalty leans on the very highest sidelobes: a soft one makes room
    below them, and a hard one clears them."""
    magnitudes, weights = np.arange(problem.length + 6, dtype=np.float64), np.array([[auto_weight], [1]])
    flips = parameters.chain_flips(problem)
    if problem.norm.takes_greatest:
        cut, steepness = _exponential(problem, parameters, listing.heights(auto_weight), hardness**2)
        exponents = steepness * np.maximum(weights * magnitudes - cut, 0)
        penalties = (
            np.exp(np.minimum(exponents, WIDEST_EXPONENT)) * (1 + np.maximum(exponents - WIDEST_EXPONENT, 0)) - 1
        )
        reach, batch = (
            np.array([cut / auto_weight - 2 * REACH, cut - REACH]),
            int(np.clip(STALEST / steepness, 1, flips // 2)),
        )
    else:
        terms = problem.norm.terms(magnitudes)
        usual = abs(terms[: round(3 * problem.length**0.5) + 1]).max() or 1
        penalties, reach, batch = weights * np.clip(terms / usual, -1e25, 1e25), np.full(2, -1), 1
    squares = (reach * abs(reach) - 1e-3).astype(np.float32)
    return Rules(penalties.astype(np.float32), squares, repair.kernel_limits(problem), flips, batch, parameters.barred)


def _exponential(
    problem: Problem, parameters: WatchParameters, heights: NDArray[np.float32], share: float
) -> tuple[float, float]:
    """The height at which the penalty starts and its steepness, a `share` of the way from softest to hardest."""
    length, hardest = problem.length, parameters.hardest
    watched = parameters.watched * max(1, length / 1000) ** (1 - share)
    count = min(len(heights), int(watched * (problem.size + 1) / 2))
    cut = float(np.partition(heights, -count)[-count]) if count else 0.0
    softest = min(parameters.softest * 2 * max(cut, 2 * length**0.5) / length, hardest / 2)
    return cut, softest * (hardest / softest) ** share
