"""Balanced random codes: what a family of some shape achieves with no design at all."""

import numpy as np

from spreadsearch.codes.family import Family
from spreadsearch.metrics.blocks import every_core
from spreadsearch.metrics.exact.doppler import worst_doppler_peaks
from spreadsearch.metrics.exact.evaluation import Evaluation
from spreadsearch.metrics.exact.histogram import histogram
from spreadsearch.metrics.exact.pairs import Pairs
from spreadsearch.metrics.fast import costs
from spreadsearch.metrics.sidelobes import Sidelobes

RANDOM = "balanced random codes"
MOST_DRAWS = 31
DRAWING_SECONDS = 1.0
SECONDS_A_SHIFT = 5e-4  # what the smallest sweep takes


def typical_random_codes(like: Evaluation) -> tuple[Family, int]:
    """The draw with the median worst sidelobe, and the number of draws.

    Small families vary by decibels from draw to draw, and are quick to measure. Large ones hardly vary.
    """
    (size, length), shifts = like.family.shape, len(like.sidelobes.shifts)
    seconds = costs.sweep_seconds(Pairs.of(like.family).count, length, shifts) + SECONDS_A_SHIFT * shifts
    count = min(int(DRAWING_SECONDS / seconds) | 1, MOST_DRAWS)
    balanced = np.tile(np.resize(np.array([1, -1], np.int8), length), (count, size, 1))
    draws = list(np.random.default_rng(0).permuted(balanced, axis=-1))
    if count > 1:
        draws.sort(key=lambda chips: _worst_sidelobe(chips, like.sidelobes))
    return draws[count // 2], count


def random_peak(like: Evaluation) -> float:
    return _worst_sidelobe(typical_random_codes(like)[0], like.sidelobes)


def _worst_sidelobe(chips: Family, sidelobes: Sidelobes) -> float:
    if len(sidelobes.shifts) > 1:
        return float(worst_doppler_peaks(Pairs.of(chips), sidelobes, every_core()).max().round(6))
    return float(max(peaks.max() for peaks in histogram(Pairs.of(chips), sidelobes, ()).pair_peaks.values()))
