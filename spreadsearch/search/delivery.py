"""The labels that a designed family gets, and the files that it goes to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from spreadsearch.codes.constructions.table import GeneratorTable
from spreadsearch.codes.family import Family
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.modulation import Modulation
from spreadsearch.codes.writing import write_family


@dataclass
class Delivery:
    paths: Sequence[Path] = ()
    replaceable: set[Path] = field(default_factory=set)
    prns: tuple[int, ...] = ()
    chip_rate: float | None = None
    modulation: Modulation | None = None
    provenance: dict[str, str] = field(default_factory=dict)

    def deliver(self, family: Family, table: GeneratorTable | None) -> LabelledFamily:
        """Write every file. One that fails does not keep the family from the others."""
        labels = self.prns, self.chip_rate, self.modulation, self.provenance
        labelled = LabelledFamily("design", family, *labels, table=table)
        failures: list[Exception] = []
        for path in self.paths:
            try:
                write_family(labelled, path, path in self.replaceable)
                self.replaceable.add(path)
            except (OSError, ValueError) as error:
                failures.append(error)
        if failures:
            raise failures[0]
        return labelled
