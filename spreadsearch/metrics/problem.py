"""A search problem: the shape of the family, its objective, and any codes that stay fixed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.family import Family, check_shape
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.errors import InputError
from spreadsearch.metrics.constraints.base import Constraint
from spreadsearch.metrics.correlations.neighbour import Neighbour, meets_chip_for_chip
from spreadsearch.metrics.norms.base import Norm
from spreadsearch.metrics.objective import Objective
from spreadsearch.metrics.sidelobes import Sidelobes
from spreadsearch.metrics.tails import level_passed_by

MAX_DOPPLER_CYCLES = 256  # turns of phase in one code period


def greatest_doppler(chip_rate: float, length: int) -> float:
    return chip_rate * min(0.5, MAX_DOPPLER_CYCLES / length)


@dataclass(frozen=True)
class Problem:
    """Find `size` new codes of `length` chips. They must also correlate well with the kept codes, which
    are like them in all but their chips, and with the neighbours, which are not."""

    length: int
    size: int
    objective: Objective
    kept_chips: bytes = field(default=b"", repr=False)  # int8 rows; bytes keep the problem hashable
    neighbours: tuple[Neighbour, ...] = ()

    def __post_init__(self) -> None:
        check_shape(self.size, self.length)
        check_shape(self.size + len(self.kept), self.length)
        if self.objective.paired and self.size % 2:
            raise InputError(
                f"--paired needs an even --size, which counts codes: {self.size} pairs are {2 * self.size}"
            )
        rate = self.objective.chip_rate
        if rate and self.objective.doppler > greatest_doppler(rate, self.length):
            raise InputError(
                f"doppler must be at most half the chip_rate and {MAX_DOPPLER_CYCLES} cycles a code period: "
                "give both in hertz, as in chip_rate 1.023e6"
            )

    @classmethod
    def beside(
        cls,
        length: int,
        size: int,
        objective: Objective,
        others: Sequence[LabelledFamily],
        chip_rate: float | None = None,
    ) -> Self:
        """Beside any signals. `chip_rate` is for an objective that has none."""
        if objective.chip_rate and not (objective.doppler or others):
            raise InputError("chip_rate matters only under doppler or beside kept codes: give doppler too, in hertz")
        ours = length, chip_rate or objective.known_chip_rate, objective.parsed_modulation
        kept = [other.chips for other in others if meets_chip_for_chip(other, *ours)]
        unlike = (other for other in others if not meets_chip_for_chip(other, *ours))
        neighbours = tuple(Neighbour.of(other, *ours, objective.doppler) for other in unlike)
        return cls(length, size, objective, b"".join(chips.tobytes() for chips in kept), neighbours)

    @property
    def surroundings(self) -> bytes:
        """All that tells its kept codes and neighbours from others."""
        return self.kept_chips + b"".join(f"{each.ours}{each.theirs}".encode() + each.chips for each in self.neighbours)

    @property
    def neighbour_sidelobes(self) -> int:
        """How many there are in one direction at one shift, which is the sum of all their weights too."""
        return self.size * sum(len(each.codes) * each.span for each in self.neighbours)

    @property
    def kept(self) -> Family:
        return np.frombuffer(self.kept_chips, np.int8).reshape(-1, self.length)

    @property
    def cross_pairs(self) -> int:
        """Pairs of different codes with at least one new code: the kept ones cannot be changed."""
        return self.size * (self.size - 1) // 2 + self.size * len(self.kept)

    @cached_property
    def sidelobes(self) -> Sidelobes:
        return Sidelobes.of(self.length, self.objective.correlation_parts(), self.objective.shifts(self.length))

    @cached_property
    def norm(self) -> Norm:
        return self.objective.norm_class(self)

    @cached_property
    def constraints(self) -> list[Constraint]:
        return self.objective.constraint_parts()

    def violation(self, codes: Family) -> NDArray[np.int64]:
        """Of the constraints on single codes, for each code along the last axis."""
        singly = (each.violation(codes) for each in self.constraints if not each.joins_codes)
        return sum(singly, np.zeros(codes.shape[:-1], np.int64))

    def family_violation(self, families: Family) -> NDArray[np.int64]:
        """Of all the constraints, for each code of families shaped (..., size, L)."""
        return sum((each.violation(families) for each in self.constraints), np.zeros(families.shape[:-1], np.int64))

    def level_passed_by(self, count: float) -> float:
        """The magnitude, with the auto weight applied, that about this many sidelobes of random codes pass."""
        moving = sum(
            len(each.codes) * each.span * each.steps(way) for each in self.neighbours for way in each.directions
        )
        pairs, further = (self.size, self.cross_pairs), (2 * self.neighbour_sidelobes, self.size * moving)
        return level_passed_by(self.sidelobes, pairs, count, self.objective.auto_weight, further)

    def __getstate__(self) -> dict[str, Any]:
        """The settings alone. Whoever receives them builds the parts again."""
        return {each.name: getattr(self, each.name) for each in fields(self)}


def tiny_problem(neighbours: bool) -> Problem:
    """One on which to compile the kernels."""
    return Problem.beside(8, 2, Objective(), [LabelledFamily("", np.ones((1, 4), np.int8))] * neighbours)
