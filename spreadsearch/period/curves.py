"""The curves that show why a recording has its periods, for plotting."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

from spreadsearch.period.arrays import Floats, Samples, power_of, whole_rows
from spreadsearch.period.estimators.cancelling import without_period
from spreadsearch.period.estimators.conditioning import View, views
from spreadsearch.period.estimators.lags import lag_profile

_BINS = 1024
_POINTS = 1200
_TEETH = 8.5


class Spectrum(NamedTuple):
    frequencies: Floats  # cycles a sample
    decibels: Floats  # over the median


class Comb(NamedTuple):
    period: float | None
    lags: Floats  # samples
    heights: Floats  # of the correlation's energy, in standard deviations of noise: the greatest since the last lag


def spectrum(samples: Samples) -> Spectrum:
    size = min(_BINS, len(samples) // 8)
    pieces = whole_rows(samples, size)
    power = fft.fftshift(power_of(fft.fft(pieces * np.hanning(size).astype(np.float32))).mean(axis=0)) + 1e-30
    frequencies = fft.fftshift(fft.fftfreq(size))
    shown = (frequencies >= 0) | np.iscomplexobj(samples)
    return Spectrum(frequencies[shown], 10 * np.log10(power[shown] / np.median(power)))


def combs(samples: Samples, periods: Sequence[float]) -> list[Comb]:
    """One for each period, with the stronger ones cancelled; or one over many lags, if there is no period."""
    found = []
    for index, period in enumerate(periods or [len(samples) / 32]):
        samples = without_period(samples, periods[index - 1]) if index else samples
        view = next(views(samples), View(samples))
        window = 1 << max(round(np.log2(period / view.step)), 3)
        profile = lag_profile(view, window)
        # Even noise is correlated at the first lags, and the last have too few products.
        last = min(_TEETH * period / view.step, 0.9 * profile.reach)
        places = np.arange(int(min(period / view.step, last) / 8 * profile.density), int(last * profile.density))
        heights = (profile.energies[places] - 1) * np.sqrt(profile.shapes[places])
        firsts = np.arange(0, len(places), len(places) // _POINTS + 1)
        lags = places[firsts] / profile.density * view.step
        found.append(Comb(period if periods else None, lags, np.maximum.reduceat(heights, firsts).astype(float)))
    return found
