"""A family with what is known of it besides its chips."""

import hashlib
import operator
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from spreadsearch.codes.constructions.table import GeneratorTable
from spreadsearch.codes.family import Family, as_family
from spreadsearch.codes.modulation import Modulation
from spreadsearch.codes.prns import MAX_PRN, check_first_prn, prns_text
from spreadsearch.errors import InputError


@dataclass(frozen=True, eq=False)
class LabelledFamily:
    """A family's chips and labels.

    Args:
        name: The source as it was typed.
        chips: ±1 as int8, one code a row.
        prns: Each code's PRN number: 1, 2, ... if left out. The codes of one satellite may share a number.
        chip_rate: In hertz, if it is known.
        modulation: The shape of a chip, if it is stated.
        provenance: How the codes were made, as their file recorded it: the command, objective, seed and release.
        note: For a deployed signal, how its modulation is simplified here.
        table: The generator and each code's parameters, if they are known. A .toml file holds these.

    >>> LabelledFamily("mine", np.array([[1, -1, 1], [1, 1, -1]])).numbered_from(201).prns
    (201, 202)
    """

    name: str
    chips: Family
    prns: tuple[int, ...] = ()
    chip_rate: float | None = None
    modulation: Modulation | None = None
    provenance: Mapping[str, str] = field(default_factory=dict)
    note: str = ""
    table: GeneratorTable | None = None

    def __post_init__(self) -> None:
        chips = as_family(self.chips)
        prns = tuple(map(operator.index, self.prns)) or tuple(range(1, len(chips) + 1))
        if len(prns) != len(chips) or not 0 <= min(prns) <= max(prns) <= MAX_PRN:
            raise InputError(f"{len(chips)} codes need as many PRNs, from 0 to {MAX_PRN}, not {prns_text(prns):.60}")
        object.__setattr__(self, "chips", chips)
        object.__setattr__(self, "prns", prns)

    @cached_property
    def checksum(self) -> str:
        """The SHA-256 of the int8 rows, in hex."""
        return hashlib.sha256(self.chips.data).hexdigest()

    @property
    def counts_from_one(self) -> bool:
        return self.prns == tuple(range(1, len(self.prns) + 1))

    def numbered_from(self, first_prn: int) -> Self:
        """With new PRNs in a row. Codes that shared a number still do."""
        places = {prn: place for place, prn in enumerate(dict.fromkeys(self.prns))}
        check_first_prn(first_prn, len(places))
        return replace(self, prns=tuple(first_prn + places[prn] for prn in self.prns))

    def take(self, rows: Sequence[int]) -> Self:
        """The codes in these rows, which count from 0."""
        if list(rows) == list(range(len(self.prns))):
            return self
        table = self.table and self.table.take(rows)
        return replace(self, chips=self.chips[list(rows)], prns=tuple(self.prns[row] for row in rows), table=table)

    def pick(self, prns: Sequence[int]) -> Self:
        """Every code of these PRNs, in their order."""
        return self.take(rows_of(prns, self.prns))


def rows_of(wanted: Sequence[int], prns: Sequence[int]) -> list[int]:
    rows = defaultdict(list)
    for row, prn in enumerate(prns):
        rows[prn].append(row)
    if missing := [prn for prn in wanted if prn not in rows]:
        raise InputError(f"it has no PRN {prns_text(missing):.60}: choose from {prns_text(sorted(rows)):.100}")
    return [row for prn in dict.fromkeys(wanted) for row in rows[prn]]


def joined(name: str, parts: Sequence[LabelledFamily]) -> LabelledFamily:
    """One family of all the parts' codes, with those labels on which the parts agree."""
    first = parts[0]
    if len({part.chips.shape[1] for part in parts}) > 1:
        raise InputError(f"only codes of one length can be joined, not {[part.chips.shape[1] for part in parts]}")
    return LabelledFamily(
        name,
        np.concatenate([part.chips for part in parts]),
        tuple(prn for part in parts for prn in part.prns),
        first.chip_rate if all(part.chip_rate == first.chip_rate for part in parts) else None,
        first.modulation if all(part.modulation == first.modulation for part in parts) else None,
        first.provenance if all(part.provenance == first.provenance for part in parts) else {},
        " ".join(dict.fromkeys(part.note for part in parts if part.note)),
        GeneratorTable.joined([part.table for part in parts]),
    )
