"""The quick first look for periods: the energy of short-time autocorrelations at every lag.

Data flips the sign of the correlation at a multiple of the period, but not its size. So the record is correlated with
itself in windows about one period long, and the squares are added. A period shows as a comb of its multiples.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from spreadsearch.period.arrays import Floats
from spreadsearch.period.estimators.conditioning import PHASES, View

WORK = 1 << 21  # products of samples, for each size of window
_MOST_OVERLAPPED = 1 << 21  # samples
_BLOCK = 1 << 14  # teeth looked up at once, to stay in the cache


@dataclass(frozen=True)
class Profile:
    """Energy by lag, with `density` entries a sample. Noise gives a gamma law of mean 1 and these shapes."""

    energies: NDArray[np.float32]
    shapes: NDArray[np.float32]
    density: int

    @classmethod
    def levelled(cls, energies: ArrayLike, shapes: ArrayLike, density: int) -> "Profile":
        """Divide by the level between the teeth, which tones and a strong code's own sidelobes raise."""
        energies, shapes = np.asarray(energies, np.float32), np.asarray(shapes, np.float32)
        some = slice(None, None, len(energies) // 4096 | 1)
        level = np.median(energies[some] / (1 - 1 / (9 * np.maximum(shapes[some], 1))) ** 3)
        # Lags past the end all land on one more entry, which has no weight.
        return cls(np.pad(energies / max(level, np.float32(1e-6)), (0, 1)), np.pad(shapes, (0, 1)), density)

    @property
    def reach(self) -> float:
        return (len(self.energies) - 1) / self.density

    def teeth(self, period: float) -> int:
        """How many multiples of the period are within reach, and at least one."""
        return max(1, int(self.reach / period))

    @cached_property
    def _weighted(self) -> NDArray[np.complex64]:
        """Energy × shape, with the shape as the imaginary part: one look-up fetches both."""
        return np.asarray(self.shapes * (self.energies + 1j), np.complex64)

    def excess(self, lags: Floats) -> tuple[Floats, Floats]:
        """Over the last axis of `lags`: the mean energy above noise, and the shape of its gamma distribution."""
        return _pooled(self._weighted.take((lags * self.density + 0.5).astype(np.intp), mode="clip").sum(-1))

    def comb(self, periods: Floats, teeth: int) -> tuple[Floats, Floats]:
        """The same, over the first multiples of each period."""
        multiples = np.arange(1, teeth + 1)[:, None] * float(self.density)
        blocks = np.array_split(periods, 1 + len(periods) * teeth // _BLOCK)
        places = ((multiples * block + 0.5).astype(np.intp) for block in blocks)
        return _pooled(np.concatenate([self._weighted.take(each, mode="clip").sum(0) for each in places]))


def _pooled(sums: NDArray[np.complex64]) -> tuple[Floats, Floats]:
    shapes = np.maximum(sums.imag, 1e-9, dtype=np.float64)
    return sums.real / shapes - 1, shapes


def normal_score(excess: Floats, shapes: Floats) -> Floats:
    """The standard normal value with the same tail, by Wilson and Hilferty's cube root."""
    return np.asarray((np.cbrt(1 + excess) - 1 + 1 / (9 * shapes)) * np.sqrt(9 * shapes))


def lag_profile(view: View, window: int, work: int = WORK, density: int = 2) -> Profile:
    """The profile at 1 or 2 lags a sample, for windows of `window` samples, from about `work` products of samples."""
    most_apart = round(96 * math.sqrt(work / WORK))
    blocks = max(work // (most_apart * window), math.isqrt(2 * work // window), 8)
    total = min(len(view.samples), blocks * window)
    blocks = math.ceil(total / window)
    apart = min(blocks, most_apart)
    # A few windows may all straddle the ends of symbols, so then they overlap by half, which is worth a third more.
    overlap = 2 if blocks <= 16 and total <= _MOST_OVERLAPPED else 1
    hop, lead = window // overlap, window - window // overlap
    padded = np.zeros((density, lead + (blocks + 2) * window), np.complex64)
    padded[:, lead : lead + total] = view.advanced[:: PHASES // 2, :total] if density == 2 else view.samples[:total]
    stretches = sliding_window_view(padded, 2 * window, axis=1)[:, ::hop][:, : math.ceil((lead + total) / hop)]
    early = fft.fft(stretches[0, :, :window], 2 * window).conj()
    energies, spare = np.empty((apart, window, density), np.float32), np.empty_like(early)
    for half, late in enumerate(map(fft.fft, stretches)):
        for distance in range(apart):
            count = len(early) - overlap * distance
            sums = fft.ifft(np.multiply(late[-count:], early[:count], out=spare[:count]), overwrite_x=True)
            parts = sums[:, :window].view(np.float32)  # (windows, real and imaginary part of each lag)
            squares = np.einsum("wp,wp->p", parts, parts)
            energies[distance, :, half] = squares[::2] + squares[1::2]
    del padded, stretches, early, spare, late, sums, parts  # several times the size of the record
    products = np.repeat(total - np.arange(min(apart * window, total), dtype=np.float32), density)
    return Profile.levelled(
        energies.ravel()[: len(products)] / products / overlap, products / window * (overlap + 2) / 3, density
    )
