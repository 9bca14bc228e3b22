"""NavIC's codes, by the rules of its interface control documents for L5 and S, and for L1.

L1's specification draws two coupled binary registers, R0 and R1. They are the low and the high bit of one register that
counts modulo 4: the quadratic feedback σ₂ is the carry of its sum, and each further tap of R0 adds 2 to a coefficient.
"""

from collections.abc import Sequence

import numpy as np

from spreadsearch.codes.family import Family
from spreadsearch.codes.polynomials import Bits
from spreadsearch.codes.registers import as_chips, m_sequence
from spreadsearch.codes.signals.assignments import navic as table
from spreadsearch.codes.signals.gps import CA_REGISTERS
from spreadsearch.codes.signals.rules import LONG_CODE, LONG_OVERLAY, from_states, repeated, table_bits

# u[n + degree] = Σ coefficient[k] · u[n + k] mod 4
L1_COEFFICIENTS = (3, 1, 1, 2, 1, 2, 2, 2, 3, 1, 1)
L1_OVERLAY_COEFFICIENTS = (3, 1, 3, 2, 0, 1, 2, 0, 0, 0)
INTERLEAVED = 5  # L1's taps are all multiples of 5, so its 55 stages are five registers of 11 that take turns


def gold(states: str) -> Family:
    g1, g2 = CA_REGISTERS
    return m_sequence(g1) * from_states(g2, table_bits(states, 2, 10), 1023)


def l1(r0: str, r1: str, c: str) -> Family:
    states = table_bits(r0, 8, 55) + 2 * table_bits(r1, 8, 55)
    turns = states.reshape(len(states), -1, INTERLEAVED).transpose(1, 0, 2)  # (stage, code, turn)
    bits = _high_bits(L1_COEFFICIENTS, turns.reshape(len(turns), -1), LONG_CODE // INTERLEAVED)
    chips = as_chips(bits.reshape(len(bits), -1, INTERLEAVED).transpose(1, 0, 2).reshape(-1, LONG_CODE))
    return chips * repeated(as_chips(table_bits(c, 2, INTERLEAVED)), LONG_CODE)


def l1_overlay() -> Family:
    states = table_bits(table.L1_OVERLAY_R0, 2, 10) + 2 * table_bits(table.L1_OVERLAY_R1, 2, 10)
    return as_chips(_high_bits(L1_OVERLAY_COEFFICIENTS, states.T, LONG_OVERLAY).T)


def _high_bits(coefficients: Sequence[int], states: Bits, count: int) -> Bits:
    """Of shape (count, registers), from states of shape (degree, registers)."""
    degree, weights = len(states), np.array(coefficients, np.uint8)
    values = np.resize(states, (count, states.shape[1]))
    for step in range(degree, count):
        values[step] = weights @ values[step - degree : step] & 3
    return (values >= 2).astype(np.uint8)
