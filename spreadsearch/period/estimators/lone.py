"""The period of a lone transmitter, which need not be judged by the heights of a comb's teeth.

Its segments have rank one at the period, and one waveform explains no more of the power at any multiple. A tall
sidelobe gives a tooth as a period does, but explains less. Several transmitters pass for one only at a multiple where
their carriers stay in step through all m segments, which has a chance of about 1/m.
"""

import math
from typing import NamedTuple

from spreadsearch.period.estimators.combs import SHORTEST_PERIOD
from spreadsearch.period.estimators.conditioning import View
from spreadsearch.period.estimators.evidence import Explained, explained

_FACTORS = (1, 2, 3, 4)  # by which periods are multiplied and divided
_SAMPLES = 1 << 14  # compared, unless they hold too few segments
_FEWEST_SEGMENTS = 4
_TIMING_LOSS = 0.03  # of a share, from the few timings that are tried


class Lone(NamedTuple):
    period: float
    segments: float  # in which the transmitter was seen to be alone
    fit: Explained


def lone_period(view: View, period: float, weighed: float) -> Lone | None:
    """The shortest period that explains as much as any. None if there seem to be several transmitters, or in doubt.

    `weighed` had the best Bayes factor, and the combs made `period` of it. It takes a clear lead to overrule them.
    """
    samples = min(len(view.samples), max(_SAMPLES, 8 * period))
    multiples = [period * factor for factor in _FACTORS]
    parts = [base / factor for base in (period, weighed) for factor in _FACTORS]
    periods = {
        round(each, 6): each for each in parts + multiples if SHORTEST_PERIOD <= each <= samples / _FEWEST_SEGMENTS
    }
    trials = [Lone(each, samples / each, explained(view, each, samples / each + 1)) for each in periods.values()]
    trials = sorted(trial for trial in trials if not trial.fit.is_pulse)
    for trial in trials:
        share = min(max(trial.fit.share, 0), 1)
        noise = 3 * math.sqrt(2 * share * (1 - share) / samples)
        margins = [noise + _aliasing(view, trial, other) if trial.period in multiples else 0.0 for other in trials]
        rivals = ((1 - _TIMING_LOSS) * other.fit.share - margin for other, margin in zip(trials, margins, strict=True))
        if trial.fit.is_alone and share >= max(rivals):
            # In much noise, a half or a double of the period explains as much, for all that one can tell.
            return None if abs(trial.period / weighed - 1) > 0.1 and noise > 0.2 * share else trial
    return None


def _aliasing(view: View, trial: Lone, other: Lone) -> float:
    """The share that `other` may gain by being sampled at the same places each time: sharp chips interpolate badly."""
    loss = min(0.8 * other.fit.time_bandwidth / trial.period, 0.25)
    return other.fit.share * loss * max(_alignment(view, other) - _alignment(view, trial), 0)


def _alignment(view: View, trial: Lone) -> float:
    """1 if every period is sampled at the same places, and near 0 if those wander over a whole sample."""
    fraction = (trial.period * view.step + 0.5) % 1 - 0.5
    return 1 / (1 + (fraction * trial.segments) ** 2)
