"""What Gold and Kasami codes share: each is the xor of a few shift registers, and differs only in their states."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import reduce
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.constructions.base import Construction, Integers, Parameters
from spreadsearch.codes.family import Family
from spreadsearch.codes.polynomials import Delays
from spreadsearch.codes.registers import MAX_DEGREE, as_chips, as_delays, register_bits
from spreadsearch.codes.signals.in_use import registers_in_use
from spreadsearch.errors import InputError
from spreadsearch.settings import Settings

TESTED_CHIPS = 128  # of a code, to tell its registers


class OneState(Settings):
    state: str  # the register's first outputs, one for each stage


class States(Settings):
    states: tuple[str, ...]  # the same for each register


class RegisterSum(Construction):
    Row: ClassVar[type[Settings]] = States
    title: ClassVar[str]

    delays: tuple[Delays, ...]

    @classmethod
    def with_delays(cls, length: int, delays: Sequence[Delays]) -> Self:
        made = cls(length=length, delays=tuple(delays))
        made.check()
        return made

    @property
    def period(self) -> int:
        return (1 << max(self.delays[0])) - 1

    @property
    def points(self) -> int:
        return self.period

    @property
    def in_use(self) -> bool:
        return registers_in_use(map(as_delays, self.delays))

    @property
    def description(self) -> str:
        return f"{self.title} of {' and '.join(str(list(taps)) for taps in self.delays)}"

    @abstractmethod
    def streams(self, members: Integers) -> Sequence[Family]:
        """One period of each register's chips, with a row for each member or one for all."""

    def parents(self, members: Integers) -> Family:
        return reduce(np.multiply, self.streams(members))

    def parameters(self, member: int, point: int) -> Parameters:
        streams = zip(self.streams(np.array([member])), self.delays, strict=True)
        starts = (stream[0].take(point + np.arange(max(taps)), mode="wrap") for stream, taps in streams)
        return {"states": [bits_text(chips) for chips in starts]}

    def code(self, row: Any) -> NDArray[np.int8]:
        if len(row.states) != len(self.delays):
            raise InputError(f"states needs {len(self.delays)} strings of bits, one for each register")
        states = zip(self.delays, map(digits_of, row.states), strict=True)
        return as_chips(reduce(np.bitwise_xor, (register_bits(taps, state, self.length) for taps, state in states)))

    def makes(self, code: NDArray[np.int8]) -> bool:
        return obeys(code, self.delays)


def bits_text(chips: NDArray[np.int8]) -> str:
    return ((chips < 0).view(np.uint8) + ord("0")).tobytes().decode()


def obeys(chips: NDArray[np.int8], registers: Sequence[Delays]) -> bool:
    """Whether the first chips, or their inverse, are the xor of these registers from some states."""
    count, stages = min(len(chips), TESTED_CHIPS), sum(map(max, registers))
    bits = int(bits_text(chips[:count])[::-1], 2)
    for taps in registers:  # each register's polynomial cancels that register's share
        bits = reduce(int.__xor__, (bits << delay for delay in taps), bits)
    mask = (1 << max(count - stages, 0)) - 1
    return count > stages and bits >> stages & mask in (0, mask)


def full_degree(length: int) -> int:
    """n for a length of 2^n − 1, and otherwise 0."""
    return length.bit_length() if length & (length + 1) == 0 and 3 <= length < 1 << MAX_DEGREE else 0


def check_degree(delays: Sequence[Delays], degree: int, length: int) -> None:
    if not delays or any(as_delays(taps)[-1] != degree for taps in delays):
        raise InputError(f"for {length} chips every --delays must end in one degree, {degree}")


def digits_of(state: str) -> list[int]:
    """Spaces are passed over, and anything but 0 to 3 is −1."""
    return ["0123".find(digit) for digit in "".join(state.split())]
