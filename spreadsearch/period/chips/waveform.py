"""From one period of one transmitter's waveform to its carrier, its number of chips and their values.

Frequencies are in cycles a period, so a code of N chips has its first nulls at ±N.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft, special

from spreadsearch.period.arrays import Floats, Samples, phasors, vertex

FEWEST_CHIPS = 7
_ALL_COUNTS_TO = 64  # a shorter code's chip-rate line is lost among its other lines
_LOBES = 3
_MOST_ENERGY = 0.6  # that chips can explain, as a share of the power in their main lobe


@dataclass(frozen=True)
class Chips:
    """Matched-filter outputs, taken as ±`size` in Gaussian noise of `variance`."""

    values: Floats
    timing: float  # the middle of the first chip, in chips
    size: float
    variance: float
    quadrature: float  # the variance at right angles to the signal: noise, without the overlap of filtered chips
    log_odds: float  # of two levels, against one Gaussian
    eye: float  # the share by which the outputs shrink at the worst timing; near 0 for a wrong number of chips

    @property
    def log_ratios(self) -> Floats:
        return 2 * self.size * self.values / self.variance

    @property
    def wrong(self) -> float:
        return float(special.ndtr(-self.size / math.sqrt(self.variance)))

    def impulses(self, length: int) -> Samples:
        """The spectrum, in `length` bins, of an impulse in the middle of each chip, as tall as its expected value."""
        bins, count = bin_numbers(length), len(self.values)
        spectrum = fft.fft(np.tanh(self.log_ratios / 2))[bins % count]
        return np.asarray(spectrum * np.exp(-2j * np.pi * self.timing / count * bins), np.complex64)


def bin_numbers(length: int) -> NDArray[np.intp]:
    return fft.ifftshift(np.arange(length) - length // 2)


def peak_frequency(values: Samples, low: float, high: float) -> float:
    """Of the strongest tone from `low` to `high`, which may lie beyond the edge of the band."""
    power = np.abs(fft.fft(values, 4 * len(values)))
    bins = np.arange(math.floor(4 * low), math.ceil(4 * high) + 1)
    best = bins[power.take(bins, mode="wrap").argmax()]
    return float(best + vertex(*power.take(best + np.arange(-1, 2), mode="wrap"))) / 4


def carrier_of(waveform: Samples, band: NDArray[np.intp]) -> float:
    """Squaring removes the chips. It cannot tell carriers half the band apart, so the one in `band` is taken."""
    length = len(waveform)
    middle = 0 if len(band) > 0.9 * length else (band[0] + len(band) // 2 + length // 2) % length - length // 2
    near = np.abs((np.arange(length) - middle + length / 2) % length - length / 2) <= 0.75 * len(band)
    reach = min(len(band) / 2, length / 4)
    return peak_frequency(fft.ifft(fft.fft(waveform) * near) ** 2, 2 * (middle - reach), 2 * (middle + reach)) / 2


def best_chips(spectrum: Samples, likely: Collection[int], possible: int) -> Chips:
    """The chips of a waveform without its carrier, at the count that fits best.

    The `likely` counts are other transmitters'. `possible` is that of one sample a chip, which leaves no line.
    """
    counts = {*likely, possible, *range(FEWEST_CHIPS, min(_ALL_COUNTS_TO, possible)), *_chip_rate_lines(spectrum)}
    powers = np.cumsum(np.bincount(np.abs(bin_numbers(len(spectrum))), np.abs(spectrum) ** 2))
    best_score, best = -math.inf, possible
    for count in sorted(counts, key=lambda count: (count not in likely, -count)):
        # Half chips fit as well as whole ones, and follow a filter's ripple better, so more chips must explain more.
        weight = (1 + 0.15 * (count in likely)) / count**0.35
        if weight * powers[min(count, len(powers) - 1)] * _MOST_ENERGY > best_score:
            score = weight * _binary_energy(_matched_outputs(spectrum, count)[0])
            best_score, best = (score, count) if score > best_score else (best_score, best)
    return chips_of(spectrum, best)


def chips_of(spectrum: Samples, count: int) -> Chips:
    """`count` chips, at their best timing and phase."""
    outputs, timing, eye = _matched_outputs(spectrum, count)
    values, (power, quadrature) = outputs.real, _powers(outputs)
    size, variance = math.sqrt(power - quadrature), quadrature
    for _ in range(12):  # expectation-maximisation
        size = float(values @ np.tanh(size / variance * values)) / count
        variance = max(power - size**2, quadrature)
    log_odds = _log_ratio(values, size, variance) + count / 2 * (math.log(power / variance) + 1 - power / variance)
    return Chips(values, timing, size, variance, quadrature, log_odds, eye)


def _matched_outputs(spectrum: Samples, count: int) -> tuple[Samples, float, float]:
    """One for each chip, turned to the real axis; and their timing and eye, as in `Chips`."""
    bins = np.arange(max(1 - _LOBES * count, -(len(spectrum) // 2)), min(_LOBES * count, (len(spectrum) + 1) // 2))
    pulse = np.sinc(bins / count)
    aliases = np.zeros((2 * _LOBES, count), np.complex64)  # sampling once a chip folds the spectrum
    aliases.ravel()[bins + _LOBES * count] = spectrum[bins] * pulse / math.sqrt(pulse @ pulse)

    def sampled(timings: Floats) -> Samples:
        folded = phasors(timings[:, None] * np.arange(-_LOBES, _LOBES)) @ aliases
        values = fft.ifft(folded * phasors(timings[:, None] / count * np.arange(count)), norm="forward")
        return np.asarray(values * np.exp(-0.5j * np.angle((values * values).sum(axis=1, keepdims=True))))

    sizes = np.abs(sampled(np.arange(8) / 8).real).sum(axis=1, dtype=float)
    timing = (sizes.argmax() + vertex(*sizes.take(sizes.argmax() + np.arange(-1, 2), mode="wrap"))) / 8
    eye = float(1 - sizes.min() / (sizes.max() + 1e-20))
    return sampled(np.array([timing]))[0].astype(complex), float(timing), eye


def _powers(outputs: Samples) -> tuple[float, float]:
    """In phase, and in quadrature."""
    power, quadrature = (float(part @ part) / len(outputs) + 1e-20 for part in (outputs.real, outputs.imag))
    return power, min(max(quadrature, 1e-4 * power), 0.999 * power)


def _binary_energy(outputs: Samples) -> float:
    """That binary chips explain, less what they would of noise."""
    power, quadrature = _powers(outputs)
    return quadrature * _log_ratio(outputs.real, math.sqrt(power - quadrature), quadrature)


def _log_ratio(values: Floats, size: float, variance: float) -> float:
    """Of ±size in noise, against that noise alone."""
    scaled = size / variance * values
    return float(np.logaddexp(scaled, -scaled).sum()) - len(values) * (math.log(2) + size**2 / variance / 2)


def _chip_rate_lines(spectrum: Samples) -> list[int]:
    """Bins f and f − N of a code of N chips are in phase. The best N of each half octave, judged near f = N/2."""
    length, found = len(spectrum), []
    for low in _ALL_COUNTS_TO * 2 ** np.arange(0, math.log2(max(length / _ALL_COUNTS_TO, 1)), 0.5):
        bins = np.arange(int(0.25 * low), min(int(low), length // 2 + 1))
        size = fft.next_fast_len(2 * len(bins))
        lines = np.abs(fft.ifft(fft.fft(spectrum[bins], size) * fft.fft(spectrum[-bins].conj(), size)))
        counts = np.arange(int(low), min(int(1.42 * low), 2 * bins[-1]) + 1)
        best = counts[np.argsort(-lines[counts - 2 * bins[0]])[: 5 if low < 300 else 2]]
        found += best.tolist()
    return found
