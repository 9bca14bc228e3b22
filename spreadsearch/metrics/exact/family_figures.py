"""The figures of a family by itself, at rest and under Doppler, and against codes that it meets chip for chip."""

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.family import Family
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.repeats import repeats
from spreadsearch.metrics.blocks import every_core
from spreadsearch.metrics.exact import merit
from spreadsearch.metrics.exact.doppler import doppler_peaks, doppler_percentiles
from spreadsearch.metrics.exact.figures import standard_figures
from spreadsearch.metrics.exact.histogram import Histogram, histogram
from spreadsearch.metrics.exact.merit import PERCENTILES, TAIL_PERCENTS, Figures
from spreadsearch.metrics.exact.pairs import Pairs
from spreadsearch.metrics.sidelobes import CROSS, PARTS, Sidelobes


def at_rest(labelled: LabelledFamily, every: Sidelobes, counted: Histogram, zoned: bool) -> Figures:
    family, prns = labelled.chips, labelled.prns
    figures: Figures = standard_figures(family, counted, _even_lags(every))
    bounds = {"gap": figures["gap"], **merit.against_welch(counted, *family.shape)}
    figures |= dict.fromkeys(bounds) if zoned else bounds  # those bounds hold only over all lags
    figures |= merit.located_peaks(labelled, every, counted) | merit.percentiles(counted)
    figures |= merit.longest_run(labelled) | merit.spectral_line(labelled)
    return figures | {"repeated": [[prns[first], prns[later]] for first, later in repeats(family)]}


def under_doppler(
    family: Family, sidelobes: Sidelobes, hertz: list[float]
) -> tuple[Figures, dict[str, NDArray[np.float64]]]:
    """With each correlation's magnitudes at TAIL_PERCENTS."""
    figures: Figures = {"doppler_hz": hertz}
    peaks = doppler_peaks(Pairs.of(family), sidelobes, every_core())
    percentiles = doppler_percentiles(family, sidelobes, (*PERCENTILES, *TAIL_PERCENTS))
    for place, (name, levels) in enumerate(percentiles.items()):
        for part, curve in zip(PARTS, peaks[:, place].T, strict=True):
            figures |= _curve_figures(f"doppler_peak_{name}_{part}", curve, hertz, sidelobes.length)
        for percent, level in zip(PERCENTILES, levels, strict=False):
            figures[f"doppler_percentile_{percent}_{name}"] = round(float(level), 1)
    return figures, {name: levels[len(PERCENTILES) :] for name, levels in percentiles.items()}


def between(
    family: LabelledFamily, other: LabelledFamily, every: Sidelobes, asked: Sidelobes, hertz: list[float]
) -> Figures:
    pairs = Pairs.of(family.chips, other.chips, between=True)
    counted = histogram(pairs, every, ["even"])
    squares = counted.power_sums("even", 2)[CROSS]
    figures: Figures = {"against_mean_square": float(squares / (pairs.count * _even_lags(every)))}
    for name, peaks in counted.pair_peaks.items():
        folds = every.folds(CROSS, 0, name)
        figures |= merit.located_peak(f"against_peak_{name}", peaks[:, pairs.size :], folds, family, other)
    if len(hertz) > 1:
        curves = doppler_peaks(pairs, asked, every_core())[..., CROSS].T
        for name, curve in zip(asked.correlations, curves, strict=True):
            figures |= _curve_figures(f"doppler_against_peak_{name}", curve, hertz, asked.length)
    return figures


def _curve_figures(key: str, curve: NDArray[np.float64], hertz: list[float], length: int) -> Figures:
    curve = curve.round(6)  # so that a rounding error neither breaks a tie nor stands for a sidelobe
    return {
        key: float(curve.max()),
        f"{key}_db": merit.decibels(curve.max(), length),
        f"{key}_hz": hertz[curve.argmax()],
        f"{key}_curve": curve.tolist(),
    }


def _even_lags(every: Sidelobes) -> int:
    return sum(fold.count for fold in every.correlations["even"])
