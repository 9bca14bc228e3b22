"""Kasami codes: an m-sequence, times decimations of itself at every delay. The degree n is even, and N = 2^(n/2).

The small set has N codes whose even peak, N + 1, is at the Welch bound. The large set has N³, with a peak of 2 N + 1.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from spreadsearch.codes.constructions.base import Integers
from spreadsearch.codes.constructions.members import advanced
from spreadsearch.codes.constructions.register_sums import RegisterSum, check_degree, full_degree
from spreadsearch.codes.family import Family
from spreadsearch.codes.polynomials import Delays, decimated_taps
from spreadsearch.codes.registers import as_delays, m_sequence, primitive_delays
from spreadsearch.errors import InputError


class Kasami(RegisterSum):
    """Member 0 is the m-sequence u, and member i is u(t) xor u((N + 1)(t + i − 1))."""

    name = family = "kasami"
    title = "small Kasami set"
    rule = "2^n − 1 for even n from 4"

    @classmethod
    def exists(cls, length: int) -> bool:
        return full_degree(length) >= 4 and full_degree(length) % 2 == 0

    @classmethod
    def variants(cls, length: int) -> Sequence[Self]:
        every = (cls._of(length, taps) for taps in primitive_delays(full_degree(length)))
        return sorted(every, key=lambda each: each.in_use)

    @classmethod
    def with_delays(cls, length: int, delays: Sequence[Delays]) -> Self:
        """The first register decides the others."""
        cls.check_length(length)
        check_degree(delays[:1], full_degree(length), length)
        m_sequence(delays[0])  # it must be primitive
        made = cls._of(length, as_delays(delays[0]))
        if len(delays) > 1 and tuple(map(as_delays, delays)) != made.delays:
            raise InputError(f"these registers do not make the {made.description}: give --delays for the first alone")
        return made

    def check(self) -> None:
        if len(self.with_delays(self.length, self.delays).delays) != len(self.delays):
            raise InputError(f"delays must list every register of the {self.title}")

    @property
    def count(self) -> int:
        return self._root(self.length)

    def streams(self, members: Integers) -> Sequence[Family]:
        sequence, root = m_sequence(self.delays[0]), self._root(self.length)
        # The sequence starts with a logic 1, so this short m-sequence is not the all-zero one.
        short = advanced(np.tile(sequence[:: root + 1], root + 1), members % root - 1)
        short[members % root == 0] = 1
        return sequence[None], short

    @classmethod
    def _of(cls, length: int, taps: Delays) -> Self:
        return cls(length=length, delays=(taps, *(decimated_taps(taps, step) for step in cls._steps(length))))

    @classmethod
    def _steps(cls, length: int) -> tuple[int, ...]:
        return (cls._root(length) + 1,)

    @staticmethod
    def _root(length: int) -> int:
        return 1 << length.bit_length() // 2


class LargeKasami(Kasami):
    """Member i + N j is member i of the small set, times the j-th sequence of the register of u((2 N + 1) t).

    The few further codes of the textbook set, in which u itself is absent, are left out.
    """

    name = "large-kasami"
    title = "large Kasami set"

    @property
    def count(self) -> int:
        return self._root(self.length) ** 3

    def streams(self, members: Integers) -> Sequence[Family]:
        (sequence,), short = super().streams(members)
        step, numbers = self._steps(self.length)[1], members // self._root(self.length)
        # If 4 divides n, the step shares the factor 3 with the period: there are three sequences, a third as long.
        cycles = 3 if self.length.bit_length() % 4 == 0 else 1
        third = np.ones_like(short)
        for cycle in range(cycles):
            rows = (numbers > 0) & ((numbers - 1) % cycles == cycle)
            decimated = sequence[(step * np.arange(self.length) + cycle) % self.length]
            third[rows] = advanced(decimated, (numbers[rows] - 1) // cycles)
        return sequence[None], short, third

    @classmethod
    def _steps(cls, length: int) -> tuple[int, ...]:
        return cls._root(length) + 1, 2 * cls._root(length) + 1
