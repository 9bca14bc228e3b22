"""A transmitter's symbols: the complex factor by which its waveform is multiplied in each period."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from spreadsearch.period.arrays import Floats, Samples

_STEADY_PERIODS = 33  # over which a carrier is taken to keep its frequency
_BPSK_COHERENCE = 0.4


def unit(values: Samples) -> Samples:
    return np.asarray(values / np.maximum(np.abs(values), 1e-20))


def bpsk_carriers(symbols: Samples) -> tuple[Samples, Floats, NDArray[np.bool_]]:
    """For each column: its carrier, that carrier's turns a period (modulo a half), and whether the data is BPSK.

    Squaring removes BPSK data, and leaves a tone at twice the carrier.
    """
    squares = symbols**2
    lines = np.abs(fft.fft(squares, 32 * len(squares), axis=0))
    turns = lines.argmax(axis=0) / len(lines) / 2
    steady = np.exp(2j * np.pi * np.arange(len(squares))[:, None] * turns)
    wander = ndimage.uniform_filter1d(squares * steady.conj() ** 2, _STEADY_PERIODS, axis=0, mode="constant")
    carriers = steady * np.exp(0.5j * np.unwrap(np.angle(wander), axis=0))
    least = max(_BPSK_COHERENCE, min(2.5 / np.sqrt(len(squares)), 0.9))
    return carriers.astype(np.complex64), turns, lines.max(axis=0) > least * np.abs(squares).sum(axis=0)


def nearest_bpsk(symbols: Samples, carriers: Samples) -> Samples:
    return np.asarray(carriers * np.sign((symbols * carriers.conj()).real))
