"""Correlation under a Doppler shift.

A shift of f cycles a chip gives c(d) = Σ x[n] e^(2πi f n) y[n − d], over one period of the replica x. The opposite
shift gives the conjugate, so shifts from 0 up cover both signs. Swapping x and y moves the window, which changes the
magnitudes, so both orders of every pair count. Lag 0 of an autocorrelation is the main lobe and is left out.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from spreadsearch.codes.family import Family
from spreadsearch.metrics.sidelobes import fold, padded_size, row_blocks


def shifted_powers(
    family: Family, shift: float, kept: Family | None = None
) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """Blocks of (part, |c|² shaped (parity, pairs, L)), for all ordered pairs with a code of `family` in them."""
    size, length = family.shape
    codes = (family if kept is None else np.concatenate([family, kept])).astype(np.float64)
    conjugates = fft.fft(codes, padded_size(length)).conj()
    carrier = np.exp(2j * np.pi * shift * np.arange(length))
    for index, code in enumerate(codes):
        replica = fft.fft(code * carrier, padded_size(length))
        for partners in row_blocks(0, len(codes) if index < size else size, 8 * length):
            values = fold(fft.ifft(replica * conjugates[partners], overwrite_x=True), length)
            powers = values.real**2 + values.imag**2
            if partners.start <= index < partners.stop:
                own = index - partners.start
                powers[:, own, 0] = 0
                yield 0, powers[:, own : own + 1].copy()
                powers[:, own] = 0
            yield 1, powers


def doppler_peaks(family: Family, shifts: Sequence[float], kept: Family | None = None) -> NDArray[np.float64]:
    """The greatest sidelobe magnitude, shaped (shift, parity, part). Shifts are in cycles a chip."""
    peaks = np.zeros((len(shifts), 2, 2))
    for row, shift in zip(peaks, shifts, strict=True):
        for part, powers in shifted_powers(family, shift, kept):
            row[:, part] = np.maximum(row[:, part], powers.max((1, 2)))
    return np.sqrt(peaks)
