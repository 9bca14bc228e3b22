"""`design`: one family, in this process."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from spreadsearch.codes.family import Family, check_shape
from spreadsearch.codes.loading import load_family
from spreadsearch.codes.writing import check_output, write_family
from spreadsearch.cores import usable_cores
from spreadsearch.errors import InputError
from spreadsearch.metrics.objective import Objective
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.devices import choose_device
from spreadsearch.search.search import Budget, Outcome, check_start
from spreadsearch.stopping import stop_request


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
    baselines shown. Ctrl-C ends the search early with the best family so far. `watch` is called a few times a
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
    if out is not None:
        check_output(out, overwrite)
    from spreadsearch.search.contest import Contest  # torch and Numba: a mistake should not wait for them

    with stop_request(patient=True) as stop:
        contest = Contest(problem, first, seed, choose_device(device), threads or usable_cores(), stop, watch)
        outcomes = contest.run(method, budget)
        result = Design(next(iter(outcomes)), outcomes, problem, stop.is_set())
        if out is not None:
            write_family(result.family, out, overwrite=overwrite)
    return result
