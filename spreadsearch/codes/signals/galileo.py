"""Galileo's E5a codes, by the rule of its OS SIS ICD."""

import numpy as np

from spreadsearch.codes.family import Family
from spreadsearch.codes.signals.in_use import REGISTERS
from spreadsearch.codes.signals.rules import LONG_CODE, from_states, table_bits

E5A_REGISTERS = REGISTERS["Galileo E5a"]


def e5a(states: str) -> Family:
    first = from_states(E5A_REGISTERS[0], np.ones((1, 14), np.uint8), LONG_CODE)
    return first * from_states(E5A_REGISTERS[1], table_bits(states, 8, 14), LONG_CODE)
