"""What a search ends with: a family, before and after its exact scoring."""

import math
from dataclasses import dataclass

from spreadsearch.codes.constructions.table import GeneratorTable
from spreadsearch.codes.family import Family
from spreadsearch.codes.formats.generator_table import read_table, table_text
from spreadsearch.metrics.blocks import BlockMap
from spreadsearch.metrics.exact.figures import STANDARD, standard_figures, standard_histogram
from spreadsearch.metrics.exact.score import assess
from spreadsearch.metrics.problem import Problem
from spreadsearch.metrics.sidelobes import Sidelobes


@dataclass(frozen=True)
class Outcome:
    """A family, with its score and the figures of `measure`, both recomputed from the chips.

    If the scoring was skipped, the score is NaN and there are no figures or peaks.
    """

    family: Family
    score: float
    figures: dict[str, float]
    detail: str
    peaks: dict[str, float]  # as in "odd cross"; unlike `figures`, with the kept codes, the lag zone and Doppler
    table_text: str = ""  # as in a .toml file, which is how checkpoints and results folders keep it

    @property
    def table(self) -> GeneratorTable | None:
        """The generator and each code's parameters, if the generator search found the family."""
        return read_table(self.table_text).table if self.table_text else None


@dataclass(frozen=True)
class Candidate:
    family: Family
    estimate: float  # the search's own score, or infinity if it has none
    detail: str
    table: GeneratorTable | None = None

    def scored(self, problem: Problem, map: BlockMap) -> Outcome:
        own, standard = problem.sidelobes.correlations, Sidelobes.of(problem.length, STANDARD).correlations
        # One pass serves both the figures and the score, unless the objective counts something else.
        shared = own.items() <= standard.items() and not len(problem.kept)
        counted = standard_histogram(self.family, own if shared and not problem.norm.takes_greatest else (), map)
        score, peaks = assess(problem, self.family, map, counted if shared else None)
        return Outcome(self.family, score, standard_figures(self.family, counted), self.detail, peaks, self._text())

    def unscored(self) -> Outcome:
        return Outcome(self.family, math.nan, {}, self.detail, {}, self._text())

    def _text(self) -> str:
        return table_text(self.table) if self.table else ""
