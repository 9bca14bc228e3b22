"""One family, in this process: pick the methods, share the budget between them, and keep the best result."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from spreadsearch.codes.family import Family, check_shape
from spreadsearch.codes.loading import load_family
from spreadsearch.codes.writing import check_output, write_family
from spreadsearch.errors import InputError
from spreadsearch.metrics.objective import Objective
from spreadsearch.metrics.problem import Problem
from spreadsearch.search import anneal
from spreadsearch.search.baselines import baseline_methods
from spreadsearch.search.devices import choose_device
from spreadsearch.search.pools import constructions, suits_classical_codes
from spreadsearch.search.registry import searcher_class
from spreadsearch.search.sampled import SAMPLING_SECONDS, SampledParameters, samples_within
from spreadsearch.search.search import Budget, Outcome, Search, check_start
from spreadsearch.stopping import stop_request

BASELINE_SHARE = 0.02  # of the budget, for each baseline
SUBSET_SHARE = 0.15


@dataclass(frozen=True)
class Design:
    """The best family found, and what each method and baseline reached."""

    method: str  # the one that won
    outcomes: dict[str, Outcome]
    problem: Problem
    interrupted: bool

    @property
    def family(self) -> Family:
        return self.outcomes[self.method].family

    @property
    def score(self) -> float:
        return self.outcomes[self.method].score

    @property
    def figures(self) -> dict[str, float]:
        return self.outcomes[self.method].figures


def design(
    length: int,
    size: int,
    objective: str | Objective | None = None,
    *,
    keep: str | Path | ArrayLike | None = None,
    start: str | Path | ArrayLike | None = None,
    method: str | None = None,
    seconds: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    device: str | None = None,
    threads: int | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    watch: Callable[[str, float, float], None] | None = None,
    **settings: Any,
) -> Design:
    """Design `size` codes of `length` chips: by default balanced, with the lowest peak over even and odd correlation.

    `objective` is "peak", "p6" or "mean-square", and `settings` are further fields of `Objective`, such as `asz=True`.
    The new codes must also correlate well with `keep`, which the result does not include. It is never worse than the
    sampled baselines. Ctrl-C ends the search early with the best family so far. `watch` is called a few times a
    second with the method at work, its progress from 0 to 1, and its best score.

    >>> design(127, 5, steps=200).family.shape
    (5, 127)
    """
    given = objective.model_dump() if isinstance(objective, Objective) else {"kind": objective}
    check_shape(size, length)
    kept, first = (None if source is None else load_family(source, length) for source in (keep, start))
    problem = Problem.keeping(length, size, Objective.parse(given | settings), kept)
    check_start(problem, first)
    budget = Budget.parse({"seconds": seconds, "steps": steps})
    if seed < 0 or (threads is not None and not 1 <= threads <= 1024):
        raise InputError("seed must be 0 or more, and threads from 1 to 1024")
    main = method or ("anneal" if anneal.serves(problem) else "relax")
    kind = searcher_class(main)
    kind.check(problem, kind.Parameters())
    if out is not None:
        check_output(out, overwrite)
    device, threads = choose_device(device), threads or _cores()
    step_seconds = kind.step_seconds(problem, kind.Parameters())
    # Long enough for most of the gain, but a large family needs some tens of steps however long they take.
    total = seconds or (steps or 0) * step_seconds or max(3, min(2000 * step_seconds, 120), 60 * step_seconds / threads)
    outcomes: dict[str, Outcome] = {}
    spent = measuring = 0.0

    def attempt(name: str, allowed: Budget, parameters: Any = None) -> None:
        nonlocal spent, measuring
        search = Search(
            problem, name, parameters or searcher_class(name).Parameters(), allowed, seed, device, threads, first
        )
        while not search.done and not (stop.is_set() and search.steps):
            search.advance(0.1)
            if watch:
                watch(name, search.progress, search.best_score)
        began = time.perf_counter()
        outcomes[name] = search.outcome()
        measuring = time.perf_counter() - began
        spent += search.seconds + measuring

    with stop_request(patient=True) as stop:
        sampling = SampledParameters(samples=samples_within(problem, min(BASELINE_SHARE * total, SAMPLING_SECONDS)))
        for name in [*baseline_methods(problem), "random"]:
            if name != main and not (stop.is_set() and outcomes):
                attempt(name, Budget(), sampling)
        exact = {"gold", "weil", "kasami"}.intersection(constructions(problem))
        if method is None and exact and suits_classical_codes(problem.objective) and not stop.is_set():
            attempt("subset", Budget(steps=max(steps, size + 1)) if steps else Budget(seconds=SUBSET_SHARE * total))
        if not (stop.is_set() and outcomes):
            attempt(main, budget if steps else Budget(seconds=max(total - spent - measuring, total / 2)))
        ranked = dict(sorted(outcomes.items(), key=lambda item: (item[1].score, item[0] != main)))
        result = Design(next(iter(ranked)), ranked, problem, stop.is_set())
        if out is not None:
            write_family(result.family, out, overwrite=overwrite)
    return result


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
