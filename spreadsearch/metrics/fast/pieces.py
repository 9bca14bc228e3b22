"""A piece of a code, shifted and turned by a Doppler carrier. The derivative of any sidelobe is a sum of these."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spreadsearch.compiled import inlined
from spreadsearch.metrics.fast.lanes import LANES, Floats, load, load_bytes, load_real, scaled, store_real

UNIT = 64
Bytes = NDArray[np.int8]
Complexes = NDArray[np.complex64]


class Carriers(NamedTuple):
    """wⁿ for each shift and each n up to L, as a coarse factor for every LANES chips times a fine one."""

    length: int
    coarse: Complexes  # (shift, L / LANES + 1)
    fine: Floats  # (shift, 2 · LANES): the real parts, then the imaginary


def carriers_of(length: int, shifts: Sequence[float]) -> Carriers:
    turns = 2j * np.pi * np.array(shifts)[:, None]
    fine = np.exp(turns * np.arange(LANES))
    coarse = np.exp(turns * np.arange(0, length + 1, LANES)).astype(np.complex64)
    return Carriers(length, coarse, np.concatenate([fine.real, fine.imag], 1).astype(np.float32))


def padded(codes: Floats | Bytes) -> Bytes:
    """Chip n is at LANES + n, between zeros, so that a piece can be rounded out to whole vectors.

    Chips are kept as bytes, in units of 1 / UNIT: the derivatives are bound by the cache, and need no more precision.
    """
    rows = np.zeros((len(codes), -(-codes.shape[1] // LANES) * LANES + 2 * LANES), np.int8)
    rows[:, LANES : LANES + codes.shape[1]] = np.rint(UNIT * codes)
    return rows


@inlined
def carrier(carriers: Carriers, shift: int, chip: int) -> np.complex64:
    row, lane = np.uint64(shift), np.uint64(chip) % np.uint64(LANES)
    fine = np.complex64(complex(carriers.fine[row, lane], carriers.fine[row, lane + np.uint64(LANES)]))
    turned: np.complex64 = carriers.coarse[row, np.uint64(chip) // np.uint64(LANES)] * fine
    return turned


@inlined
def add_piece(out: Floats, partner: Bytes, offset: int, weight: np.complex64, shift: int, carriers: Carriers) -> None:
    """out[n] += Re(weight · wⁿ) · partner[n + offset], wherever that chip exists."""
    if not weight:
        return
    end = min(carriers.length, len(partner) - 2 * LANES - offset)
    start, stop = max(0, -offset) // LANES, (end + LANES - 1) // LANES
    if shift == 0:
        for at in range(start * LANES, stop * LANES, LANES):
            store_real(out, at, load_real(out, at) + scaled(load_bytes(partner, at + offset + LANES), weight))
        return
    fine, coarse = load(carriers.fine, shift * 2 * LANES, LANES) * weight, carriers.coarse[shift]
    for vector in range(start, stop):
        at = vector * LANES
        turned = fine * coarse[np.uint64(vector)]
        store_real(out, at, load_real(out, at) + scaled(turned, load_bytes(partner, at + offset + LANES)))
