"""The algebraic families from which signals in orbit take their codes.

A design leaves out each such family whole, at any length: more of its codes may be assigned, and a cut or padded copy
of a code collides with the original too.
"""

from collections.abc import Iterable

import numpy as np

from spreadsearch.codes.family import Family
from spreadsearch.codes.polynomials import Delays

WEIL_PRIMES = {10223: "GPS L1C", 10243: "BeiDou B1C", 3607: "the overlays of BeiDou B1C"}

# The stages that each register feeds back.
REGISTERS: dict[str, tuple[Delays, ...]] = {
    "GLONASS": ((5, 9),),
    "GPS C/A, with SBAS, QZSS and NavIC": ((3, 10), (2, 3, 6, 8, 9, 10)),
    "GPS L5": ((9, 10, 12, 13), (1, 3, 4, 6, 7, 8, 12, 13)),
    "BeiDou B1I": ((1, 7, 8, 9, 10, 11), (1, 2, 3, 4, 5, 8, 9, 11)),
    "BeiDou B2a data": ((1, 5, 11, 13), (3, 5, 9, 11, 12, 13)),
    "BeiDou B2a pilot": ((3, 6, 7, 13), (1, 5, 7, 8, 12, 13)),
    "Galileo E5a": ((1, 6, 8, 14), (4, 5, 7, 8, 12, 14)),
    "Galileo E5b-I": ((4, 11, 13, 14), (2, 5, 8, 9, 12, 14)),
    "Galileo E5b-Q": ((4, 11, 13, 14), (1, 5, 6, 9, 10, 14)),
}


def codes_in_use(length: int) -> Family:
    """Every assigned code of so many chips that the package knows. There may be none."""
    from spreadsearch.codes.signals.gnss import signals_of_length  # which is built on the constructions that ask this

    return np.concatenate([np.empty((0, length), np.int8), *(signal.chips for signal in signals_of_length(length))])


def registers_in_use(registers: Iterable[Delays]) -> bool:
    """Whether codes made from these include a signal's."""
    given = set(registers)
    return any(given.issuperset(used) for used in REGISTERS.values())
