"""Peaks and percentiles under Doppler.

For a large family the scan says where the highest sidelobes lie, and their values are then plain sums over the chips.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from spreadsearch.codes.family import Family
from spreadsearch.metrics.blocks import BlockMap
from spreadsearch.metrics.correlations.base import Fold
from spreadsearch.metrics.exact.aperiodic import fold, padded_size
from spreadsearch.metrics.exact.pairs import Pairs
from spreadsearch.metrics.exact.sweep import sweep
from spreadsearch.metrics.fast import costs
from spreadsearch.metrics.sidelobes import AUTO, CROSS, Sidelobes
from spreadsearch.metrics.tails import level_passed_by

WORTH_SCANNING = 1.5  # seconds of sweeping: less would not repay loading the scan's kernels
LISTED_A_SHIFT = 3000
SCAN_ERROR = 2e-3  # the most that the scan's values differ from the true ones, as a share of a peak
SAMPLED_SIDELOBES = 4_000_000


def worst_doppler_peaks(pairs: Pairs, sidelobes: Sidelobes, map: BlockMap) -> NDArray[np.float64]:
    """The greatest sidelobe magnitude at any shift, shaped (correlation, part)."""
    return np.asarray(doppler_peaks(pairs, sidelobes, map, every_shift=False).max(0))


def doppler_peaks(pairs: Pairs, sidelobes: Sidelobes, map: BlockMap, every_shift: bool = True) -> NDArray[np.float64]:
    """The greatest sidelobe magnitude, shaped (shift, correlation, part).

    Without `every_shift`, it may be 0 at shifts that are known to be lower than another.
    """
    shifts = len(sidelobes.shifts)
    if costs.sweep_seconds(pairs.count, sidelobes.length, shifts) < WORTH_SCANNING or shifts < 3:
        return sweep(pairs, sidelobes, map).peaks
    peaks = np.zeros((shifts, len(sidelobes.correlations), 2))
    parts = [CROSS] if pairs.between else [AUTO] if pairs.count == 1 else [AUTO, CROSS]
    cross_pairs = pairs.count - pairs.size * (not pairs.between)
    floors = [
        level_passed_by(sidelobes, counts, LISTED_A_SHIFT * shifts / share)
        for counts, share in [((pairs.size, 0), 4), ((0, cross_pairs), 1)]
    ]
    for attempt in range(3):
        _scan_into(peaks, pairs, sidelobes, map, floors)
        # Algebraic codes are far below random ones at some shifts, and then nothing is listed there.
        known = (peaks if every_shift else np.broadcast_to(peaks.max(0), peaks.shape)).min(1) > 0
        missed = [(index, part) for index in range(shifts) for part in parts if not known[index, part]]
        # Sweeping a few shifts is quicker than a scan, and each scan with lower floors is slower than the last.
        if sum(part == parts[-1] for _, part in missed) <= 1 + shifts * 3**attempt // 20:
            break
        floors = [0.85 * floor for floor in floors]
    return np.maximum(peaks, sweep(pairs, sidelobes, map, cells=missed).peaks) if missed else peaks


def _scan_into(
    peaks: NDArray[np.float64], pairs: Pairs, sidelobes: Sidelobes, map: BlockMap, floors: list[float]
) -> None:
    from spreadsearch.metrics.fast.lane_scan import SURE_REACH, LaneScanner

    floor, weight = max(floors[CROSS], 1), max(floors[CROSS], 1) / max(floors[AUTO], 1)
    scanner = LaneScanner(sidelobes, pairs.size, weight, map, reach=SURE_REACH, between=pairs.between)
    listing, floor = scanner(pairs.codes.astype(np.float32), floor, 4 * LISTED_A_SHIFT * len(peaks))
    # A block with too many sidelobes raised its floor, so only what is above that is sure to be the highest.
    listing = listing.take(listing.heights(weight) >= floor * (1 - 1e-5))
    layers, names = scanner.layers, list(sidelobes.correlations)
    owners = np.array([names.index(name) for name, folds in sidelobes.correlations.items() for _ in folds])
    shift = layers.shift[listing.layer]
    cells = (
        shift,
        owners[(listing.layer - layers.offsets[shift]) % layers.folds],
        (listing.first != listing.second) * 1,
    )
    heights, greatest = np.abs(listing.values), np.zeros(peaks.shape, np.float32)
    np.maximum.at(greatest, cells, heights)
    checked = np.zeros(peaks.shape, np.int64)
    near = np.flatnonzero(heights >= greatest[cells] * (1 - SCAN_ERROR))
    for entry in near[np.argsort(-heights[near], kind="stable")]:
        cell = tuple(axis[entry] for axis in cells)
        checked[cell] += 1
        if checked[cell] <= 16:  # an algebraic family can have thousands of equal ones
            index, lag = shift[entry], int(listing.lag[entry])
            own = sidelobes.folds(CROSS, sidelobes.shifts[index])[listing.layer[entry] - layers.offsets[index]]
            codes = pairs.codes[listing.first[entry]], pairs.codes[listing.second[entry]]
            peaks[cell] = max(peaks[cell], abs(_plain_sum(*codes, own, lag, sidelobes.shifts[index])))


def _plain_sum(first: Family, second: Family, own: Fold, lag: int, shift: float) -> complex:
    # As a matrix, so that the carrier needs only an exponential for each row and each column.
    side = int(len(first) ** 0.5) + 1
    terms = np.zeros(side * side, np.complex128)
    terms[: len(first)] = first * np.roll(second, lag)
    terms[:lag] *= own.tail
    terms[lag:] *= own.head
    turns = 2j * np.pi * shift * np.arange(side)
    return complex(np.exp(turns * side) @ (terms.reshape(side, side) * np.exp(turns)).sum(1))


def doppler_percentiles(
    family: Family, sidelobes: Sidelobes, percents: tuple[float, ...]
) -> dict[str, NDArray[np.float64]]:
    """For each correlation, over pairs in both orders and shifts of both signs. A large family is sampled."""
    (size, length), steps = family.shape, len(sidelobes.shifts) - 1
    rows, most = size * size * (2 * steps + 1), max(64, SAMPLED_SIDELOBES // length)
    chosen = np.arange(rows) if rows <= most else np.random.default_rng(0).choice(rows, most, replace=False)
    first, second, step = np.unravel_index(chosen, (size, size, 2 * steps + 1))
    parts: dict[str, list[NDArray[np.float32]]] = {name: [] for name in sidelobes.correlations}
    for index, shift in enumerate(sidelobes.shifts):
        here = abs(step - steps) == index
        shifted = family[first[here]] * np.exp(2j * np.pi * shift * np.arange(length)).astype(np.complex64)
        spectra = [fft.fft(codes, padded_size(length)) for codes in (shifted, family[second[here]].astype(np.float32))]
        aperiodic, auto = fft.ifft(spectra[0] * spectra[1].conj()), first[here] == second[here]
        for name in parts:
            for part, some in ((AUTO, auto), (CROSS, ~auto)):
                parts[name].append(np.abs(fold(aperiodic[some], sidelobes.folds(part, 0, name), length)).ravel())
    pooled = {name: np.concatenate(each) for name, each in parts.items()}
    return {
        name: np.percentile(values if len(values) else [0.0], percents, method="inverted_cdf")
        for name, values in pooled.items()
    }
