"""From a receiver's samples to views of them in which the noise is white and of unit power."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from spreadsearch.period.arrays import Samples, phasors, power_of, unit_power

PHASES = 4  # delays are rounded to a quarter of a sample
_FEWEST_BINS = 32
_FINE_BINS = 17
_SKIRT_BINS = 1200  # a narrower band, where lines have most of the power, may be only their leakage
_FEWEST_COMB_LINES = 8
_CLOCK_SHARE = 0.82  # a square wave's fundamental has 8/π² of its power, and a little more of its strong lines'
_TAPER = 0.03  # of the record at each end, to hold in the leakage of strong tones


@dataclass(frozen=True)
class View:
    """Samples of unit power. Periods found in them are multiplied by `step` to count the recording's samples."""

    samples: Samples
    step: float = 1.0
    white: bool = False  # as it was recorded, with no filter
    longest: float = math.inf  # the longest period that could make this view's spectrum
    least_share: float = 0.0  # of the power, that a period must explain
    colour: float = 0.0  # the relative ripple that whitening left in the spectrum

    @cached_property
    def advanced(self) -> Samples:
        """Shape (PHASES, samples): row p is the signal p / PHASES of a sample later."""
        turn = phasors(fft.fftfreq(len(self.samples)).astype(np.float32) / PHASES)
        spectrum, rows = fft.fft(self.samples), np.tile(self.samples, (PHASES, 1))
        for row in rows[1:]:
            spectrum *= turn
            row[:] = fft.ifft(spectrum) if np.iscomplexobj(row) else fft.ifft(spectrum).real
        return rows


def views(samples: Samples) -> Iterator[View]:
    """Complex views to search, the most promising first. A real signal gives the upper half of its spectrum."""
    # Rounding a tone to integers leaves an error that repeats, so bands that hold no more than that count as empty.
    rounding = 0.125 * (samples.itemsize // 4) * len(samples) if (samples == samples.round()).all() else 0.0
    samples = samples - samples.mean()
    real, size = not np.iscomplexobj(samples), len(samples)
    spectrum = _spectrum(samples)
    power = power_of(spectrum)
    if not power.any():
        return
    plain = View(
        _without_clicks(fft.ifft(fft.ifftshift(spectrum)) if real else samples), len(samples) / len(power), True
    )
    width = min(max(len(power) // 256, 128), 1024, len(power) // 2) | 1
    line_level = math.log(len(power)) + 3  # noise passes it in one record out of 20
    if _is_white(power, width, line_level + 3):
        del samples, spectrum, power  # or they stay in memory for the whole search
        yield plain
        return

    taper = _TAPER if power.max() > 1000 * np.median(power) else 0.0
    if taper:
        spectrum = _spectrum(tapered(samples))
        power = power_of(spectrum)
    faintest = max(1e-7 * float(power.mean()), rounding)
    edges: Literal["reflect", "wrap"] = "reflect" if real else "wrap"
    floor = ndimage.median_filter(power, width, mode=edges) / math.log(2) + 1e-8 * power.mean()
    lines = power > line_level * floor

    # A code without data is nothing but lines. A few tones are not a code, and a period must explain most of them.
    count, share = _code_lines(np.where(lines, power, 0)), float((power - floor)[lines].sum() / power.sum())
    comb = View(plain.samples, plain.step, longest=32 * count, least_share=0.75 * share)
    if count >= _FEWEST_COMB_LINES and share > 0.2:
        yield comb

    level = floor * np.maximum(ndimage.uniform_filter1d(np.where(lines, 1, power / floor), width, mode=edges), 1e-3)
    white = spectrum / np.sqrt(np.where(lines, power, level))
    typical = np.quantile(level[:: width // 4], 0.5, weights=level[:: width // 4], method="inverted_cdf")
    main, whole = _band(level > max(typical / 30, faintest)), _band(level > faintest)
    del samples, spectrum, power, floor, lines, level
    for band in (main, whole) if len(main) < 0.8 * len(whole) else (whole,):
        if len(band) >= (min(_SKIRT_BINS, len(white) // 2) if share > 0.5 else _FEWEST_BINS):
            filtered = fft.ifft(white if len(band) == len(white) and not real else fft.ifftshift(white[band]))
            margin = int(1.2 * taper * len(band))  # what is left of a strong tone gathers at the ends
            kept = _without_clicks(filtered[margin : len(band) - margin])
            del filtered
            yield View(kept, size / len(band), colour=_colour(kept) if len(band) < 16 * width else 0.0)
    if count >= _FEWEST_COMB_LINES and 0.02 < share <= 0.2:
        yield comb


def _spectrum(samples: Samples) -> Samples:
    return fft.fft(samples) if np.iscomplexobj(samples) else fft.rfft(samples)[: len(samples) // 2]


def _code_lines(line_power: NDArray[np.float32]) -> int:
    """How many strong lines there are; or 0 if two have nearly all the power, as those of a clock's square wave do."""
    labels, count = ndimage.label(line_power > line_power.max() / 300)
    powers = np.sort(np.bincount(labels, line_power)[1:])
    return int(count) if powers[-2:].sum() < _CLOCK_SHARE * powers.sum() else 0


def _is_white(power: NDArray[np.float32], width: int, line_level: float) -> bool:
    ratio = power / (power.mean() or 1)
    return bool(ratio.max() < line_level) and all(
        np.abs(ndimage.uniform_filter1d(ratio, bins, mode="wrap") - 1).max() < 5 / math.sqrt(bins)
        for bins in (width, len(ratio) // 4)
    )


def _colour(samples: Samples) -> float:
    """A wide median cannot follow the edges of a band that is only a few times as wide."""
    level = ndimage.uniform_filter1d(power_of(fft.fft(samples)), _FINE_BINS, mode="wrap")
    return math.sqrt(max(float(level.var() / (level.mean() or 1) ** 2) - 1 / _FINE_BINS, 0))


def tapered(samples: Samples) -> Samples:
    ramp = np.sin(np.linspace(0, np.pi / 2, int(_TAPER * len(samples)) + 1, dtype=np.float32)) ** 2
    faded = samples.copy()
    faded[: len(ramp)] *= ramp
    faded[-len(ramp) :] *= ramp[::-1]
    return faded


def _band(occupied: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The bins that are left, in rising frequency, when the widest empty stretch of the circle is dropped."""
    bins = np.flatnonzero(occupied)
    if len(bins) == 0:
        return bins
    gaps = np.diff(bins, prepend=bins[-1] - len(occupied))
    count = fft.next_fast_len(int(len(occupied) - gaps.max() + 1))
    if count > 0.95 * len(occupied):
        return np.arange(len(occupied))
    return np.asarray((bins[gaps.argmax()] + np.arange(count)) % len(occupied))


def _without_clicks(samples: Samples) -> Samples:
    """Unit power with impulses clipped: any two clicks would otherwise look like a period."""
    for _ in range(3):
        samples = unit_power(samples)
        sizes = np.abs(samples)
        if sizes.max() < 4:
            return samples
        samples = samples * (3 / np.maximum(sizes, 3))
    return unit_power(samples)
