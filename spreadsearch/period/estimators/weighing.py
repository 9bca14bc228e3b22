"""From a comb's rough proposal to an exact period and its odds against noise."""

import math

import numpy as np

from spreadsearch.period.arrays import vertex
from spreadsearch.period.estimators.combs import SHORTEST_PERIOD, Proposal, longest_period
from spreadsearch.period.estimators.conditioning import View
from spreadsearch.period.estimators.evidence import evidence
from spreadsearch.period.estimators.lags import WORK
from spreadsearch.period.estimators.segments import correlations, cut, departure

_COMB_DOUBT = 8.0  # in log odds: there are many octaves, and the tail of a comb in noise is known only roughly
_MOST_COMB_ODDS = 25.0  # beyond this, the odds of combs from different windows cannot be compared
_CLOCK_ERROR = 1e-5  # a period this near a whole number of samples is given as whole


def weigh(view: View, proposal: Proposal, *, trust_comb: bool) -> tuple[float, float]:
    """The log odds against noise, and the period that has them.

    Octaves are equally likely beforehand, and so are whole and fractional periods. With `trust_comb`, the comb's own
    odds count too. They are those of many transmitters, none of which need stand out.
    """
    most = most_segments(view, proposal.period)
    log_range = math.log(max(longest_period(view) / SHORTEST_PERIOD, 2))
    log_prior = -math.log(2 * proposal.period * log_range)  # for one sample
    fraction = _refine(view, proposal, most)
    odds = evidence(view, fraction, most) + log_prior - math.log(most)
    wholes = {round(period * view.step) / view.step for period in (proposal.period, fraction)}
    within = [whole for whole in wholes if abs(whole - proposal.period) <= 2 * proposal.error]
    whole_odds, whole = max(((evidence(view, whole, most), whole) for whole in within), default=(-math.inf, 0.0))
    whole_odds += log_prior - math.log(view.step)
    # A strong signal's model errors outweigh any prior, so a fraction must win clearly.
    is_whole = _is_near(view, whole, fraction) or whole_odds > odds - 3 - abs(odds) / 50
    comb_odds = min(proposal.log_odds - _COMB_DOUBT, _MOST_COMB_ODDS + math.log1p(max(proposal.height, 0)))
    total = np.logaddexp.reduce([odds, whole_odds, comb_odds if trust_comb else -math.inf])
    return float(total), whole if is_whole else fraction


def whole_if_near(view: View, period: float) -> float:
    """The nearest whole number of the recording's samples, if the record cannot tell the period from that."""
    whole = round(period * view.step) / view.step
    return whole if _is_near(view, whole, period) else period


def most_segments(view: View, period: float) -> int:
    """Enough to outdo the comb that proposed the period, at a like cost."""
    affordable = max(math.sqrt(64 * WORK / period), WORK / 256 / period**0.5)
    return int(min(math.ceil(len(view.samples) / period) + 1, affordable))


def _refine(view: View, proposal: Proposal, most: int) -> float:
    """Climb to the period at which the segments agree best, with more segments as the error shrinks."""
    period, error = proposal.period, max(proposal.error, 0.5 / most)
    while True:
        count = min(most, math.ceil(3 / error))
        trials = period + error * np.linspace(-1, 1, 9)
        # All trials must have segments of one length, to be comparable.
        grams = (correlations(cut(view, trial, 1, count, round(period)).rows) for trial in trials)
        agreement = np.array([departure(gram, round(period))[0] for gram in grams], np.float64)
        best = int(np.clip(agreement.argmax(), 1, 7))
        period, error = float(trials[best] + vertex(*agreement[best - 1 : best + 2]) * error / 4), error / 3
        if count == most:
            return period


def _is_near(view: View, whole: float, period: float) -> bool:
    clock = min(_CLOCK_ERROR * whole, 0.1 / view.step)
    return abs(whole - period) < max(0.25 / most_segments(view, period), clock)
