"""The loop that spends a budget on a searcher. `design` and the actors of `run` both use it."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

import numpy as np
from pydantic import Field, model_validator

from spreadsearch.codes.constructions.table import GeneratorTable
from spreadsearch.codes.family import Family
from spreadsearch.errors import InputError
from spreadsearch.metrics.blocks import BlockMap, Interrupted, Threads
from spreadsearch.metrics.problem import Problem
from spreadsearch.search import snapshot
from spreadsearch.search.devices import check_fits
from spreadsearch.search.outcome import Candidate, Outcome
from spreadsearch.search.registry import searcher_class
from spreadsearch.search.searcher import Stage
from spreadsearch.search.variety import admissible, check_variety, random_codes
from spreadsearch.settings import Settings

CHIPS_WORTH_THREADS = 200_000
CURVE_GROWTH = 1.05  # points of a learning curve lie at least this factor apart in steps
LONGEST_STRIDE_SECONDS = 1.0  # of fused steps with no look at the clock


class Budget(Settings):
    """Steps, which give the same chips every time, or seconds. A method that ends by itself needs neither."""

    steps: int | None = Field(default=None, ge=1, le=10**12, strict=True)
    seconds: float | None = Field(default=None, gt=0, strict=True)

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        if self.steps and self.seconds:
            raise ValueError("give steps or seconds, not both")
        return self


def check_start(problem: Problem, start: Family | None) -> None:
    """Refuse a problem that no method could begin on."""
    if start is not None and start.shape != (problem.size, problem.length):
        raise InputError(
            f"start: it has {len(start)} codes of {start.shape[1]} chips, "
            f"but the search is for {problem.size} of {problem.length}"
        )
    check_variety(problem)


@runtime_checkable
class Tabulating(Protocol):
    """A searcher whose one family is always a generator's, and meets the constraints as it stands."""

    def generator_table(self) -> GeneratorTable: ...


@dataclass
class _Line:
    """Between a search and whoever runs it. The searcher's map refers to this and not to the search, because a cycle
    would keep a large searcher in memory."""

    stop: threading.Event
    report: Callable[[float], None] | None
    share_at: Callable[[float], float] | None = None  # while a step runs: the budget's share, from the pass's

    def between_blocks(self, done: float) -> None:
        if self.report:
            self.report(self.share_at(done) if self.share_at else 0.0)
        if self.stop.is_set():
            raise Interrupted


