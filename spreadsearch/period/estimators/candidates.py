"""Choosing among given periods by their Bayes factors."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from spreadsearch.period.arrays import Floats, Samples, unit_power
from spreadsearch.period.estimators.combs import Combs
from spreadsearch.period.estimators.conditioning import View, views
from spreadsearch.period.estimators.evidence import evidence, explained
from spreadsearch.period.estimators.finding import Finding, likeliest

_MOST_ORDER = 384  # of a correlation matrix
_DECISIVE = 50.0  # a lead, in log odds, after which no other view is tried


def choose_period(samples: Samples, candidates: Sequence[float]) -> Finding:
    """The likeliest of `candidates`, which are in samples."""
    odds = np.full(len(candidates), -math.inf)
    for view in views(samples):
        periods = np.array(candidates) / view.step
        if periods.min() < 2:
            continue
        found = _weigh(view, periods)
        if view.least_share and explained(view, periods[found.argmax()]).share < view.least_share:
            continue
        if view.step > 1 and view.white:  # real samples may be a real signal at baseband, rather than one at an IF
            found = np.logaddexp(found, _weigh(View(unit_power(samples - samples.mean())), np.array(candidates)))
        odds = np.logaddexp(odds, _without_multiples(view, periods, found))
        if np.count_nonzero(odds > odds.max() - _DECISIVE) == 1:
            break
    finding = likeliest(candidates, odds if np.isfinite(odds.max()) else np.zeros(len(odds)))
    return replace(finding, like_noise=bool(odds.max() < 0))


def _weigh(view: View, periods: Floats) -> Floats:
    most = np.where(periods > _MOST_ORDER, _MOST_ORDER, math.inf)
    odds = np.array([evidence(view, *each, try_bpsk=True) for each in zip(periods.tolist(), most, strict=True)])
    # The Bayes factor's model fits few segments less well than many. With this term, fitted on simulated validation
    # records, every candidate is given the same mean probability.
    return np.asarray(odds - np.log(np.minimum(len(view.samples) / periods, 64)) / 2)


def _without_multiples(view: View, periods: Floats, odds: Floats) -> Floats:
    """A code without data fits any multiple of its period too: pass the odds of a multiple on to the period."""
    ratios = periods[:, None] / periods
    divides = np.abs(ratios - np.round(ratios)) < 1e-4 * ratios
    best = odds.argmax()
    if divides[best].sum() > 1:
        sure = takewhile(lambda step: step[1] > 0.95, Combs(view).divisions(periods[best]))
        fundamental = min((period for period, _ in sure), default=periods[best])
        shortest = np.where(divides[best] & (periods > 0.99 * fundamental), periods, math.inf).argmin()
        if shortest != best:
            total = np.logaddexp.reduce(odds[divides[:, shortest]])
            odds = np.where(divides[:, shortest], -math.inf, odds)
            odds[shortest] = total
    return odds
