"""Figures of merit beyond the standard ones: where the peaks lie, how the sidelobes spread, runs and spectral lines."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.metrics.correlations.base import Fold
from spreadsearch.metrics.exact.aperiodic import correlate, fold, spectra_of
from spreadsearch.metrics.exact.histogram import Histogram
from spreadsearch.metrics.sidelobes import AUTO, CROSS, PARTS, Sidelobes

Figures = dict[str, Any]

PERCENTILES = (50, 90, 99, 99.9)
TAIL_PERCENTS = tuple(100 - 100 * 10 ** (-step / 10) for step in range(1, 61))  # from 21% to 99.9999%, for plots


def decibels(magnitude: float, length: int) -> float | None:
    """Relative to the main lobe. None stands for minus infinity, which JSON lacks."""
    return 20 * math.log10(magnitude / length) if magnitude else None


def welch_bound(size: int, length: int) -> float:
    """The least root mean square, and so the least peak, of the even or the odd sidelobes of any family."""
    return length * math.sqrt((size - 1) / (size * length - 1))


def located_peak(
    key: str, peaks: NDArray[np.int32], folds: Sequence[Fold], rows: LabelledFamily, columns: LabelledFamily
) -> Figures:
    """The greatest of `peaks`, a matrix over pairs of codes, with its first pair of PRNs and lag."""
    (row, column), length = divmod(int(peaks.argmax()), peaks.shape[1]), rows.chips.shape[1]
    peak, lag = int(peaks[row, column]), None
    if peak:
        aperiodic = correlate(spectra_of(rows.chips[row]), spectra_of(columns.chips[column]), length)
        magnitudes = np.abs(fold(aperiodic, folds, length))
        # A sidelobe that is a tail alone lies at a negative lag.
        lags = np.concatenate([np.arange(each.start, each.stop) - length * (not each.head) for each in folds])
        lag = int(lags[magnitudes.argmax()])
    pair = [rows.prns[row], columns.prns[column]] if peak else None
    return {key: peak, f"{key}_db": decibels(peak, length), f"{key}_pair": pair, f"{key}_lag": lag}


def located_peaks(family: LabelledFamily, sidelobes: Sidelobes, counted: Histogram) -> Figures:
    figures: Figures = {}
    for name, peaks in counted.pair_peaks.items():
        for part, chosen in ((AUTO, np.diag(peaks.diagonal())), (CROSS, np.triu(peaks, 1))):
            figures |= located_peak(
                f"peak_{name}_{PARTS[part]}", chosen, sidelobes.folds(part, 0, name), family, family
            )
    return figures


def percentiles(counted: Histogram) -> Figures:
    """With auto and cross pooled."""
    figures: Figures = {}
    for name, counts in counted.counts.items():
        for percent in PERCENTILES:
            rank = -(-round(10 * percent) * int(counts.sum()) // 1000)
            figures[f"percentile_{percent}_{name}"] = int(np.searchsorted(counts.sum(0).cumsum(), rank))
    return figures


def against_welch(counted: Histogram, size: int, length: int) -> Figures:
    """The even and odd sidelobes against the Welch bound, with auto and cross pooled."""
    bound = welch_bound(size, length)
    # Welch's sum runs over ordered pairs, so it meets each cross-correlation twice.
    mean_square = float(counted.power_sums("even", 2) @ [1, 2]) * length**2 / (size * (size * length - 1))
    figures: Figures = {
        "welch_bound": bound,
        "welch_bound_db": decibels(bound, length),
        "welch_ratio": mean_square / bound**2 if bound else None,
    }
    excess = (np.maximum(np.arange(length + 1) - bound, 0) / length) ** 2
    for name in ("even", "odd"):
        counts = counted.counts[name].sum(0)
        figures[f"welch_excess_{name}"] = float(counts @ excess / max(1, counts.sum()))
    return figures


def longest_run(family: LabelledFamily) -> Figures:
    """Of equal chips, where the end of a code runs on into its start."""
    length = family.chips.shape[1]
    changes = (np.flatnonzero(code != np.roll(code, 1)) for code in family.chips)
    runs = [int(np.diff(places, append=places[0] + length).max()) if len(places) else length for places in changes]
    return {"longest_run": max(runs), "longest_run_code": family.prns[np.argmax(runs)]}


def spectral_line(family: LabelledFamily) -> Figures:
    """The strongest line of any code's spectrum, above the level L that a flat spectrum would have."""
    lines = (np.abs(fft.rfft(code.astype(np.float64))) ** 2 for code in family.chips)
    strongest = [(float(powers.max()), int(powers.argmax())) for powers in lines]
    code = int(np.argmax([power for power, _ in strongest]))
    power, harmonic = strongest[code]
    return {
        "spectral_line_db": 10 * math.log10(power / family.chips.shape[1]),
        "spectral_line_code": family.prns[code],
        "spectral_line_harmonic": harmonic,
    }
