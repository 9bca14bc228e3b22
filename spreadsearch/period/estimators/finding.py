"""What every estimator answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

LEAST_CONFIDENCE = 0.7  # to name a period that was not among given candidates


@dataclass(frozen=True)
class Finding:
    """A period in samples, or None, and the probability that the likeliest period is right."""

    period: float | None
    confidence: float
    taps: tuple[int, ...] | None = None
    like_noise: bool = False  # the likeliest candidate fits no better than noise does
    withheld: float | None = None  # the likeliest period, if something repeats but that was too doubtful to name
    further: tuple["Finding", ...] = ()  # weaker signals of other periods, strongest first
    unspread_symbol: float | None = None  # samples in a symbol of a signal that has no code, and was passed over


def likeliest(candidates: Sequence[float], log_odds: ArrayLike) -> Finding:
    """The period is known to be one of the candidates."""
    shares = np.exp(np.asarray(log_odds) - np.logaddexp.reduce(log_odds))
    return Finding(candidates[shares.argmax()], float(shares.max()))


def likeliest_or_none(periods: Sequence[float], log_odds: ArrayLike) -> Finding:
    """`log_odds` are each period's against there being none."""
    shares = np.exp(np.asarray(log_odds) - np.logaddexp.reduce(log_odds, initial=0.0))
    confidence = float(shares.max(initial=0.0))
    return Finding(periods[shares.argmax()] if confidence >= LEAST_CONFIDENCE else None, confidence)
