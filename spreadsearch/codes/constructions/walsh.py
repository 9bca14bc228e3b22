"""Walsh codes: the rows of Sylvester's Hadamard matrix. They are orthogonal at lag 0, and poor at every other lag."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.constructions.base import Construction, Integers, Parameters, within
from spreadsearch.codes.constructions.products import Indexed
from spreadsearch.codes.family import Family
from spreadsearch.codes.registers import as_chips


class Walsh(Construction):
    """Chip t of member i is the parity of the bits that t and i share."""

    name = "walsh"
    family = ""  # no design takes them, since many are cyclic shifts of each other
    rule = "powers of 2"
    Row = Indexed

    @classmethod
    def exists(cls, length: int) -> bool:
        return length >= 2 and length.bit_count() == 1

    @classmethod
    def variants(cls, length: int) -> Sequence[Self]:
        return [cls(length=length)]

    @property
    def count(self) -> int:
        return self.length

    @property
    def points(self) -> int:
        return 1

    @property
    def description(self) -> str:
        return "Walsh codes"

    def parents(self, members: Integers) -> Family:
        return as_chips(
            np.bitwise_count(members[:, None].astype(np.int32) & np.arange(self.length, dtype=np.int32)) & 1
        )

    def parameters(self, member: int, point: int) -> Parameters:
        return {"index": member}

    def code(self, row: Any) -> NDArray[np.int8]:
        return np.asarray(self.codes([within("index", row.index, 0, self.count - 1)])[0])
