"""What every construction provides: its lengths, its members, and the parameters that a specification would list."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spreadsearch.codes.constructions.members import member_indices
from spreadsearch.codes.family import MAX_LENGTH, Family
from spreadsearch.codes.polynomials import Delays
from spreadsearch.errors import InputError
from spreadsearch.settings import Settings

Integers = NDArray[np.int64]
Parameters = dict[str, Any]  # of one code, as in a table


class Construction(Settings, ABC):
    """One generator. Its fields are what all of its codes share, such as the registers' delays.

    It has `count` members, each a periodic parent sequence. A code is a member at one of `points` points, which is
    where in the parent it starts, unless the construction says otherwise.
    """

    name: ClassVar[str]
    family: ClassVar[str]  # the value of `design --generator` that includes it
    rule: ClassVar[str]  # its lengths, in words
    cyclic: ClassVar[bool] = True  # its codes are whole periods, so a member's points are its cyclic shifts
    Row: ClassVar[type[Settings]]  # the parameters of one code

    length: int

    @classmethod
    @abstractmethod
    def exists(cls, length: int) -> bool: ...

    @classmethod
    @abstractmethod
    def variants(cls, length: int) -> Sequence[Self]:
        """The generators at a length where it exists, the usual one first."""

    @classmethod
    def with_delays(cls, length: int, delays: Sequence[Delays]) -> Self:
        raise InputError(f"{cls.name} codes come from no shift register: leave out --delays")

    @classmethod
    def length_of_degree(cls, degree: int) -> int:
        return (1 << degree) - 1

    @classmethod
    def check_length(cls, length: int) -> None:
        if not cls.exists(length):
            sides = range(length, 1, -1), range(length, MAX_LENGTH + 1)
            nearest = " or ".join(str(found) for side in sides if (found := next(filter(cls.exists, side), 0)))
            raise InputError(
                f"no {cls.name} codes exist at length {length}, only at {cls.rule}: use --length {nearest}"
            )

    def check(self) -> None:
        """Refuse fields that a user gave, if they do not make this family."""
        self.check_length(self.length)

    @property
    @abstractmethod
    def count(self) -> int: ...

    @property
    def points(self) -> int:
        return self.length

    @property
    def in_use(self) -> bool:
        """Whether a signal in orbit takes its codes from this generator."""
        return False

    @property
    @abstractmethod
    def description(self) -> str: ...

    @abstractmethod
    def parents(self, members: Integers) -> Family: ...

    def codes(self, members: ArrayLike, points: ArrayLike = 0) -> Family:
        chosen = member_indices(members, self.count)
        parents = self.parents(chosen)
        if self.cyclic and not np.any(points):
            return parents
        codes = np.empty((len(chosen), self.length), np.int8)
        for code, parent, point in zip(codes, parents, np.broadcast_to(points, len(chosen)).tolist(), strict=True):
            code[:] = self.at_point(parent, point)
        return codes

    def at_point(self, parent: NDArray[np.int8], point: int) -> NDArray[np.int8]:
        return np.concatenate([parent[point:], parent[:point]])[: self.length]

    @abstractmethod
    def parameters(self, member: int, point: int) -> Parameters:
        """The fields of `Row`, in the conventions of the specifications."""

    @abstractmethod
    def code(self, row: Any) -> NDArray[np.int8]:
        """The chips of a `Row`. Raises InputError if this generator has no such code."""

    def makes(self, code: NDArray[np.int8]) -> bool:
        """Whether a code of this length looks like one of its own, at any point and with either sign."""
        return False


def within(name: str, value: int, least: int, most: int) -> int:
    if not least <= value <= most:
        raise InputError(f"{name} must be from {least} to {most}, not {value}")
    return value
