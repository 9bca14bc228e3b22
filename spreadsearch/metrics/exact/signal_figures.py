"""The figures of a whole signal: beside its neighbours, and with its overlay."""

from collections.abc import Sequence

import numpy as np

from spreadsearch.codes.family import Family
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.metrics.blocks import every_core
from spreadsearch.metrics.correlations.doppler import shift_grid
from spreadsearch.metrics.correlations.neighbour import Neighbour
from spreadsearch.metrics.exact.merit import Figures, decibels
from spreadsearch.metrics.exact.neighbours import interference
from spreadsearch.metrics.exact.tiered import DOPPLER_CYCLES, FLIPS, tiered_peaks
from spreadsearch.metrics.sidelobes import PARTS


def labels(family: LabelledFamily) -> Figures:
    modulation = None if family.modulation is None else str(family.modulation)
    size, length = family.chips.shape
    return {
        "name": family.name,
        "size": size,
        "length": length,
        "chip_rate": family.chip_rate,
        "modulation": modulation,
    }


def neighbour_figures(ours: LabelledFamily, theirs: LabelledFamily, neighbour: Neighbour) -> Figures:
    figures = labels(theirs) | {"note": theirs.note}
    sample_rate = (ours.chip_rate or 0) * neighbour.ours.samples_a_chip
    for direction, curve, pairs, _ in interference(ours.chips, neighbour, every_core()):
        hertz, worst = np.multiply(neighbour.shifts[:: direction.every], sample_rate).round(6).tolist(), curve.argmax()
        levels = [decibels(peak, direction.window) for peak in curve]
        figures |= {
            f"{direction.name}_db": levels[worst],
            f"{direction.name}_hz": hertz[worst],
            f"{direction.name}_pair": [ours.prns[pairs[worst, 0]], theirs.prns[pairs[worst, 1]]],
            f"{direction.name}_curve_db": levels,
            f"{direction.name}_curve_hz": hertz,
        }
    return figures


def tiered_figures(codes: Family, overlays: Family, doppler: float, chip_rate: float | None) -> Figures:
    from spreadsearch.metrics.exact.windows import window_peaks, windows_of  # Numba

    length = codes.shape[1] * overlays.shape[1]
    shifts = shift_grid(min(doppler / chip_rate, DOPPLER_CYCLES / length) if chip_rate else 0, length)
    peaks = tiered_peaks(codes, overlays, shifts, every_core()).round(6)
    figures: Figures = {"tiered_size": len(codes), "tiered_length": length}
    figures |= _peak_figures("tiered_peak", peaks[0].astype(int).tolist(), length)
    if doppler and chip_rate:
        figures["tiered_doppler_hz"] = round(shifts[-1] * chip_rate, 6)
        figures |= _peak_figures("tiered_doppler_peak", peaks.max(0).tolist(), length)
    different = np.unique(overlays, axis=0)  # codes that share an overlay are told apart by their primary codes
    windows = {symbols: window_peaks(different, symbols, every_core()) for symbols in windows_of(overlays.shape[1])}
    listed = [{"symbols": symbols, "auto": auto, "cross": cross} for symbols, (auto, cross) in windows.items()]
    return figures | {"overlay_windows": listed}


def _peak_figures(key: str, peaks: Sequence[Sequence[float]], length: int) -> Figures:
    figures: Figures = {}
    for name, row in zip(FLIPS, peaks, strict=True):
        for part, peak in zip(PARTS, row, strict=True):
            figures |= {f"{key}_{name}_{part}": peak, f"{key}_{name}_{part}_db": decibels(peak, length)}
    return figures
