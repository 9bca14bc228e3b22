"""What `design` is asked to do, and the method and time that it chooses where the user leaves those open."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from spreadsearch.codes.family import Family
from spreadsearch.errors import InputError
from spreadsearch.metrics.blocks import BlockMap
from spreadsearch.metrics.constraints.base import Constraint
from spreadsearch.metrics.fast import costs
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.methods.anneal import searcher as anneal
from spreadsearch.search.methods.watch import watch_list
from spreadsearch.search.registry import searcher_class
from spreadsearch.search.search import Budget
from spreadsearch.settings import Settings

USUAL_SECONDS = (3, 120)  # the default budget, between which it buys USUAL_STEPS of relax
USUAL_STEPS, LEAST_STEPS = 2000, 60  # a large family needs some tens of steps, however long they take
LEAST_WATCH_STEPS = 20  # of relax: `watch` gains most of what it can in their time
STEPS_WORTH_RELAXING = 40  # with time for fewer, `watch` gets further
ANNOUNCED_SECONDS = 600
GPU_CORES = 10  # a card does the work of at least this many cores


@dataclass(frozen=True)
class Plan:
    problem: Problem
    asked_method: str | None
    asked_parameters: dict[str, Any]
    budget: Budget
    start: Family | None
    seed: int
    device: str
    threads: int
    cluster: BlockMap | None = None  # takes the scans and the exact scoring
    cluster_cores: int = 0

    @cached_property
    def method(self) -> str:
        problem = self.problem
        if self.asked_method or self.asked_parameters or not watch_list.serves(problem):
            return self._usual_method
        # Descent cannot feel a constraint that has no force, and repairing it afterwards would undo the work.
        if any(type(each).force is Constraint.force for each in problem.constraints):
            return "watch"
        steps = self.budget.steps or self.seconds / self._step_seconds * self._cores
        few = problem.norm.takes_greatest and steps < STEPS_WORTH_RELAXING and problem.size > 1
        return "watch" if few else self._usual_method

    @property
    def only_generators(self) -> bool:
        """Whether the result must be codes that a generator makes."""
        return self.asked_method == "generator"

    @cached_property
    def parameters(self) -> Settings:
        """Checked, and for a method that serves the problem."""
        kind = searcher_class(self.method)
        parameters = kind.Parameters.parse(self.asked_parameters, f"{self.method}'s parameters")
        kind.check(self.problem, parameters)
        if self.start is not None and self.only_generators:
            raise InputError("a generator's codes cannot come from a start: leave out --start, or give it as --keep")
        return parameters

    @cached_property
    def seconds(self) -> float:
        """The whole budget, or roughly what its steps take."""
        step, (least, most) = self._step_seconds, USUAL_SECONDS
        steps = LEAST_WATCH_STEPS if self.problem.norm.takes_greatest and not self.asked_method else LEAST_STEPS
        usual = max(least, min(USUAL_STEPS * step, most), steps * step / self._cores)
        return self.budget.seconds or (self.budget.steps or 0) * step or usual

    @property
    def scoring_seconds(self) -> float:
        """Roughly, for the exact score of one family."""
        # Cores share memory, and often their arithmetic units.
        return float(costs.scoring_seconds(self.problem) / max(self.threads, self.cluster_cores) ** 0.7)

    def announce(self) -> None:
        least, log = 2 * self.scoring_seconds, logging.getLogger(__name__)
        if self.cluster and not (self.problem.norm.takes_greatest and self.device == "cpu"):
            log.warning("the cluster will do only the scoring: it shares a search only for peaks, on the device cpu")
        if self.budget.seconds and least > max(1, 2 * self.seconds):
            log.warning("a family this large takes about %.0f s, whatever the budget", least)
        elif not (self.budget.seconds or self.budget.steps) and self.seconds > ANNOUNCED_SECONDS:
            log.warning("this will take about %.0f min: give --seconds for another budget", self.seconds / 60)

    @property
    def _usual_method(self) -> str:
        return self.asked_method or ("anneal" if anneal.serves(self.problem) else "relax")

    @property
    def _cores(self) -> int:
        scanning = self.cluster_cores * self.problem.norm.takes_greatest
        return max(self.threads, scanning if self.device == "cpu" else GPU_CORES)

    @cached_property
    def _step_seconds(self) -> float:
        kind = searcher_class(self._usual_method)
        return kind.step_seconds(
            self.problem, kind.Parameters.parse(self.asked_parameters, f"{self._usual_method}'s parameters")
        )
