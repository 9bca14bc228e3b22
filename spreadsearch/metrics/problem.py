"""A search problem: the shape of the family, its objective, and any codes that stay fixed."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from spreadsearch.codes.family import Family, check_shape
from spreadsearch.errors import InputError
from spreadsearch.metrics.objective import Objective

MAX_DOPPLER_CYCLES = 256  # turns of phase in one code period


@dataclass(frozen=True)
class Problem:
    """Find `size` new codes of `length` chips. They must also correlate well with the kept codes."""

    length: int
    size: int
    objective: Objective
    kept_chips: bytes = field(default=b"", repr=False)  # int8 rows; bytes keep the problem hashable

    def __post_init__(self) -> None:
        check_shape(self.size, self.length)
        check_shape(self.size + len(self.kept), self.length)
        rate = self.objective.chip_rate
        if rate and self.objective.doppler > rate * min(0.5, MAX_DOPPLER_CYCLES / self.length):
            raise InputError(
                f"doppler must be at most half the chip_rate and {MAX_DOPPLER_CYCLES} cycles a code period: "
                "give both in hertz, as in chip_rate 1.023e6"
            )

    @classmethod
    def keeping(cls, length: int, size: int, objective: Objective, kept: Family | None) -> Self:
        if kept is not None and kept.shape[1] != length:
            raise InputError(f"keep: its codes have {kept.shape[1]} chips, but length is {length}")
        return cls(length, size, objective, b"" if kept is None else kept.tobytes())

    @property
    def kept(self) -> Family:
        return np.frombuffer(self.kept_chips, np.int8).reshape(-1, self.length)

    @property
    def cross_pairs(self) -> int:
        """Pairs of different codes with at least one new code: the kept ones cannot be changed."""
        return self.size * (self.size - 1) // 2 + self.size * len(self.kept)
