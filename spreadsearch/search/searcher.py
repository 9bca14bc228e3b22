"""What every search method provides."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from spreadsearch.codes.family import Family
from spreadsearch.codes.repeats import repeats
from spreadsearch.metrics.blocks import BlockMap
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.variety import random_codes
from spreadsearch.settings import Settings

if TYPE_CHECKING:
    from spreadsearch.metrics.fast.batch import BatchScorer

State = dict[str, Any]  # NumPy arrays, and values that JSON can hold


class Stage(NamedTuple):
    """Where a step lies in the budget."""

    spent: float  # the share used so far
    after: float  # the share that is expected to be used after the step
    must_end: Callable[[], bool] = lambda: False  # after a yes, a long step may leave its work: none will follow


class Searcher(ABC):
    """One method at work on one problem. It knows nothing of clocks, Ray, files or printing.

    A method sets up its state in `begin`, and in each `step` passes families to `judge` or `offer`. All randomness
    comes from `random`, and all that changes is named in `saved`, so a searcher that is given another's state goes on
    exactly as that one would have.
    """

    Parameters: ClassVar[type[Settings]] = Settings
    revision: ClassVar[int] = 1  # raised when the method changes, so that its earlier runs no longer count as done
    uses_gpu: ClassVar[bool] = False
    uses_start: ClassVar[bool] = True
    uses_whole_batches: ClassVar[bool] = False  # a step is a few large operations, which torch can share out
    saved: ClassVar[tuple[str, ...]] = ()  # attributes that hold arrays, tensors or JSON values

    def __init__(
        self, problem: Problem, parameters: Any, seed: int, device: str, start: Family | None, map: BlockMap
    ) -> None:
        self.problem, self.parameters, self.seed, self.device, self.map = problem, parameters, seed, device, map
        self.random = np.random.Generator(np.random.SFC64(seed))
        self.start = self.repaired(start) if start is not None and self.uses_start else None
        self.best: Family = np.zeros((0, problem.length), np.int8)  # until a family has been scored
        self.best_score = math.inf
        self.batch_mean: float | None = None  # of the last step's scores, for a method that scores batches
        self.finished = False  # more steps cannot help
        self.begin()

    def begin(self) -> None:
        """Set up the state. `start` is the user's family, which is a candidate whatever the method does, or None."""
        return None

    @abstractmethod
    def step(self, stage: Stage) -> None:
        """Do a little work, and pass any families that are worth a look to `judge` or `offer`."""

    @classmethod
    def fused_shape(cls, parameters: Any, device: str) -> Hashable:
        """Runs on one problem for which this is the same, and not None, may be given to `step_together`."""
        return None

    @classmethod
    def step_together(cls, searchers: Sequence[Self], count: int, stage: Stage) -> None:
        """Take `count` steps of each searcher, with the results that each would have had alone."""
        raise NotImplementedError

    @classmethod
    def check(cls, problem: Problem, parameters: Any) -> None:
        """Raise InputError if this method cannot serve the problem."""
        return None

    @classmethod
    def warm_up(cls, problem: Problem) -> None:
        """Compile the kernels that the problem needs, so that a time budget is spent on searching."""
        from spreadsearch.metrics.fast import batch
        from spreadsearch.search import repair

        repair.warm_up(problem)
        batch.warm_up(problem)

    @classmethod
    def own_steps(cls, problem: Problem, parameters: Any) -> int | None:
        """The number of steps, for a method that ends by itself and so needs no budget."""
        return None

    @classmethod
    def memory_bytes(cls, problem: Problem, parameters: Any) -> int:
        """Roughly the most memory needed on the device, libraries aside."""
        return 100 * (problem.size + len(problem.kept)) * problem.length + 50_000_000

    @classmethod
    def memory_advice(cls, problem: Problem, parameters: Any) -> tuple[str, str]:
        """For a search that does not fit: what it is, and what would fit."""
        return f"a search of {problem.size} × {problem.length}", "ask for fewer or shorter codes"

    @classmethod
    def step_seconds(cls, problem: Problem, parameters: Any) -> float:
        """Roughly how long a step takes on one CPU core."""
        from spreadsearch.metrics.fast import costs

        return costs.batch_seconds(problem, 1)

    def unjudged(self) -> Family | None:
        """Work in hand that has not been scored and may beat `best`. Asking does not change the search."""
        return None

    @property
    def detail(self) -> str:
        """What a reader of the results should know of how the family was made."""
        return ""

    @property
    def chosen_parameters(self) -> dict[str, Any]:
        """The values that it gave to parameters which were left to it. They are stored with its result."""
        return {}

    @cached_property
    def scorer(self) -> BatchScorer:
        """Scores a tensor of many families at once, given as logic levels shaped (families, size, length)."""
        from spreadsearch.metrics.fast.batch import BatchScorer  # not every method needs torch

        return BatchScorer(self.problem, self.device, self.map)

    def random_family(self) -> Family:
        """Random ±1 chips, which need not meet the constraints."""
        return random_codes(self.random, self.problem.size, self.problem.length)

    def repaired(self, family: Family) -> Family:
        """A copy that meets the constraints, by flips at random."""
        from spreadsearch.search.repair import repaired

        return repaired(self.problem, np.asarray(family, np.int8), self.random)

    def judge(self, family: Family) -> float:
        """Score a family of ±1 that meets the constraints, and offer it."""
        score = float(self.problem.norm.score(*self.scorer.family_totals(family)))
        self.offer(family, score)
        return score

    def offer(self, family: Family, score: float) -> None:
        """Keep the family if it is the best so far, unless it repeats one of its own codes or a kept one."""
        if score < self.best_score and not repeats(family, self.problem.kept):
            self.best, self.best_score = np.array(family, np.int8), float(score)

    def state(self) -> State:
        state = {name: getattr(self, name) for name in ("best", "best_score", "finished", *self.saved)}
        state = {
            name: value.detach().cpu().numpy() if hasattr(value, "cpu") else value for name, value in state.items()
        }
        generator: State = dict(self.random.bit_generator.state)
        return {**state, "random": {**generator, "state": {"state": generator["state"]["state"].tolist()}}}

    def load(self, state: State) -> None:
        self.random.bit_generator.state = state["random"]
        for name in state.keys() - {"random"}:
            current = getattr(self, name, None)
            setattr(self, name, current.new_tensor(state[name]) if hasattr(current, "new_tensor") else state[name])  # type: ignore[union-attr]
