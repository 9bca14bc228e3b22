"""GPS's codes, by the rules of IS-GPS-200 (C/A), IS-GPS-705 (L5) and IS-GPS-800 (L1C)."""

from collections.abc import Sequence

import numpy as np

from spreadsearch.codes.constructions.gold import gold_family
from spreadsearch.codes.constructions.members import advanced
from spreadsearch.codes.constructions.weil import weil_family
from spreadsearch.codes.family import Family
from spreadsearch.codes.registers import as_chips, m_sequence
from spreadsearch.codes.signals.assignments import gps as table
from spreadsearch.codes.signals.in_use import REGISTERS
from spreadsearch.codes.signals.rules import LONG_CODE, LONG_OVERLAY, from_states, repeated, short_cycled, table_bits

CA_REGISTERS = REGISTERS["GPS C/A, with SBAS, QZSS and NavIC"]  # G1 and G2
L5_REGISTERS = REGISTERS["GPS L5"]  # XA and XB
L1C_PRIME = 10223
L1C_S2 = (9, 11)


def l1ca() -> Family:
    return gold_family(CA_REGISTERS, table.L1CA_DELAYS)


def l5(advances: Sequence[int]) -> Family:
    xa, xb = L5_REGISTERS
    return short_cycled(xa) * repeated(advanced(m_sequence(xb), advances), LONG_CODE)


def l1c(indices: Sequence[int], insertions: Sequence[int]) -> Family:
    codes, extra = weil_family(L1C_PRIME, np.subtract(indices, 1)), as_chips([0, 1, 1, 0, 1, 0, 0])
    return np.array([np.insert(code, place - 1, extra) for code, place in zip(codes, insertions, strict=True)])


def l1c_overlay() -> Family:
    polynomials, states = np.array(table.L1C_S1_POLYNOMIALS.split()), table_bits(table.L1C_S1_STATES, 8, 11)
    codes = np.empty((len(states), LONG_OVERLAY), np.int8)
    for polynomial in set(polynomials):
        delays = tuple(stage for stage in range(1, 12) if int(polynomial, 8) >> stage & 1)
        codes[polynomials == polynomial] = from_states(delays, states[polynomials == polynomial], LONG_OVERLAY)
    codes[63:] *= from_states(L1C_S2, table_bits(table.L1C_S2_STATES, 8, 11), LONG_OVERLAY)
    return codes
