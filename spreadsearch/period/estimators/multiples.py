"""Whether a period is only a multiple of a shorter one.

One transmitter gives a comb of equal teeth. Several on different carriers add with other phases at each multiple of the
period, so their teeth fade as Rayleigh's law has it, and any multiple may be the tallest. The teeth at the fractions
j/n of a period are therefore weighed between two laws: that of fading teeth, and that of a code's own sidelobes.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from spreadsearch.period.arrays import Floats
from spreadsearch.period.estimators.conditioning import PHASES, View
from spreadsearch.period.estimators.lags import Profile

_TEETH = 128  # looked up for each divisor
_EVERY_DIVISOR, _EVERY_PRIME = 48, 1 << 13  # other divisors are reached in several steps
_EDGES = np.concatenate([[0], np.geomspace(1e-3, 50, 60)])  # of bins of a tooth's height, as a share of the own teeth's
_RATIOS = np.sqrt(_EDGES[:-1] * _EDGES[1:])
_LEAST_SIDELOBES = 0.003  # their mean, in the same unit
_FAST_DATA_MULTIPLES = 0.05  # with a symbol a period, a multiple seldom fits best in the first place
_FRACTION_DOUBT = 2.0  # in log odds, of dividing a whole number of samples into a fraction


def likeliest_divisor(profile: Profile, period: float, step: float = 1.0, slow: float = 0.5) -> tuple[int, float]:
    """How many true periods `period` spans, and the probability of that.

    `step` is the view's, and `slow` is from `slow_data_chance`.
    """
    divisors, fractions, factors = _divisors()
    count = int(np.searchsorted(divisors, period / 1.9))
    teeth = min(profile.teeth(period), _TEETH)
    (own,), (own_shape,) = profile.comb(np.array([period]), teeth)
    if own <= 0 or not count:
        return 1, 1.0
    divisors = divisors[:count]
    # The lags of each divisor are those that no smaller one has, so that their evidence adds up.
    span = min(profile.reach / period, teeth + 1)
    between, shapes = _excess(profile, period, np.arange(_TEETH) * math.ceil(span) // _TEETH + fractions[:count])
    kinds = 1 + np.count_nonzero(np.diff(np.sort(fractions[:count])), axis=1)
    shapes *= np.minimum(1, kinds * math.ceil(span) / _TEETH)  # a tooth taken twice counts once

    # Cube roots of energies are nearly normal. A height h adds 2h to the noise's variance, and is itself uncertain by
    # its bin and as the own teeth's is.
    heights = own * _RATIOS
    doubt = 0.01 + min((1 + 2 * own) / own**2 / own_shape, 0.25)
    variances = ((1 + 2 * heights) / shapes[:, None] + doubt * heights**2) / np.cbrt(1 + heights) ** 4 / 9
    misses = (np.cbrt(1 + between) + 1 / (9 * np.maximum(shapes, 1)))[:, None] - np.cbrt(1 + heights)
    fits = -(misses**2 / variances + np.log(variances)) / 2
    fits = np.exp(fits - fits.max(axis=1, keepdims=True))
    as_teeth = np.vecdot(fits, _fading(np.minimum(kinds * span, 12).round(), min(teeth, 12), slow))
    as_sidelobes = fits @ _sidelobes(profile, period, teeth, own)
    gains = np.log(as_teeth + 1e-30) - np.log(as_sidelobes + 1e-30)

    odds = gains + np.log(2 / divisors**2)
    odds[: len(factors)] += factors[:count, :count] @ gains[: len(factors)]
    if _is_whole(period * step):
        odds -= _FRACTION_DOUBT * ~_is_whole(period * step / divisors)
    odds = np.append(0.0, odds)
    best = int(np.append(1, divisors)[odds.argmax()])
    # A further division is left to the next step, so here it counts in favour.
    agreeing = np.append(best == 1, (divisors % best == 0) & (best > 1))
    return best, float(special.softmax(odds)[agreeing].sum())


def first_tooth(profile: Profile, period: float, slow: float) -> int:
    """1, unless the comb is only that of two longer periods, such as 2 and 3 times this one: then the shorter of them.

    Two such combs leave every multiple empty that has no small factor, which fading does not.
    """
    multiples = np.arange(1, min(profile.teeth(period), _TEETH) + 1)
    unshared = multiples[np.gcd(multiples, 210) == 1]
    (every, _), (rest, shape) = (profile.excess(period * each.astype(np.float64)) for each in (multiples, unshared))
    if (slow > 0.01 and len(unshared) < 4) or rest + 2 / np.sqrt(shape) > 0.15 * every:
        return 1
    return int(multiples[np.argmax(profile.excess(period * multiples[:, None].astype(np.float64))[0] > 0.5 * every)])


def slow_data_chance(view: View, period: float, energy: float) -> float:
    """The probability that symbols last many periods. If they do not, the data averages the fading away.

    `energy` is the squared correlation coefficient at a tooth. Slow data lets it add up over the whole record.
    """
    count, log_odds = min(len(view.samples), round(64 * period)), 0.0
    for lag in period * np.arange(1, min(5, 0.9 * count / period)):
        whole, phase = divmod(round(lag * PHASES), PHASES)
        later = (view.advanced[phase] if phase else view.samples)[whole:count]
        found = abs(np.vdot(view.samples[: len(later)], later)) ** 2 / len(later)  # exponential, of mean 1 in noise
        slow, fast = 1 + energy * len(later), 1 + energy * min(period, len(later))
        log_odds += found / fast - found / slow + math.log(fast / slow)
    return float(special.expit(log_odds))


def _excess(profile: Profile, period: float, multiples: Floats) -> tuple[Floats, Floats]:
    """Lags near zero are moved on by a period, since even noise is correlated there."""
    return profile.excess(period * (multiples + (multiples < 1 / 8)))


def _fading(between: Floats, own: int, slow: float) -> Floats:
    """The chance of each bin, for the ratio of the mean heights of two sets of that many teeth."""

    def ratio(first: Floats | float, second: float) -> Floats:
        return np.diff(special.fdtr(2 * first, 2 * second, _EDGES))

    counts, which = np.unique(np.maximum(0.6 * between, 1), return_inverse=True)  # later teeth have less weight
    faded = ratio(counts[:, None], max(0.6 * own, 1))[which]
    # One transmitter's teeth are steady. Carriers that differ by a simple fraction of a turn never average out.
    with_slow_data = 0.25 * ratio(30, 30) + 0.6 * faded + 0.15 * ratio(1, 1)
    return slow * with_slow_data + (1 - slow) * _FAST_DATA_MULTIPLES * (0.7 * ratio(8, 8) + 0.3 * faded)


def _sidelobes(profile: Profile, period: float, teeth: int, own: float) -> Floats:
    """The chance of each bin, for a squared normal variable whose mean is measured on combs moved off the teeth."""
    offsets = np.arange(1, 257) * (math.sqrt(5) - 1) / 2 % 1
    excess, shapes = _excess(profile, period, offsets[:, None] + np.arange(teeth))
    middle, high = np.quantile(excess, [0.5, 0.9])
    noise = np.diff(special.gammaincinv(shapes.mean(), [0.5, 0.9]))[0] / shapes.mean()  # that distance in noise alone
    mean = math.sqrt(max((high - middle) ** 2 - 1.3 * noise**2, 0)) / 2.25 / own
    mean = min(max(mean + _LEAST_SIDELOBES, 1 / period), 0.1)  # a code has at most a chip a sample
    chances = -np.diff(special.erfc(np.sqrt(_EDGES / (2 * mean))))
    return np.asarray(np.where(_RATIOS < 0.75, chances, chances / 100))  # a sidelobe as tall as the peak is a period


def _is_whole(samples: Floats | float) -> NDArray[np.bool_]:
    return np.asarray(np.abs(samples - np.round(samples)) < 0.01)


@cache
def _divisors() -> tuple[NDArray[np.intp], Floats, NDArray[np.bool_]]:
    """The divisors n; for each, `_TEETH` fractions j/n in lowest terms; and which small ones divide which."""
    tried = np.arange(_EVERY_PRIME) > 1
    for factor in range(2, math.isqrt(_EVERY_PRIME) + 1):
        tried[factor * factor :: factor] = False
    tried[2 : _EVERY_DIVISOR + 1] = True
    divisors, spread = np.flatnonzero(tried), np.arange(_TEETH) * 49 % _TEETH / _TEETH
    fractions = (1 + (spread * (divisors[:, None] - 1)) // 1) / divisors[:, None]
    small = divisors[divisors <= _EVERY_DIVISOR]
    for row, divisor in enumerate(small):
        coprime = np.flatnonzero(np.gcd(np.arange(divisor), divisor) == 1)
        fractions[row] = coprime[(spread * len(coprime)).astype(int)] / divisor
    return divisors, fractions, (small[:, None] % small == 0) & (small[:, None] > small)
