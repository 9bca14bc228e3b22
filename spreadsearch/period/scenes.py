"""Simulated records of several transmitters at once, each with its own code, carrier, timing and data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spreadsearch.period.arrays import phasors


@dataclass(frozen=True)
class Emitter:
    """A BPSK transmitter with rectangular chips."""

    chips: ArrayLike  # one period, as ±1
    samples_per_chip: float
    snr_db: float  # its power over the noise's, in one sample
    carrier: float = 0.0  # cycles a sample
    periods_per_symbol: int = 1


def simulate_scene(emitters: Sequence[Emitter], samples: int, seed: int = 0, *, real: bool = False) -> NDArray[Any]:
    """The emitters in white noise, each with random timing, phase and data. A `real` record needs carriers at an IF."""
    random, time = np.random.default_rng(seed), np.arange(samples)
    record = random.standard_normal(2 * samples, np.float32).view(np.complex64) * np.float32(0.5**0.5)
    for emitter in emitters:
        symbol = np.tile(np.asarray(emitter.chips, np.int8), emitter.periods_per_symbol)
        places = (random.uniform(0, len(symbol)) + time / emitter.samples_per_chip).astype(np.intp)
        data = random.choice(np.array([1, -1], np.int8), places[-1] // len(symbol) + 1)
        carrier = phasors(emitter.carrier * time + random.random())
        envelope = np.outer(data, symbol).ravel()[places] * np.float32(10 ** (emitter.snr_db / 20))
        record += envelope * carrier
    return record.real.copy() if real else record
