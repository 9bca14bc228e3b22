"""Taking the signals of one period out of a record, so that those of other periods show."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from spreadsearch.period.arrays import Samples, power_of, whole_rows

_BLOCK = 256  # periods treated together


def resampled(samples: Samples, period: float) -> tuple[Samples, int]:
    """The record at a slightly higher rate, at which a period is a whole number of samples; and that number."""
    if abs(period - round(period)) * len(samples) / period < 0.01:
        return samples, round(period)
    length = fft.next_fast_len(math.ceil(1.01 * period))
    return _stretched(samples, length / period), length


def signal_rank(eigenvalues: NDArray[Any], shape: tuple[int, float]) -> tuple[int, float]:
    """How many of a matrix's falling squared singular values stand above noise, and the mean of the others.

    Those of noise end at (1 + √aspect)² times their mean (Marchenko and Pastur), give or take Tracy and Widom's law.
    """
    short, long = sorted(shape)
    edge = (1 + math.sqrt(short / long)) ** 2 * (1 + 2 * (short * long) ** (-1 / 3))
    values = eigenvalues[: math.ceil(short)]
    means = np.cumsum(values[::-1])[::-1] / np.arange(len(values), 0, -1)
    rank = int(np.argmax(values <= edge * means))
    return rank, float(means[rank])


def without_period(samples: Samples, period: float) -> Samples:
    """The record's whole periods, with whatever repeats in them turned down to the level of the rest.

    Removing it altogether would leave holes in the noise, which repeat as well.
    """
    stretched, length = resampled(samples, period)
    rows = whole_rows(stretched, length)
    rest = np.vstack([_flattened(block) for block in np.array_split(rows, math.ceil(len(rows) / _BLOCK))])
    rest = _without_spikes(rest).ravel()
    return rest if stretched is samples else _stretched(rest, period / length)


def _flattened(rows: NDArray[Any]) -> NDArray[Any]:
    if len(rows) > rows.shape[1]:
        return _flattened(rows.T).T
    precise = rows.astype(np.result_type(rows, np.float64))
    values, vectors = np.linalg.eigh(precise @ precise.conj().T)
    values, vectors = np.maximum(values[::-1], 1e-12 * values[-1] + 1e-30), vectors[:, ::-1]
    rank, level = signal_rank(values, rows.shape)
    strong = vectors[:, :rank]
    precise -= (strong * (1 - np.sqrt(level / values[:rank]))) @ (strong.conj().T @ precise)
    return precise.astype(rows.dtype)


def _without_spikes(rows: NDArray[Any]) -> NDArray[Any]:
    """Sharp chips cannot be resampled exactly, which leaves spikes at their ends. Those recur as a period does."""
    powers = power_of(rows).mean(axis=0)
    usual = np.quantile(powers, 0.25) + np.float32(1e-30)
    return np.where(powers > usual * (1 + 8 / math.sqrt(len(rows))), rows * (usual / (powers + usual)), rows)


def _stretched(samples: Samples, ratio: float) -> Samples:
    from scipy.signal import resample  # slow to import

    # A transform can only resample by a ratio of sizes, so the record is padded to the size that comes nearest.
    sizes = len(samples) + np.arange(512)
    size = int(sizes[np.abs((sizes * ratio + 0.5) % 1 - 0.5).argmin()])
    stretched = resample(np.pad(samples, (0, size - len(samples))), round(size * ratio))
    return np.asarray(stretched[: int(len(samples) * ratio)], samples.dtype)
