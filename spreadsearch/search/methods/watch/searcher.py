"""`watch`: exact flips against a list of the highest sidelobes, with a penalty that hardens as the budget is spent.

It needs only a few scans, so it suits problems so large that `relax` would get too few steps.
"""

from spreadsearch.codes.family import Family
from spreadsearch.errors import InputError
from spreadsearch.metrics.fast import costs
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.methods.watch import watch_list
from spreadsearch.search.methods.watch.rules import WatchParameters
from spreadsearch.search.methods.watch.watch_list import WatchList
from spreadsearch.search.searcher import Searcher, Stage
from spreadsearch.search.variety import admissible


class Watch(Searcher):
    Parameters = WatchParameters
    uses_gpu = True
    saved = ("family", "controls", "judged")

    def begin(self) -> None:
        problem = self.problem
        self.list = WatchList(problem, self.parameters, self.device, self.map)
        self.family = admissible(problem, self.random_family() if self.start is None else self.start, self.random)
        self.controls, self.judged = problem.norm.penalty.first_controls(problem), False

    @classmethod
    def check(cls, problem: Problem, parameters: WatchParameters) -> None:
        if not watch_list.serves(problem):
            raise InputError(
                "watch serves peaks at any size, but sums only for small families with no neighbours: use relax"
            )

    @classmethod
    def warm_up(cls, problem: Problem) -> None:
        super().warm_up(problem)
        watch_list.warm_up(problem)

    @classmethod
    def memory_bytes(cls, problem: Problem, parameters: WatchParameters) -> int:
        return super().memory_bytes(problem, parameters) + watch_list.ENTRY_BYTES * watch_list.most_listed(
            problem, parameters
        )

    @classmethod
    def step_seconds(cls, problem: Problem, parameters: WatchParameters) -> float:
        return costs.whole_scan_seconds(problem) + parameters.sweeps_a_scan(problem) * parameters.sweep_seconds(problem)

    @property
    def chosen_parameters(self) -> dict[str, float]:
        return watch_list.chosen_parameters(self.problem, self.parameters)

    def unjudged(self) -> Family | None:
        return None if self.judged else self.family

    def step(self, stage: Stage) -> None:
        penalty = self.problem.norm.penalty(self.problem, 0.0, self.controls)
        hardness = (stage.spent, stage.after)
        self.family = self.list.improved(self.family, penalty.auto_weight, hardness, self.random, stage.must_end)
        self.judged = False  # the scan may be stopped
        totals = self.list.totals(self.family)
        self.offer(self.family, float(self.problem.norm.score(*totals)))
        self.controls, self.judged, self.finished = penalty.controls_for(*totals), True, self.best_score == 0
