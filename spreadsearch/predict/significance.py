"""Whether a predictor does better than a coin."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special


class Verdict(NamedTuple):
    facts: int
    correct: int
    accuracy: float
    low: float  # the exact (Clopper–Pearson) 95% interval
    high: float
    p_value: float  # the chance that a coin does as well
    threshold: float  # the least accuracy with a p-value of 1% or less; above 1 if there is none


def judge(right: NDArray[np.bool_]) -> Verdict:
    """The exact one-sided binomial test, on independent answers.

    The article's "CF = 0.5 + 1.29/N" is a normal approximation, 0.5 + 2.58 · 0.5/√N, printed without its root. It also
    takes N from the training facts, where it must be the number of test facts.
    """
    facts, correct = len(right), int(right.sum())
    tails = special.bdtrc(np.arange(-1, facts + 1), facts, 0.5)  # tails[k] = P(at least k right)
    low = float(special.betaincinv(correct, facts - correct + 1, 0.025)) if correct else 0.0
    high = float(special.betaincinv(correct + 1, facts - correct, 0.975)) if correct < facts else 1.0
    return Verdict(
        facts, correct, correct / facts, low, high, float(tails[correct]), int(np.argmax(tails <= 0.01)) / facts
    )
