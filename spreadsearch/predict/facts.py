"""The article's "facts": a stretch of a register's output, and the bit that follows it."""

import hashlib
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spreadsearch.codes.polynomials import Bits, Delays
from spreadsearch.codes.registers import register_bits
from spreadsearch.errors import InputError

_SHARES = {"train": (0, 1), "validation": (2,), "test": (3,)}  # the quarters of all seeds that each split may use
_SHIFTS = 5  # correlated facts from one random seed
_MAX_DRAWS = 200


class Facts(NamedTuple):
    """Both are (facts, inputs + 1). The last column is the bit to predict, and the first `degree` are the seed."""

    true: Bits
    noisy: Bits


def generator_matrix(taps: Delays, length: int) -> Bits:
    """(degree, length): any output of the register is the xor of the rows that its state picks."""
    return np.stack([register_bits(taps, state, length) for state in np.eye(taps[-1], dtype=np.uint8)])


def draw_facts(
    taps: Delays,
    count: int,
    split: str,
    *,
    inputs: int = 100,
    noise: float = 0,
    correlated: bool = False,
    seed: int = 0,
) -> Facts:
    """Draw facts for the split "train", "validation" or "test". A hash gives each seed to one split alone.

    Correlated facts come in fives, with the register shifted one more step for each.
    """
    degree, shifts = taps[-1], _SHIFTS if correlated else 1
    seeds_random, noise_random = np.random.default_rng([seed, _SHARES[split][0]]).spawn(2)
    generator = generator_matrix(taps, inputs + shifts).astype(np.float32)
    found: list[Bits] = []
    for _ in range(_MAX_DRAWS):
        states = seeds_random.integers(2, size=(max(count, 256), degree)).astype(np.float32)
        runs = ((states @ generator).astype(np.int32) & 1).astype(np.uint8)
        groups = sliding_window_view(runs, inputs + 1, axis=1)  # (seed, shift, bit)
        quarters = np.reshape([_quarter(seed) for seed in groups[..., :degree].reshape(-1, degree)], (-1, shifts))
        found.extend(groups[np.isin(quarters, _SHARES[split]).all(1) & runs.any(1)].reshape(-1, inputs + 1))
        if len(found) >= count:
            true = np.array(found[:count])
            return Facts(true, true ^ (noise_random.random(true.shape) < noise))
    raise InputError(f"degree {degree} has too few seeds to keep {split} facts apart: use a longer register")


def _quarter(seed: Bits) -> int:
    return hashlib.blake2b(seed.tobytes(), digest_size=1).digest()[0] % 4
