"""The types and small sums that all of the signal processing shares."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[Any]  # float32 or complex64, of shape (samples,)
Floats = NDArray[np.float64]


def power_of(values: Samples) -> NDArray[np.float32]:
    power: NDArray[np.float32] = np.square(np.abs(values))
    return power


def unit_power(samples: Samples) -> Samples:
    return samples / np.float32(math.sqrt(power_of(samples).mean()) or 1)


def whole_rows(samples: Samples, length: int) -> Samples:
    """A view with `length` samples a row. Those that do not fill a row are left out."""
    return samples[: len(samples) // length * length].reshape(-1, length)


def phasors(cycles: NDArray[Any]) -> Samples:
    """exp(2πi · cycles) as complex64. Whole cycles are dropped first, since float32 would lose the rest among them."""
    angles = (2 * np.pi * (cycles - np.rint(cycles))).astype(np.float32)
    return np.asarray(np.cos(angles) + 1j * np.sin(angles))


def tone(frequency: float, count: int) -> Samples:
    """A carrier of this many cycles a sample."""
    return phasors(frequency * np.arange(count))


def vertex(before: float, peak: float, after: float) -> float:
    """Where the parabola through three evenly spaced values is highest, in steps from the middle one."""
    return float(min(max((after - before) / max(2 * (2 * peak - before - after), 1e-20), -1), 1))
