"""The search for any period: combs propose a few, their Bayes factors rank them, and the best is checked."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import special

from spreadsearch.period.estimators.combs import CLEAR_HEIGHT, SHORTEST_PERIOD, Combs, Proposal
from spreadsearch.period.estimators.conditioning import View
from spreadsearch.period.estimators.evidence import evidence, explained
from spreadsearch.period.estimators.finding import LEAST_CONFIDENCE, Finding
from spreadsearch.period.estimators.lone import lone_period
from spreadsearch.period.estimators.weighing import most_segments, weigh, whole_if_near

# Time-bandwidth products, which are about half a code's chips. A short code may have a sidelobe as tall as a tooth.
_SURELY_A_CODE, _SHORT_CODE = 8.0, 32.0
# Doubts are taken from a period's log odds.
_FEW_CHIPS_DOUBT = 15.0  # any few chips in a row look faintly like a very short code
_COLOUR_DOUBT = 1.4  # for ripple × √samples: noise that is not white favours every period
_LEFTOVER_DOUBT = 15.0  # cancelling a known period is never perfect
# Whitening cannot follow the steep edge of a band. What it leaves rings for a few samples, like a very short code, but
# explains less than this share of the power. It also lends every period a little.
_RIPPLE_SHARE, _FILTER_DOUBT = 0.25, 6.0
_LEAST_CHANCE = 0.97  # of not being a multiple, which misleads more than no answer does
# Two or three low teeth may be the tallest of a fading comb. They need this confidence, and this chance.
_LEAST_OF_FEW_TEETH = (0.97, 0.995)


class _Code(NamedTuple):
    period: float
    log_odds: float
    share: float  # of the power, that the period explains
    time_bandwidth: float


class BlindSearch:
    """The search in one view. Its periods count the view's samples, but for `known` and those of a finding.

    What is left of signals of the `known` periods is passed over.
    """

    def __init__(self, view: View, known: Sequence[float] = ()) -> None:
        self.view = view
        self._known = [period / view.step for period in known]
        self._combs = Combs(view)

    def finding(self) -> Finding:
        view = self.view
        weighed: list[tuple[float, float]] = []
        for log_odds, period in sorted(map(self._weigh, self._combs.shortlist(self._known)), reverse=True):
            if all(abs(period - other) > 1.5 for _, other in weighed):  # several proposals may climb one peak
                weighed.append((log_odds, period))
        codes = self._codes(weighed)
        code = next(codes, None)
        if code is None:  # odds above 0 were refuted
            return Finding(None, max((float(special.expit(odds)) for odds, _ in weighed if odds <= 0), default=0.0))
        if code.time_bandwidth < _SURELY_A_CODE:
            # It may be one chip, which recurs too. Then a much longer period explains as much of the power.
            longer = (other for other in codes if other.period > 6 * code.period and other.share > 0.6 * code.share)
            code = next(longer, code)
        if code.time_bandwidth < _SURELY_A_CODE and code.share < _RIPPLE_SHARE and not view.white:
            return Finding(None, 0.0)
        period, chance, share = self._fundamental(code)
        in_range = SHORTEST_PERIOD / view.step <= period <= view.longest
        if not in_range or share < view.least_share or self._combs.is_leftover(period, self._known):
            return Finding(None, 0.0)
        period = period if period == code.period else whole_if_near(view, period)
        confidence = chance * float(special.expit(code.log_odds))
        few_teeth = len(view.samples) < 3.6 * period and self._combs.height(period) < 4 * CLEAR_HEIGHT
        least_confidence, least_chance = _LEAST_OF_FEW_TEETH if few_teeth else (LEAST_CONFIDENCE, _LEAST_CHANCE)
        if confidence < least_confidence or chance < least_chance:
            return Finding(None, confidence, withheld=period * view.step)
        return Finding(round(period * view.step, 4), confidence)

    def _fundamental(self, code: _Code) -> tuple[float, float, float]:
        """The code's own period, the probability that this is no multiple or fraction of it, and its share."""
        period, chance = self._combs.fundamental(self._combs.tallest_multiple(code.period))
        direct, direct_chance = self._combs.fundamental(code.period)
        chance = max(chance, direct_chance) if math.isclose(period, direct) else chance
        is_short = code.time_bandwidth < _SHORT_CODE
        lone = lone_period(self.view, period, code.period) if is_short or chance < _LEAST_CHANCE else None
        if lone is None:
            return period, chance, code.share
        # Only under slow data can several transmitters stay in step, and the search is drawn to wherever they do.
        slow = self._combs.slow_data(lone.period)
        lone_odds = max(lone.segments / (1 + 2 * slow), 1)
        if math.isclose(lone.period, period):
            return period, chance / (chance + (1 - chance) / lone_odds), code.share
        # If the combs' period shows only one waveform too, there are not several transmitters: it is a tall sidelobe.
        combs_in_doubt = slow < 0.5 or chance < _LEAST_CHANCE or explained(self.view, period).is_alone
        if lone.fit.time_bandwidth < _SHORT_CODE and combs_in_doubt:
            odds = lone.segments if math.isclose(lone.period, code.period) else lone_odds  # two tests then agree
            return lone.period, odds / (odds + 1), lone.fit.share
        return period, chance, code.share

    def _codes(self, weighed: list[tuple[float, float]]) -> Iterator[_Code]:
        """The periods that are likelier than noise, and are not a single pulse, and stand out from those nearby."""
        view = self.view
        for odds, period in weighed:
            if odds <= 0:
                return
            fit = explained(view, period)
            if fit.is_pulse:
                continue
            # Whatever also lifts an unrelated period, such as a chip rate or what is left of a tone, is not a code.
            own = max(found.height for found in self._combs.propose(period - 0.5, period + 0.5))
            decoy = self._decoy(period, own)
            doubt = 2 * max(self._weigh(decoy)[0], 0) + _COLOUR_DOUBT * view.colour * len(view.samples) ** 0.5
            doubt += _FEW_CHIPS_DOUBT * (fit.time_bandwidth < _SURELY_A_CODE) + _FILTER_DOUBT * (not view.white)
            if self._known:
                doubt += _LEFTOVER_DOUBT + 3 * max(self._scrambled_odds(period), 0)
            if odds > doubt and (decoy.log_odds < 10 or decoy.height < own / 2):
                yield _Code(period, odds - doubt, fit.share, fit.time_bandwidth)

    def _weigh(self, proposal: Proposal) -> tuple[float, float]:
        # Ripple, or what is left of a strong signal, gives a comb a heavier tail.
        return weigh(self.view, proposal, trust_comb=not (self.view.colour or self._known))

    def _scrambled_odds(self, period: float) -> float:
        """With random signs, which keep only the sizes: a cancelled signal leaves spikes at the ends of its chips."""
        signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), len(self.view.samples))
        return evidence(View(self.view.samples * signs), period, most_segments(self.view, period))

    def _decoy(self, period: float, height: float) -> Proposal:
        """The best of some shorter periods. Near a clear comb, the very best may be another code, and is let off."""
        edges = period * (np.linspace(0.77, 0.97, 4) if height > CLEAR_HEIGHT else np.array([0.77, 0.97]))
        best = [max(self._combs.propose(*pair), key=lambda each: each.log_odds) for pair in pairwise(edges.tolist())]
        return sorted(best, key=lambda each: each.log_odds)[len(best) // 2]
