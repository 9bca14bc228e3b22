"""What Weil and Sidelnikov codes share: each is one sequence times a shifted copy of itself."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.constructions.base import Construction, Integers, Parameters, within
from spreadsearch.codes.constructions.members import advanced
from spreadsearch.codes.family import Family
from spreadsearch.settings import Settings

WINDOW = 62  # chips that tell a member and its phase


class Indexed(Settings):
    index: int


class Advanced(Indexed):
    advance: int = 0


class ShiftedProduct(Construction):
    """Member i is s(t) xor s(t + i + 1), and its index is i + 1."""

    Row: ClassVar[type[Settings]] = Advanced
    point_key: ClassVar[tuple[str, int]] = ("advance", 0)  # its name in a table, and what the first point is called

    @property
    @abstractmethod
    def sequence(self) -> NDArray[np.int8]: ...

    @property
    def count(self) -> int:
        return (self.points - 1) // 2

    def parents(self, members: Integers) -> Family:
        return advanced(self.sequence, members + 1) * self.sequence

    def parameters(self, member: int, point: int) -> Parameters:
        key, first = self.point_key
        return {"index": member + 1, key: point + first}

    def code(self, row: Any) -> NDArray[np.int8]:
        key, first = self.point_key
        point = within(key, getattr(row, key), first, self.points - 1 + first) - first
        return np.asarray(self.codes([within("index", row.index, 1, self.count) - 1], point)[0])

    def makes(self, code: NDArray[np.int8]) -> bool:
        """A stretch of such a code is the xor of two stretches of the sequence. Padding spoils one end at most."""
        width = min(WINDOW, self.length // (1 if self.cyclic else 2))
        bits, stretches = np.resize(self.sequence < 0, self.points + width), np.zeros(self.points, np.int64)
        for place in range(width):
            stretches |= bits[place : place + self.points].astype(np.int64) << place
        ends = np.array([code[:width], code[-width:], -code[:width], -code[-width:]]) < 0
        return bool(np.isin(stretches ^ (ends @ (1 << np.arange(width)))[:, None], stretches).any())
