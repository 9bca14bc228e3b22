"""What the specifications' rules for making codes have in common."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spreadsearch.codes.constructions.members import advanced
from spreadsearch.codes.constructions.weil import weil_family
from spreadsearch.codes.family import Family
from spreadsearch.codes.polynomials import Bits, Delays
from spreadsearch.codes.registers import as_chips, m_sequence, register_bits

LONG_CODE = 10230  # chips in the codes of the modern signals
LONG_OVERLAY = 1800


def table_bits(table: str, base: int, width: int) -> Bits:
    """A row of `width` bits for each number in the text, highest bit first."""
    rows = [f"{int(word, base):0{width}b}" for word in table.split()]
    return np.array([list(map(int, row)) for row in rows], np.uint8)


def from_states(delays: Delays, states: Bits, length: int) -> Family:
    """The output of a maximal register from each state, whose bits are its first outputs."""
    sequence, degree = m_sequence(delays), delays[-1]
    weights = 1 << np.arange(degree)
    places = np.zeros(1 << degree, np.int64)
    places[sliding_window_view(np.resize(sequence < 0, len(sequence) + degree - 1), degree) @ weights] = np.arange(
        len(sequence)
    )
    return repeated(advanced(sequence, places[states @ weights]), length)


def repeated(codes: Family, length: int) -> Family:
    """Each code cut to `length`, or run on into its next period."""
    return np.tile(codes, -(-length // codes.shape[-1]))[..., :length]


def short_cycled(delays: Delays) -> Family:
    """A register of 13 stages that starts from all ones, and does so again one chip short of its period."""
    return repeated(as_chips(register_bits(delays, np.ones(13), 8190)), LONG_CODE)


def cut_weil(prime: int, phases: Sequence[int], truncations: Sequence[int], length: int) -> Family:
    """`length` chips of each Weil code, taken cyclically from its truncation point."""
    codes = weil_family(prime, np.subtract(phases, 1))
    return np.array([np.roll(code, 1 - start)[:length] for code, start in zip(codes, truncations, strict=True)])
