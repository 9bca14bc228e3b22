"""The combs of one view: which periods they propose, and which shorter period a comb is only a multiple of.

A comb is the energy of the record's correlation with itself at the multiples of a period, which are its teeth.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from spreadsearch.period.estimators.conditioning import View
from spreadsearch.period.estimators.lags import WORK, Profile, lag_profile, normal_score
from spreadsearch.period.estimators.multiples import first_tooth, likeliest_divisor, slow_data_chance

_SMALLEST_WINDOW = 8
_WIDEST_WINDOW = 1 << 19
SHORTEST_PERIOD = 0.85 * _SMALLEST_WINDOW  # a window serves the octave that starts at this share of it
CLEAR_HEIGHT = 10.0  # of a comb that noise cannot have shaped
_MULTIPLES = np.arange(1, 13)


class Effort(NamedTuple):
    """How the work is spent. A longer record gets more products for each window, and is spared in other ways."""

    work: int = WORK
    octaves: int = 1  # of periods, that share a window
    density: int = 2  # lags a sample
    shortlist: int = 8  # proposals that are weighed

    @classmethod
    def for_record(cls, samples: int) -> "Effort":
        if samples > 1 << 19:
            return cls(4 * WORK, octaves=2, density=1, shortlist=3)
        return cls(octaves=2, shortlist=4) if samples > 1 << 17 else cls()


class Proposal(NamedTuple):
    period: float
    error: float  # how far from the true period it may be
    log_odds: float  # rough
    height: float  # in standard deviations of noise


def longest_period(view: View) -> float:
    """Half the record, even if its ends were dropped."""
    return len(view.samples) / 1.85


class Combs:
    """Periods count the view's samples. Each size of window is correlated once, when it is first needed."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._effort = Effort.for_record(len(view.samples))
        self._longest = longest_period(view)
        self._profiles: dict[int, Profile] = {}

    def shortlist(self, known: list[float]) -> list[Proposal]:
        """The periods that are worth weighing, without what is left of signals of the `known` periods."""
        if self._longest <= SHORTEST_PERIOD:
            return []
        lows = SHORTEST_PERIOD * 2 ** np.arange(math.log2(self._longest / SHORTEST_PERIOD))
        proposals = [found for low in lows.tolist() for found in self.propose(low, min(2 * low, self._longest))]
        tallest = sorted(proposals, key=lambda proposal: -proposal.height)
        likeliest = sorted(proposals, key=lambda proposal: -proposal.log_odds)
        kept: list[Proposal] = []
        count = self._effort.shortlist
        for proposal in likeliest[:count] + tallest[: count * (tallest[0].height > 2 * CLEAR_HEIGHT)]:
            if proposal.height < tallest[0].height / 5:
                continue
            fundamental, chance = self.fundamental(proposal.period)
            if self.is_leftover(fundamental, known):
                continue
            # Several transmitters may show best at a multiple, where some of them are in step.
            in_doubt = chance < 0.99 or proposal.height < 2 * CLEAR_HEIGHT
            for period in (fundamental, proposal.period) if in_doubt else (fundamental,):
                error = proposal.error * period / proposal.period
                if period >= SHORTEST_PERIOD and all(abs(period - other.period) > error / 2 for other in kept):
                    kept.append(proposal._replace(period=period, error=error))
        return kept

    def propose(self, low: float, high: float) -> list[Proposal]:
        """The best whole periods and the best fractional one, in a range of at most an octave."""
        window = self._window(math.sqrt(low * high))
        profile, step = self._profile(window), self.view.step
        teeth = profile.teeth(max(window, low))
        whole = np.arange(math.ceil(low * step), math.floor(high * step) + 1) / step
        grids = [(np.arange(low, high, 1 / profile.density / teeth), 1)] + [(whole, 2)] * (step < 2 * teeth)
        proposals = []
        for periods, count in grids:
            excess, shapes = profile.comb(periods, teeth)
            scores = np.maximum(normal_score(excess, shapes), 0) ** 2 / 2 - math.log(len(periods) or 1)
            for index in np.argpartition(-scores, min(count, len(scores)) - 1)[:count] if len(scores) else ():
                height = excess[index] * math.sqrt(shapes[index])
                proposals.append(Proposal(float(periods[index]), 2 / profile.density / teeth, scores[index], height))
        return proposals

    def height(self, period: float) -> float:
        """In standard deviations of noise."""
        return _height(self._clearest_profile(period), period)

    def fundamental(self, period: float) -> tuple[float, float]:
        """The period of which `period` is a multiple, which may be itself, and the probability of that."""
        periods, chances = zip(*self.divisions(period), strict=True)
        multiple = first_tooth(self._clearest_profile(periods[-1]), periods[-1], self.slow_data(periods[-1]))
        return periods[-1] * multiple, math.prod(chances)

    def divisions(self, period: float) -> Iterator[tuple[float, float]]:
        """What is left of a period after each division, and the probability of that step. The last divides by 1."""
        divisor = 0
        while divisor != 1:
            profile = self._clearest_profile(period)
            divisor, chance = likeliest_divisor(profile, period, self.view.step, self.slow_data(period))
            yield (period := period / divisor), chance

    def tallest_multiple(self, period: float) -> float:
        """A part of a period fits too, through those teeth of its comb that are the period's own."""
        profile = self._clearest_profile(period)
        multiples = period * _MULTIPLES[period * _MULTIPLES <= max(self._longest, period)]
        tallest = max(multiples.tolist(), key=partial(_height, profile))
        return tallest if _height(profile, tallest) > max(1.15 * _height(profile, period), CLEAR_HEIGHT) else period

    def is_leftover(self, period: float, known: list[float]) -> bool:
        """Whether the comb of this period owes its height to the teeth of a known one."""
        profile = self._profile(self._window(period))
        lags = period * np.arange(1, profile.teeth(period) + 1, dtype=np.float64)
        for other in known:
            shared = np.abs((lags / other + 0.5) % 1 - 0.5) < min(max(3 / other, 0.005), 0.05)
            if _divides(period, other) or shared[0]:
                return True
            if profile.excess(lags[~shared])[0] < 0.5 * profile.excess(lags)[0]:
                return True
        return False

    def _clearest_profile(self, period: float) -> Profile:
        """Longer windows show more, if the data is slow."""
        spans = (1, 2, 4, 8) if self.slow_data(period) > 0.5 else (1,)
        windows = {self._window(min(period * span, max(self._longest, period))) for span in spans}
        return max(map(self._profile, sorted(windows)), key=lambda profile: _height(profile, period))

    def slow_data(self, period: float) -> float:
        """The probability that a data symbol lasts many periods."""
        window = self._window(period)
        profile = self._profile(window)
        (excess,), _ = profile.comb(np.array([period]), profile.teeth(period))
        return slow_data_chance(self.view, period, max(excess, 0) / window)

    def _window(self, period: float) -> int:
        """A window shared by two octaves is that of the upper: a short one would lose more than a long one does."""
        octave = max(math.floor(math.log2(period / SHORTEST_PERIOD)), 0)
        return min(_SMALLEST_WINDOW << octave + -octave % self._effort.octaves, _WIDEST_WINDOW)

    def _profile(self, window: int) -> Profile:
        if window not in self._profiles:
            self._profiles[window] = lag_profile(self.view, window, self._effort.work, self._effort.density)
        return self._profiles[window]


def _divides(part: float, whole: float) -> bool:
    return abs(whole / part - max(round(whole / part), 1)) < 0.01


def _height(profile: Profile, period: float) -> float:
    excess, shapes = profile.comb(np.array([period]), profile.teeth(period))
    return float(excess[0] * math.sqrt(shapes[0]))
