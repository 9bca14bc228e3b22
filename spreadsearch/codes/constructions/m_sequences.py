"""m-sequences: one for each primitive polynomial. Even autocorrelation is −1, but two of them may correlate badly."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from spreadsearch.codes.constructions.base import Construction, Integers, Parameters
from spreadsearch.codes.constructions.register_sums import bits_text, check_degree, digits_of, full_degree
from spreadsearch.codes.family import Family
from spreadsearch.codes.polynomials import Delays
from spreadsearch.codes.registers import as_chips, m_sequence, primitive_delays, register_bits
from spreadsearch.codes.signals.in_use import registers_in_use
from spreadsearch.errors import InputError
from spreadsearch.settings import Settings


class OwnRegister(Settings):
    delays: Delays
    state: str


class MSequences(Construction):
    name = family = "m-sequence"
    rule = "2^n − 1"
    Row = OwnRegister

    registers: tuple[Delays, ...] = Field(default=(), exclude=True)  # a table gives each code's own

    @classmethod
    def exists(cls, length: int) -> bool:
        return full_degree(length) > 0

    @classmethod
    def variants(cls, length: int) -> Sequence[Self]:
        """All of them, and those that no signal uses if that is fewer."""
        every = tuple(primitive_delays(full_degree(length)))
        free = tuple(taps for taps in every if not registers_in_use([taps]))
        return [cls(length=length, registers=registers) for registers in dict.fromkeys([every, free])]

    @classmethod
    def with_delays(cls, length: int, delays: Sequence[Delays]) -> Self:
        cls.check_length(length)
        check_degree(delays, full_degree(length), length)
        if len(set(delays)) < len(delays):
            raise InputError("the same --delays is given twice: leave one out")
        for taps in delays:
            m_sequence(taps)  # it must be primitive
        return cls(length=length, registers=tuple(delays))

    @property
    def count(self) -> int:
        return len(self.registers)

    @property
    def in_use(self) -> bool:
        return any(registers_in_use([taps]) for taps in self.registers)

    @property
    def description(self) -> str:
        return "m-sequences"

    def parents(self, members: Integers) -> Family:
        return np.array([m_sequence(self.registers[member]) for member in members]).reshape(-1, self.length)

    def parameters(self, member: int, point: int) -> Parameters:
        taps = self.registers[member]
        return {"delays": list(taps), "state": bits_text(self.codes([member], point)[0, : taps[-1]])}

    def code(self, row: Any) -> NDArray[np.int8]:
        check_degree([row.delays], full_degree(self.length), self.length)
        return as_chips(register_bits(row.delays, digits_of(row.state), self.length))
