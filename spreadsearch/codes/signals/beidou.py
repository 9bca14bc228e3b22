"""BeiDou's codes, by the rules of BDS-SIS-ICD-B1I and -B2a. Those of B1C are plain cut Weil codes."""

import numpy as np

from spreadsearch.codes.constructions.members import advanced
from spreadsearch.codes.family import Family
from spreadsearch.codes.polynomials import Delays
from spreadsearch.codes.signals.assignments import beidou as table
from spreadsearch.codes.signals.in_use import REGISTERS
from spreadsearch.codes.signals.rules import LONG_CODE, from_states, short_cycled, table_bits

B1I_REGISTERS = REGISTERS["BeiDou B1I"]
B2A_DATA_REGISTERS = REGISTERS["BeiDou B2a data"]
B2A_PILOT_REGISTERS = REGISTERS["BeiDou B2a pilot"]
B1C_PRIME, B1C_OVERLAY_PRIME, B2A_OVERLAY_PRIME = 10243, 3607, 1021


def b1i() -> Family:
    g1, g2 = (from_states(delays, table_bits("01010101010", 2, 11), 2047)[0] for delays in B1I_REGISTERS)
    # Stage s holds now what the register will output 11 − s chips from now.
    picked = [advanced(g2, np.subtract(11, stages)).prod(0, np.int8) for stages in table.B1I_STAGES]
    codes: Family = g1 * np.array(picked)
    return codes[:, :2046]


def b2a(registers: tuple[Delays, ...], states: str) -> Family:
    return short_cycled(registers[0]) * from_states(registers[1], table_bits(states, 2, 13)[:, ::-1], LONG_CODE)
