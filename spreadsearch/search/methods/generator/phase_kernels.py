"""The peak of a pair of codes at every starting phase of one of them, in one pass.

Lay the fixed code y against the member x from chip k of x on, and let P(m) be the sum of their first m products. If x
starts at phase k + m, then P(m) is the tail of that alignment and P(L) − P(m) its head. So one walk of L steps holds a
sidelobe for each phase, and L walks hold them all. The walks are taken 16 chips at a time by popcounts, side by side
in vector lanes. Only the few that come near the floor are taken again, and chip by chip only where they do.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from spreadsearch.codes.family import Family
from spreadsearch.compiled import inlined, lean_kernel

WORD = 16  # chips
STRIDE = 4 * WORD  # chips that a walk takes between visits to memory
LONGEST = (1 << 14) - STRIDE  # twice a sum must fit in 16 bits

Words = NDArray[np.uint16]
Sums = NDArray[np.int16]


def padded_length(length: int) -> int:
    return -(-length // STRIDE) * STRIDE


def windows_of(parents: Family) -> Words:
    """[i, k]: the 16 chips of member i from chip k on, lowest first, over more than two periods."""
    size = 2 * padded_length(parents.shape[1])
    windows = np.less(parents, 0).take(np.arange(size + WORD - 1), 1, mode="wrap").astype(np.uint16)
    for width in (1, 2, 4, 8):
        windows = np.asarray(windows[:, :-width] | windows[:, width:] << width, np.uint16)
    return windows


def words_of(code: NDArray[np.int8]) -> Words:
    """Two rows: its chips in words, and which bits of each word are chips."""
    bits = np.zeros((2, padded_length(len(code))), np.uint8)
    bits[0, : len(code)], bits[1, : len(code)] = code < 0, 1
    return np.packbits(bits, 1, "little").view(np.uint16)


@intrinsic  # type: ignore[untyped-decorator]
def _ones(_context: Any, _word: Any = None) -> Any:
    """A popcount of 16 bits, so that a vector holds four times as many as of 64."""
    return types.int16(types.uint16), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@lean_kernel
def cross_excess(fixed: Words, windows: Words, folds: Sums, floor: int, scratch: Sums, out: NDArray[np.uint8]) -> None:
    """out[i, s]: by how much the peak of the fixed code with member i at phase s passes the floor, from 0 to 255.

    `folds` has a row of head and tail weights for each fold. `scratch` is shaped (5, 2 × the padded length).
    """
    length, lanes = out.shape[1], windows.shape[1] // 2
    ends, highs, lows, reaches, peaks = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    for member in range(len(out)):
        window, everywhere = windows[member], np.int16(floor)
        _walk(fixed, window, lanes, ends, highs, lows)
        for k in range(2 * lanes):
            peaks[k] = 0
        for fold in range(len(folds)):
            head, slope = folds[fold, 0], np.int16(folds[fold, 1] - folds[fold, 0])
            for k in range(lanes):
                base = np.int16(head * np.int16(length % 2 + ends[k]))
                reaches[k] = max(_size(base + slope * highs[k]), _size(base + slope * lows[k]))
            if slope == 0:  # even correlation is the same at every phase
                for k in range(length):
                    everywhere = max(everywhere, reaches[k])
                continue
            # Within a word a walk strays at most 8 from its ends, and an odd length adds 1.
            near = np.int16(floor - abs(slope) * (WORD // 2 + 1))
            for k in range(length):
                if reaches[k] > near:
                    _retrace(fixed, window[k:], head * (length % 2 + ends[k]), slope, floor, peaks[k:])
        later, row = peaks[length:], out[member]
        for s in range(length):
            row[s] = min(np.int16(max(peaks[s], later[s], everywhere) - floor), np.int16(255))


@inlined
def _size(value: Any) -> np.int16:
    return max(np.int16(value), np.int16(-value))


@inlined
def _walk(fixed: Words, window: Words, lanes: int, ends: Sums, highs: Sums, lows: Sums) -> None:
    """For each k: P(L), less 1 if L is odd, and the highest and lowest P at the ends of words."""
    for k in range(lanes):
        ends[k] = highs[k] = lows[k] = 0
    for first in range(0, fixed.shape[1], 4):
        y0, y1, y2, y3 = fixed[0, first], fixed[0, first + 1], fixed[0, first + 2], fixed[0, first + 3]
        m0, m1, m2, m3 = fixed[1, first], fixed[1, first + 1], fixed[1, first + 2], fixed[1, first + 3]
        n0, n1, n2, n3 = _ones(m0) & ~1, _ones(m1) & ~1, _ones(m2) & ~1, _ones(m3) & ~1
        x = window[WORD * first :]
        for k in range(lanes):
            a = np.int16(ends[k] + n0 - 2 * _ones(np.uint16((x[k] ^ y0) & m0)))
            b = np.int16(a + n1 - 2 * _ones(np.uint16((x[k + WORD] ^ y1) & m1)))
            c = np.int16(b + n2 - 2 * _ones(np.uint16((x[k + 2 * WORD] ^ y2) & m2)))
            d = np.int16(c + n3 - 2 * _ones(np.uint16((x[k + 3 * WORD] ^ y3) & m3)))
            ends[k], highs[k], lows[k] = d, max(highs[k], a, b, c, d), min(lows[k], a, b, c, d)


@inlined
def _retrace(fixed: Words, window: Words, value: int, slope: Any, floor: int, peaks: Sums) -> None:
    """One walk again. Its sidelobe starts at `value`, and moves by `slope` times each product."""
    near = 2 * floor - WORD * abs(slope)
    for word in range(fixed.shape[1]):
        mask = fixed[1, word]
        differing = np.uint16((window[WORD * word] ^ fixed[0, word]) & mask)
        after = value + slope * (_ones(mask) - 2 * _ones(differing))
        if abs(value + after) > near:
            here = peaks[WORD * word :]
            for chip in range(WORD):
                below = np.uint16((1 << chip) - 1)
                moved = np.int16(_ones(np.uint16(mask & below)) - 2 * _ones(np.uint16(differing & below)))
                here[chip] = max(here[chip], np.int16(_size(value + slope * moved) * (mask >> chip & 1)))
        value = after


@lean_kernel
def auto_peaks(ahead: Sums, behind: Sums, folds: Sums, scratch: Sums, out: Sums) -> None:
    """out[i, s]: the autocorrelation peak of member i at phase s.

    `ahead` is each member twice over, and `behind` the same backwards. Lags d and L − d mirror each other.
    """
    length = out.shape[1]
    lags, evens, tails = length // 2, scratch[0], scratch[1]
    for member in range(len(out)):
        x = ahead[member]
        for lag in range(lags):
            later, even, tail = x[lag + 1 :], np.int16(0), np.int16(0)
            for n in range(length):
                even = np.int16(even + x[n] * later[n])
            later = x[length - lag - 1 :]
            for n in range(lag + 1):
                tail = np.int16(tail + x[n] * later[n])
            evens[lag], tails[lag] = even, tail
        for s in range(length):
            peak = np.int16(0)
            for fold in range(len(folds)):
                head, slope = folds[fold, 0], np.int16(folds[fold, 1] - folds[fold, 0])
                for lag in range(lags):
                    peak = max(peak, _size(head * evens[lag] + slope * tails[lag]))
            out[member, s] = peak
            # Chip s moves from the start of the code to its end: one product leaves each tail, and one joins it.
            chip, after, before = x[s], x[s + 1 :], behind[member, length - s :]
            for lag in range(lags):
                tails[lag] += chip * (after[lag] - before[lag])
