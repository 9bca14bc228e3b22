"""First guesses at the transmitters, from the matrix that has a period in each row.

Each transmitter is a rank-one term of it: symbols times waveform. The leading eigenvectors mix those of like power.
Slow data turns by its Doppler from row to row, so the shift between rows unmixes them (ESPRIT: Roy and Kailath, 1989).
Any data has a constant modulus, and BPSK lies on one carrier, so alternating projections do the rest.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from spreadsearch.period.arrays import Samples, power_of
from spreadsearch.period.chips.baseband import Baseband
from spreadsearch.period.chips.symbols import bpsk_carriers, nearest_bpsk, unit
from spreadsearch.period.estimators.cancelling import signal_rank

_BANDS = 48
_MOST_RANK = 48
_PROJECTIONS = 20


class Guess(NamedTuple):
    start: int  # of a period, at the ends of the symbols
    waveform: Samples  # one period, with its carrier
    band: NDArray[np.intp]  # the bins of its main lobe, in rising frequency


def guesses(record: Baseband) -> Iterator[Guess]:
    """The likeliest first. Each is taken from the record as it then is, so what has been subtracted is passed over."""
    spectra = fft.fft(record.whole_rows)
    level = ndimage.uniform_filter1d(power_of(spectra).mean(axis=0), max(record.length // 64, 3), mode="wrap")
    gains = 1 / np.sqrt(level + np.float32(0.03) * level.mean() + np.float32(1e-20))
    band = _main_lobe(spectra * gains)
    white = spectra[:, band] * gains[band]
    values, vectors = np.linalg.eigh(white @ white.conj().T)
    powers = power_of(white).mean(axis=0)
    rank, noise = signal_rank(values[::-1], (len(white), powers.sum() ** 2 / max((powers**2).sum(), 1e-20)))
    # In a few rows the transmitters leave no eigenvalue to the noise, so the strongest is always tried.
    subspace = vectors[:, ::-1][:, : min(max(rank, 1), _MOST_RANK)]
    for symbols in _unmixed(subspace):
        # The ends of the symbols are unknown, so the waveform is sought in the periods before and after too.
        rows = record.rows(0)
        around = fft.fft([symbols.conj() @ rows[first : first + len(symbols)] for first in range(3)])
        lobe = np.zeros_like(around)
        lobe[:, band] = around[:, band] * gains[band]
        energies = np.cumsum(power_of(fft.ifft(lobe)).ravel(), dtype=float)
        windows = energies[record.length :] - energies[: -record.length]
        first = int(windows.argmax()) + 1
        if not rank or windows.max() * record.length > noise * len(symbols) * (1 + 2 / np.sqrt(len(band))):
            yield Guess(first % record.length, fft.ifft(around).ravel()[first : first + record.length], band)


def _main_lobe(spectra: Samples) -> NDArray[np.intp]:
    """The stretch of bins in which the whitened rows are most clearly correlated."""
    bands = np.array_split(np.arange(spectra.shape[1]), min(_BANDS, max(spectra.shape[1] // 4, 1)))
    pairs = np.triu_indices(len(spectra), 1)
    grams = np.array([(spectra[:, band] @ spectra[:, band].conj().T)[pairs] for band in bands])
    products = (grams @ grams.conj().T).real
    # What leaks into an empty band from the ends of the rows is correlated too, so faint bins count as full ones.
    squares, firsts = power_of(spectra).mean(axis=0) ** 2, [band[0] for band in bands]
    products -= np.diag(len(pairs[0]) * np.add.reduceat(squares, firsts))
    variances = np.add.reduceat(np.maximum(squares, 0.5), firsts)
    stretches = [(first + np.arange(width + 1)) % len(bands) for width, first in np.ndindex(products.shape)]
    best = max(stretches, key=lambda chosen: products[chosen][:, chosen].sum() / variances[chosen].sum())
    return np.concatenate([bands[index] for index in best])


def _unmixed(subspace: Samples) -> Iterator[Samples]:
    """Distinct symbol sequences that lie near the span of the columns, the nearest first."""
    count, rank = subspace.shape
    esprit = np.linalg.eig(np.linalg.lstsq(subspace[:-1], subspace[1:])[0])[1]
    mixtures = np.random.default_rng(0).standard_normal((rank, 8 * rank)).view(complex)
    steady = unit(subspace @ np.hstack([esprit, np.eye(rank), mixtures]))
    binary = steady
    for step in range(2 * _PROJECTIONS):
        steady = unit(subspace @ (subspace.conj().T @ steady))
        if step == _PROJECTIONS:
            binary = np.hstack([binary[:, :rank], steady])
        if step >= _PROJECTIONS:
            binary = subspace @ (subspace.conj().T @ binary)
            binary = nearest_bpsk(binary, bpsk_carriers(binary)[0])
    found = np.hstack([binary, steady]).astype(np.complex64)
    # Two BPSK signals in quadrature have a constant modulus too, so those that are BPSK themselves come first.
    nearness = power_of(subspace.conj().T @ found).sum(axis=0) / count + 0.1 * (
        np.arange(found.shape[1]) < binary.shape[1]
    )
    kept: list[Samples] = []
    for symbols in found.T[np.argsort(-nearness)]:
        if all(abs(np.vdot(other, symbols)) < 0.85 * count for other in kept):
            kept.append(symbols)
            yield symbols
