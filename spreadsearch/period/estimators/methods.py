"""The estimators that need no training, by name."""

from collections.abc import Callable, Sequence
from functools import partial

from spreadsearch.period.arrays import Samples
from spreadsearch.period.estimators import bank
from spreadsearch.period.estimators.candidates import choose_period
from spreadsearch.period.estimators.classical import classical_period
from spreadsearch.period.estimators.every_period import find_periods
from spreadsearch.period.estimators.finding import Finding

FIRST_SAMPLES = 1 << 19
MOST_SAMPLES = 1 << 22

Estimator = Callable[[Samples, Sequence[float] | None], Finding]
METHODS: dict[str, Estimator] = {
    "default": lambda samples, candidates: choose_period(samples, candidates) if candidates else find_periods(samples),
    "bank": bank.match_bank,
    "reprocessing": partial(classical_period, method="reprocessing"),
    "cepstrum": partial(classical_period, method="cepstrum"),
}


def sample_counts(method: str, candidates: Sequence[float] | None) -> tuple[int, ...]:
    """How many samples to try, in turn, until a period is found."""
    if method == "bank":
        return (bank.MOST_SAMPLES,)
    if candidates:
        return (min(max(FIRST_SAMPLES, int(16 * max(candidates))), MOST_SAMPLES),)
    return FIRST_SAMPLES, MOST_SAMPLES
