"""How `design` spends its budget: the start, baselines, generators where they exist, the main method."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from spreadsearch.codes.constructions.registry import CONSTRUCTIONS
from spreadsearch.codes.constructions.table import GeneratorTable
from spreadsearch.codes.family import Family
from spreadsearch.errors import InputError
from spreadsearch.metrics.blocks import BlockMap, Interrupted, Threads
from spreadsearch.metrics.fast import costs
from spreadsearch.search.baselines import baseline_methods, special_baselines
from spreadsearch.search.devices import check_fits
from spreadsearch.search.methods.sampled import SAMPLING_SECONDS, SampledParameters, samples_within
from spreadsearch.search.outcome import Candidate, Outcome
from spreadsearch.search.plan import Plan
from spreadsearch.search.pools import suits_classical_codes
from spreadsearch.search.registry import searcher_class
from spreadsearch.search.resuming import Checkpoint, Progress
from spreadsearch.search.search import Budget, Search
from spreadsearch.search.variety import admissible, random_codes
from spreadsearch.settings import Settings
from spreadsearch.stopping import StopRequest

# Shares of the budget.
SAMPLING_SHARE = 0.02  # for each baseline
BASELINES_SHARE = 1 / 3  # for all of them, with their exact scoring
LONG_BASELINES_SHARE, SPARE_SECONDS = 0.1, 20  # the same, of a long budget
GENERATOR_SHARE, OUTSIDER_SHARE = 0.15, 0.05  # where algebraic codes are likely to win, and where they are not
LEAST_SHARE = 0.1  # for the main method, whatever came before

WORTH_CHOOSING_SECONDS = 1.0  # with less for an outsider, one family of each construction is only scored
SLICE_SECONDS = 0.1  # between reports of progress

Watch = Callable[[str, float, float], None]


class Contest:
    """`run` searches until it is done or stopped. `leader` gives a family at once, and `finish` scores the rest."""

    def __init__(self, plan: Plan, stop: StopRequest, watch: Watch | None, checkpoint: Checkpoint | None) -> None:
        self._plan, self._stop, self._checkpoint = plan, stop, checkpoint
        self._watch = watch or (lambda *_: None)
        self._resumed = checkpoint.progress if checkpoint else Progress()
        self._outcomes = dict(self._resumed.outcomes)
        self._unscored: list[tuple[str, Candidate]] = []
        self._scoring_seconds = plan.scoring_seconds  # an estimate, until a scoring has been timed
        self._began = time.perf_counter() - self._resumed.seconds

    def run(self) -> None:
        """Seconds count from the contest's making, compilation included."""
        plan, problem, total = self._plan, self._plan.problem, self._plan.seconds
        if self._resumed.method:
            logging.getLogger(__name__).warning("going on from the checkpoint at %.0f s", self._resumed.seconds)
        plan.announce()
        if plan.start is not None and "start" not in self._outcomes:
            start = admissible(problem, plan.start, np.random.default_rng(plan.seed))
            mended = "" if np.array_equal(start, plan.start) else "changed to meet the constraints, with no repeats"
            self._unscored.append(("start", Candidate(start, math.inf, mended)))
        parameters = plan.parameters  # a mistake in them is refused now
        searcher_class(plan.method).warm_up(problem)
        if not plan.budget.seconds:
            self._began = time.perf_counter() - self._resumed.seconds
        self._score()
        if self._resumed.method not in ("generator", plan.method) and not plan.only_generators:
            self._try_baselines()
        if plan.asked_method is None and any(outcome.score == 0 for outcome in self._outcomes.values()):
            return
        if self._resumed.method != plan.method and (budget := self._generator_budget()):
            self._try("generator", budget)
        left = max(total - self._elapsed - self._scoring_seconds, LEAST_SHARE * total)
        self._try(plan.method, plan.budget if plan.budget.steps else Budget(seconds=left), parameters)

    def leader(self) -> tuple[str, Family, GeneratorTable | None]:
        """The best family as far as is known, and its table if it is a generator's."""
        name, found = self._leading()
        return name, found.family, found.table

    def finish(self) -> dict[str, Outcome]:
        """What each method reached, with the leader first. A second request to stop skips the scoring."""
        self._score(heeded=1)
        name, found = self._leading()
        ranked = dict(sorted(self._outcomes.items(), key=lambda item: item[1].score))
        first = {name: found.unscored() if isinstance(found, Candidate) else found}
        return first | ranked | first

    def reporting(self, what: str, score: float, heeded: int) -> BlockMap:
        """A map for exact scoring, which shows its progress and stops after more than `heeded` requests."""

        def between_blocks(done: float) -> None:
            self._watch(f"scoring {what}", done, score)
            if self._stop.count > heeded:
                raise Interrupted

        return (self._plan.cluster or Threads(self._plan.threads)).reporting(between_blocks)

    @property
    def _elapsed(self) -> float:
        return time.perf_counter() - self._began

    def _leading(self) -> tuple[str, Outcome | Candidate]:
        """A start that has not been scored yet stays in the lead. A tie goes to the generator: it needs no memory."""
        plan = self._plan
        if not (self._outcomes or self._unscored):
            self._unscored.append((plan.method if plan.only_generators else "random", self._unsearched()))
        known: list[tuple[float, str, Outcome | Candidate]]
        known = [(each.score, name, each) for name, each in self._outcomes.items()]
        known += [(-math.inf if name == "start" else each.estimate, name, each) for name, each in self._unscored]
        return min(known, key=lambda each: (each[0], each[1] != "generator", each[1] != plan.method))[1:]

    def _unsearched(self) -> Candidate:
        """For a design that was stopped before its first family."""
        plan, problem, random = self._plan, self._plan.problem, np.random.default_rng(self._plan.seed)
        if plan.only_generators:
            return Search(problem, plan.method, plan.parameters, Budget(steps=1), plan.seed).candidates()[0]
        codes = random_codes(random, problem.size, problem.length)
        return Candidate(admissible(problem, codes, random), math.inf, "random codes")

    def _generator_budget(self) -> Budget | None:
        """None if the user chose a method, or if no generator has such codes."""
        plan, problem = self._plan, self._plan.problem
        likely = suits_classical_codes(problem)
        share = GENERATOR_SHARE if likely else OUTSIDER_SHARE
        seconds, kind = share * plan.seconds, searcher_class("generator")
        # Its first step scores a few families, and then comes the exact scoring.
        in_time = 4 * costs.family_seconds(problem) + self._scoring_seconds < seconds or not plan.budget.seconds
        # Truncating or padding costs a family what little lead it could have as an outsider.
        whole = any(each.cyclic and each.family and each.exists(problem.length) for each in CONSTRUCTIONS.values())
        if plan.asked_method or not (likely or (in_time and whole)) or self._stop.is_set():
            return None
        try:
            kind.check(problem, kind.Parameters())
            check_fits(kind.memory_bytes(problem, kind.Parameters()), "cpu", "", "")
        except InputError:
            return None
        if not likely and seconds < WORTH_CHOOSING_SECONDS:
            return Budget(steps=1)
        if plan.budget.steps:
            return Budget(steps=plan.budget.steps + 1 if likely else math.ceil(share * plan.budget.steps))
        return Budget(seconds=seconds)

    def _try_baselines(self) -> None:
        """Those that there is no time for are left out, but for those that could win."""
        plan, problem, total = self._plan, self._plan.problem, self._plan.seconds
        samples, names = (
            samples_within(problem, min(SAMPLING_SHARE * total, SAMPLING_SECONDS)),
            baseline_methods(problem),
        )
        allowed = min(BASELINES_SHARE * total, LONG_BASELINES_SHARE * total + SPARE_SECONDS)
        contenders = names[: len(special_baselines(problem)) + suits_classical_codes(problem)]
        for name in [*names, "random"]:
            needed = costs.batch_seconds(problem, samples) + self._scoring_seconds
            in_time = self._elapsed + needed < allowed or needed < 2 * SAMPLING_SHARE * total
            if name != plan.method and (in_time or name in contenders or not plan.budget.seconds):
                self._try(name, Budget(), SampledParameters(samples=samples))

    def _try(self, name: str, budget: Budget, parameters: Settings | None = None) -> None:
        if self._stop.is_set() or name in self._outcomes:
            return
        plan, resumed, best = self._plan, self._resumed.method == name, math.inf
        budget = Budget(seconds=self._resumed.method_seconds) if resumed and budget.seconds else budget
        arguments = (parameters or searcher_class(name).Parameters(), budget, plan.seed, plan.device, plan.threads)
        with suppress(Interrupted):
            search = Search(
                plan.problem,
                name,
                *arguments,
                plan.start,
                self._stop,
                lambda done: self._watch(name, done, best),
                plan.cluster,
            )
            if resumed:
                search.restore(self._resumed.search)
            while not search.done:
                search.advance(SLICE_SECONDS)
                self._watch(name, search.progress, best := search.best_score)
                # A step that was stopped may have left its work unfinished, so the checkpoint before it is kept.
                if self._checkpoint and self._checkpoint.due and not self._stop.is_set():
                    self._checkpoint.save(
                        Progress(self._elapsed, dict(self._outcomes), name, budget.seconds, search.snapshot())
                    )
            self._unscored += [(name, candidate) for candidate in search.candidates()]
            del search  # scoring needs its memory
            self._score()

    def _score(self, heeded: int = 0) -> None:
        with suppress(Interrupted):
            while self._unscored and self._stop.count <= heeded:
                (name, candidate), began = self._unscored[0], time.perf_counter()
                outcome = candidate.scored(self._plan.problem, self.reporting(name, candidate.estimate, heeded))
                self._outcomes[name] = min(self._outcomes.get(name, outcome), outcome, key=lambda each: each.score)
                self._scoring_seconds = time.perf_counter() - began
                del self._unscored[0]
