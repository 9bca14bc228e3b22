"""The mean squares of Eq. 15-16 (Mina and Gao) from autocorrelations alone, with no pairs.

Let r_k be code k's even autocorrelation, A = Σ_k Σ_{d≠0} r_k(d)² and E = Σ_{d≠0} (Σ_k r_k(d))². By Parseval the
squared cross-correlation of two codes sums to Σ_d r_j(d) r_k(d), so over all pairs it is (K (K−1) L² + E − A) / 2.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from spreadsearch.metrics.correlations.even import Even
from spreadsearch.metrics.norms.mean_square import MeanSquare
from spreadsearch.metrics.problem import Problem
from spreadsearch.metrics.sidelobes import Sidelobes


def serves(problem: Problem) -> bool:
    """The mean square of all even sidelobes at rest, within the family."""
    alone = not (problem.kept_chips or problem.neighbours)
    return type(problem.norm) is MeanSquare and problem.sidelobes == _even(problem.length) and alone


@cache
def _even(length: int) -> Sidelobes:
    return Sidelobes.of(length, [Even()])


def scores_from_energies(problem: Problem, energies: NDArray[np.float64]) -> NDArray[np.float64]:
    """Eq. 17, from A and E along the first axis."""
    separate, summed = energies / problem.length**2
    return problem.norm.score(separate, problem.cross_pairs + (summed - separate) / 2)
