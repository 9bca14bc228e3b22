"""A family as a specification gives it: one generator, and a few numbers for each code."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from spreadsearch.codes.constructions.base import Construction, Parameters
from spreadsearch.codes.family import Family


@dataclass(frozen=True)
class GeneratorTable:
    """A generator and the parameters of each code.

    Args:
        generator: The construction, whose fields are what all the codes share.
        rows: Each code's parameters, under their names in a .toml file.
    """

    generator: Construction
    rows: tuple[Parameters, ...]

    @classmethod
    def of(cls, generator: Construction, members: ArrayLike, points: ArrayLike = 0) -> Self:
        chosen = zip(*(each.tolist() for each in np.broadcast_arrays(members, points)), strict=True)
        return cls(generator, tuple(generator.parameters(member, point) for member, point in chosen))

    @classmethod
    def joined(cls, tables: Sequence[Self | None]) -> Self | None:
        """None unless all are of one generator."""
        known = [table for table in tables if table and tables[0] and table.generator == tables[0].generator]
        return cls(known[0].generator, sum((each.rows for each in known), ())) if len(known) == len(tables) else None

    def chips(self) -> Family:
        return np.array([self.generator.code(self.generator.Row.parse(row)) for row in self.rows])

    def take(self, indices: Iterable[int]) -> Self:
        return replace(self, rows=tuple(self.rows[index] for index in indices))