class Search:
    """One run. `seconds` counts building the searcher and its steps, but not loading libraries or compiling.

    Setting `stop` ends it for good, even within a step, and `report` is given its progress during a long step.
    Building it raises Interrupted if that is stopped. Its blocks of pairs go to `map`, or else to its own `threads`.
    """

    def __init__(
        self,
        problem: Problem,
        method: str,
        parameters: Settings,
        budget: Budget,
        seed: int,
        device: str = "cpu",
        threads: int = 1,
        start: Family | None = None,
        stop: threading.Event | None = None,
        report: Callable[[float], None] | None = None,
        map: BlockMap | None = None,
    ) -> None:
        kind = searcher_class(method)
        kind.check(problem, parameters)
        check_start(problem, start)
        if not (budget.steps or budget.seconds):
            budget = Budget(steps=kind.own_steps(problem, parameters))
            if budget.steps is None:
                raise InputError(f"{method} needs a budget: give steps or seconds")
        device = device if kind.uses_gpu else "cpu"
        check_fits(kind.memory_bytes(problem, parameters), device, *kind.memory_advice(problem, parameters))
        self.problem, self.budget, self.threads = problem, budget, threads
        # torch's threads wait for each other at every operation, which on a busy machine costs twentyfold.
        large = kind.uses_whole_batches and problem.size * problem.length >= CHIPS_WORTH_THREADS
        self._torch_threads = threads if large else 1
        self.steps = 0
        self.history: list[tuple[int, float, float]] = []  # steps, seconds, best score
        self.batch_means: dict[int, float] = {}  # at those steps, for a method that has one
        self._line = _Line(stop or threading.Event(), report)
        self._step_seconds = 0.0
        kind.warm_up(problem)
        with _torch_threads(self._torch_threads):
            began = time.perf_counter()
            map = (map or Threads(threads)).reporting(self._line.between_blocks)
            self.searcher = kind(problem, parameters, seed, device, start, map)
            if self.searcher.start is not None:
                self.searcher.judge(self.searcher.start)
        self.seconds = time.perf_counter() - began

    @property
    def best_score(self) -> float:
        return self.searcher.best_score

    @property
    def progress(self) -> float:
        return 1.0 if self.done else self._share(0)

    @property
    def done(self) -> bool:
        ended = self.searcher.finished or self._share(self._margin) >= 1
        return self._line.stop.is_set() or (self.steps > 0 and ended)

    @property
    def _margin(self) -> int:
        """Under a time budget, a step is begun only if a whole one fits."""
        return 1 if self.budget.seconds else 0

    def advance(self, seconds: float = math.inf) -> None:
        """Take steps, at least one, until this much time has passed or the search is done."""
        pause = self.seconds + seconds
        with _torch_threads(self._torch_threads):
            while not self.done:
                self._step()
                if self.seconds >= pause:
                    return

    def candidates(self) -> list[Candidate]:
        """The best family that has been scored, and any work in hand that has not. There is at least one."""
        searcher, random = self.searcher, np.random.default_rng(self.searcher.seed)
        found = [(searcher.best, searcher.best_score)] if math.isfinite(searcher.best_score) else []
        if (unjudged := searcher.unjudged()) is not None:
            found.append((unjudged, math.inf))
        shape = (self.problem.size, self.problem.length)
        detail = searcher.detail if found else "stopped before its first family, so these are random codes"
        found = found or [(random_codes(random, *shape), math.inf)]
        if any(family.shape != shape or not (np.abs(family) == 1).all() for family, _ in found):
            raise InputError(f"{type(searcher).__name__} must give families of ±1, shaped {shape}")
        table = searcher.generator_table() if isinstance(searcher, Tabulating) else None
        return [Candidate(admissible(self.problem, family, random), score, detail, table) for family, score in found]

    def outcome(self, map: BlockMap | None = None) -> Outcome:
        """The best family to be had if the search stopped now, scored exactly. Asking does not change the search."""
        outcomes = (each.scored(self.problem, map or Threads(self.threads)) for each in self.candidates())
        return min(outcomes, key=lambda outcome: outcome.score)

    def snapshot(self) -> bytes:
        spent = [self.steps, self.seconds, self._step_seconds, self.history]
        return snapshot.encode({**self.searcher.state(), "search": spent, "batch_means": [*self.batch_means.items()]})

    def restore(self, content: bytes) -> None:
        """Go on from the snapshot of a search that was built with the same arguments."""
        state = snapshot.decode(content)
        self.steps, self.seconds, self._step_seconds, history = state.pop("search")
        self.history = [tuple(point) for point in history]
        self.batch_means = dict(state.pop("batch_means", []))
        with _torch_threads(self._torch_threads):
            self.searcher.load(state)

    def _step(self) -> None:
        began, stop, spent, after = time.perf_counter(), self._line.stop, self._share(0), self._share(self._margin + 1)
        whole = self.budget.seconds or math.inf
        deadline = began + whole - self.seconds - self._step_seconds / 2  # half a step is left to score what was found
        self._line.share_at = (
            (lambda _: min(1.0, spent + (time.perf_counter() - began) / whole))
            if self.budget.seconds
            else (lambda done: spent + done * (after - spent))
        )
        try:
            self.searcher.step(Stage(spent, after, lambda: stop.is_set() or time.perf_counter() >= deadline))
        except Interrupted:
            return
        self._count(1, time.perf_counter() - began)

    def _count(self, steps: int, elapsed: float) -> None:
        self._step_seconds += (elapsed / steps - self._step_seconds) / min(self.steps + 1, 4)
        self.steps += steps
        self.seconds += elapsed
        due = not self.history or self.steps >= CURVE_GROWTH * self.history[-1][0] or self.done
        if due and math.isfinite(self.best_score):
            self.history.append((self.steps, self.seconds, self.best_score))
            if self.searcher.batch_mean is not None:
                self.batch_means[self.steps] = self.searcher.batch_mean

    @property
    def _stride(self) -> int:
        """The steps to the next point of its curve, or to the end of a budget of steps."""
        point = math.ceil(CURVE_GROWTH * self.history[-1][0]) if self.history else 0
        return max(1, min(point, self.budget.steps or 0) - self.steps)

    def _share(self, further_steps: float) -> float:
        if self.budget.seconds:
            return min(1.0, (self.seconds + further_steps * self._step_seconds) / self.budget.seconds)
        return min(1.0, (self.steps + further_steps) / (self.budget.steps or 1))


def advance_together(searches: Sequence[Search], seconds: float = math.inf) -> None:
    """`Search.advance` for runs of one problem, method and fused shape. Each is charged an equal share of the time.

    Timed runs go one by one, since what a second buys must not depend on the company.
    """
    pause, first = time.perf_counter() + seconds, searches[0]
    searcher = first.searcher
    fuses = searcher.fused_shape(searcher.parameters, searcher.device) is not None and not first.budget.seconds
    while going := [search for search in searches if not search.done]:
        began = time.perf_counter()
        if fuses:
            in_time = min(pause - began, LONGEST_STRIDE_SECONDS) / (going[0]._step_seconds * len(going) or math.inf)
            steps = max(1, min(int(in_time), *(search._stride for search in going)))
            with _torch_threads(first._torch_threads):
                searcher.step_together([search.searcher for search in going], steps, Stage(0.0, 1.0))
            elapsed = (time.perf_counter() - began) / len(going)
            for search in going:
                search._count(steps, elapsed)
        else:
            going[0].advance(pause - began)
        if time.perf_counter() >= pause:
            return


@contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    """The caller's own setting comes back afterwards. A method that does without torch does not pay for its import."""
    torch = sys.modules.get("torch")
    before = torch.get_num_threads() if torch else count
    if torch:
        torch.set_num_threads(count)
    try:
        yield
    finally:
        if torch:
            torch.set_num_threads(before)
