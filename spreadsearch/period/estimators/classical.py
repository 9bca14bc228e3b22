"""Spectrum reprocessing and the cepstrum, given every advantage that does not change what they are.

The record is whitened, and cut into overlapping segments that suit each period, since data flips the signs within a
long one. The second spectra are averaged, and judged at the period against their own spread in noise.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from spreadsearch.period.arrays import Floats, Samples, power_of
from spreadsearch.period.estimators.conditioning import View, views
from spreadsearch.period.estimators.finding import Finding, likeliest, likeliest_or_none
from spreadsearch.period.estimators.lags import Profile, normal_score
from spreadsearch.period.estimators.multiples import likeliest_divisor

Classical = Literal["reprocessing", "cepstrum"]
_PERIODS_A_SEGMENT = 2
_SHORTEST = 8


def classical_period(samples: Samples, candidates: Sequence[float] | None, method: Classical) -> Finding:
    view = next(views(samples), View(samples))
    if candidates:
        periods = np.array(candidates)[:, None] / view.step
        return likeliest(candidates, [_scores(_profile(view, each[0], method), each)[0] for each in periods])
    best, winner = -math.inf, 0.0
    for low in _SHORTEST * 2 ** np.arange(math.log2(len(view.samples) / 1.99 / _SHORTEST)):
        profile = _profile(view, 1.5 * low, method)
        high = min(2 * low, len(view.samples) / 2)
        wholes = np.arange(math.floor(low * view.step), high * view.step + 0.5) / view.step
        scores = _scores(profile, wholes) - math.log(300 * len(wholes))
        if scores.max() > best:
            best, winner = scores.max(), wholes[scores.argmax()]
            # The last lags rest on few products, and are often tall.
            sound = np.arange(len(profile.shapes)) < max(0.8 * profile.reach, winner + 1) * profile.density
            winner /= likeliest_divisor(replace(profile, shapes=profile.shapes * sound), winner, view.step)[0]
    return likeliest_or_none([round(winner * view.step)], [best])


def _scores(profile: Profile, periods: Floats) -> Floats:
    """Roughly log likelihood ratios, and signed, so that even peaks below the noise are in order."""
    score = normal_score(*profile.comb(periods, 1))
    return score * np.abs(score) / 2


def _profile(view: View, period: float, method: Classical) -> Profile:
    size = min(max(1 << round(math.log2(_PERIODS_A_SEGMENT * period)), 16), len(view.samples))
    segments = sliding_window_view(view.samples, size)[:: size // 2]
    spectra = power_of(fft.fft(segments, 2 * size))
    if method == "cepstrum":
        spectra = np.log(spectra + np.float32(1e-6))
    # Zeros at the band's edge give lags of half a sample, which a view with a step other than 1 needs.
    density = 1 if view.step == 1 else 2
    second = fft.rfft(fft.fftshift(spectra - spectra.mean(1, keepdims=True), axes=1), 2 * size * density)
    energies = power_of(second[:, : size * density]).mean(0) / (size - np.arange(size * density) / density)
    return Profile.levelled(energies, np.full(len(energies), (3 * len(segments) + 1) / 4), density)
