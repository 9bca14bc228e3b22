"""The baselines of Mina and Gao: the best of 10,000 families sampled from a classical construction.

Each sample is drawn from all the codes of a family, and each step draws a generator anew, such as a preferred pair.
Objectives that need every pair of codes get as many samples as a few seconds allow, and the detail says how many.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from spreadsearch.codes.constructions import barker, zero_zone
from spreadsearch.codes.family import Family
from spreadsearch.errors import InputError
from spreadsearch.metrics.fast import costs, parseval
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.baselines import baseline_methods
from spreadsearch.search.methods.population import PopulationSearcher
from spreadsearch.search.pools import draw_pool
from spreadsearch.search.searcher import Stage
from spreadsearch.search.starts import legendre_start
from spreadsearch.settings import Settings

if TYPE_CHECKING:  # checking a job's baselines should not load torch
    from torch import Tensor

PAPER_SAMPLES = 10_000
SAMPLING_SECONDS = 3.0  # by the fixed estimate, so that the number of samples is the same on every machine


def samples_within(problem: Problem, seconds: float) -> int:
    return max(1, min(PAPER_SAMPLES, int(PAPER_SAMPLES * seconds / costs.batch_seconds(problem, PAPER_SAMPLES))))


class SampledParameters(Settings):
    samples: int | None = Field(default=None, ge=1, le=10**9)


class Sampled(PopulationSearcher):
    Parameters = SampledParameters
    saved = ("drawn", "source")
    uses_start = False  # a baseline owes nothing to a start
    construction: ClassVar[str]

    def begin(self) -> None:
        self.drawn, self.source = 0, ""

    @classmethod
    def check(cls, problem: Problem, parameters: SampledParameters) -> None:
        if cls.construction not in [*baseline_methods(problem), "random"]:
            others = " or ".join([*baseline_methods(problem), "random"])
            raise InputError(
                f"there is no {cls.construction} family of {problem.size} × {problem.length}: use {others}"
            )

    @classmethod
    def own_steps(cls, problem: Problem, parameters: SampledParameters) -> int:
        return -(-cls._samples(problem, parameters) // cls._batch(problem))

    @classmethod
    def memory_bytes(cls, problem: Problem, parameters: SampledParameters) -> int:
        return (40 + 4 * cls._batch(problem)) * problem.size * problem.length + 50_000_000

    @classmethod
    def step_seconds(cls, problem: Problem, parameters: SampledParameters) -> float:
        return costs.batch_seconds(problem, cls._batch(problem))

    @property
    def detail(self) -> str:
        return f"best of {self.drawn:,}: {self.source}"

    @property
    def chosen_parameters(self) -> dict[str, int]:
        return {"samples": self.parameters.samples or self.drawn}

    def step(self, stage: Stage) -> None:
        count = min(self._batch(self.problem), (self.parameters.samples or 10**18) - self.drawn)
        bits, source = self._draw(count)
        record = self.best_score
        self.drawn += len(self.judge_batch(bits, stage))
        self.source = source if self.best_score < record else self.source
        self.finished = self.drawn >= (self.parameters.samples or math.inf) or self.best_score == 0

    def _draw(self, count: int) -> tuple[Tensor, str]:
        size = self.problem.size
        pool = draw_pool(self.construction, self.problem, self.random, count * size)
        members = self.random.random((count, len(pool.codes))).argpartition(size - 1)[:, :size]
        if self.problem.objective.paired:
            return self._mended(pool.codes[members], pool.detail)
        return _bits(pool.codes[members]), pool.detail

    def _mended(self, families: Family, source: str) -> tuple[Tensor, str]:
        flips = "flipped" not in source and self.problem.family_violation(families).any()
        return self.constrained(_bits(families)), source + ", chips flipped where constraints need it" * bool(flips)

    @staticmethod
    def _samples(problem: Problem, parameters: SampledParameters) -> int:
        return parameters.samples or samples_within(problem, SAMPLING_SECONDS * (20 if parseval.serves(problem) else 1))

    @staticmethod
    def _batch(problem: Problem) -> int:
        return max(1, min(100, int(5 / costs.batch_seconds(problem, 100))))


class Gold(Sampled):
    construction = "gold"


class Weil(Sampled):
    construction = "weil"


class Sidelnikov(Sampled):
    construction = "sidelnikov"


class Z4(Sampled):
    construction = "z4"


class TruncatedGold(Sampled):
    construction = "truncated-gold"
    revision = 2


class PaddedWeil(Sampled):
    construction = "padded-weil"
    revision = 2


class ZeroZone(Sampled):
    construction = "zero-zone"

    def _draw(self, count: int) -> tuple[Tensor, str]:
        length, size = self.problem.length, self.problem.size
        piece = int(self.random.choice(zero_zone.piece_lengths(length, size, self.problem.objective.lags or 0)))
        sets = [zero_zone.zero_zone_set(length, piece, size, self.random) for _ in range(count)]
        return self._mended(np.array(sets), f"codes from Golay pairs, with a zone of ±{piece}")


class Barker(Sampled):
    construction = "barker"

    def _draw(self, count: int) -> tuple[Tensor, str]:
        code = barker.barker_code(self.problem.length)
        alternating = np.resize(np.array([1, -1], np.int8), self.problem.length)  # it keeps the sidelobes' magnitudes
        return self._mended(np.resize([code, code * alternating], (max(count, 2), *code.shape)), "the Barker code")


class Legendre(Sampled):
    construction = "legendre"

    def _draw(self, count: int) -> tuple[Tensor, str]:
        codes, primes = zip(*(legendre_start(self.problem, self.seed, self.random) for _ in range(count)), strict=True)
        return self._mended(np.array(codes), f"the Legendre sequence of {primes[0]}, rotated")


class Random(Sampled):
    construction = "random"

    def _draw(self, count: int) -> tuple[Tensor, str]:
        return self.constrained(self.random_bits(count, self.problem.size, self.problem.length)), "random codes"


def _bits(families: Family) -> Tensor:
    import torch

    return torch.from_numpy(families < 0)
