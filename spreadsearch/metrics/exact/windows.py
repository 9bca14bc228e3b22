"""Correlation over short windows: a receiver finds its place in a long overlay from a part of it."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.family import Family
from spreadsearch.compiled import kernel
from spreadsearch.metrics.blocks import BlockMap

USUAL_WINDOWS = (100, 200)  # symbols: those on which GPS L1C chose its overlays
MOST_PRODUCTS = 10**12  # about a minute on one core, past which cross-correlation is left out


def windows_of(length: int) -> list[int]:
    """The usual ones, or a quarter and a half of a shorter code."""
    return [*USUAL_WINDOWS] if length > USUAL_WINDOWS[-1] else [n for n in (length // 4, length // 2) if n > 1]


def window_peaks(codes: Family, window: int, map: BlockMap) -> tuple[int, int | None]:
    """The greatest |correlation| of any `window` symbols in a row with a whole code: with their own code at another
    place, and with another code anywhere. The second is None for a single code, and past the limit."""
    crossed = len(codes) > 1 and codes.size**2 // 2 <= MOST_PRODUCTS
    peaks = np.max([*map(partial(_peaks, np.tile(codes, 3).astype(np.int16), window, crossed), range(len(codes)))], 0)
    return int(peaks[0]), int(peaks[1]) if crossed else None


@kernel
def _peaks(thrice: NDArray[np.int16], window: int, crossed: bool, code: int) -> tuple[int, int]:
    """Of one code with itself, and with those after it."""
    length, auto, cross = thrice.shape[1] // 3, 0, 0
    for other in range(code, len(thrice) if crossed else code + 1):
        sums, highest = np.zeros(length, np.int16), np.zeros(length, np.int16)  # for each lag
        for end in range(length + window - 1):
            start = max(0, end - window)
            entering, leaving = thrice[code, end], np.int16(thrice[code, start] * (end >= window))
            ahead, behind, full = thrice[other, end:], thrice[other, start:], np.int16(end >= window - 1)
            for lag in range(length):
                total = np.int16(sums[lag] + entering * ahead[lag] - leaving * behind[lag])
                sums[lag], highest[lag] = total, max(highest[lag], np.int16(full * abs(total)))
        if other == code:
            auto = highest[1:].max()
        else:
            cross = max(cross, highest.max())
    return auto, cross
