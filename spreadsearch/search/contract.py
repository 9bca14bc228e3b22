"""What every method and every part of an objective promises, as a check that users can run on their own."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from spreadsearch.codes.family import Family
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.repeats import repeats
from spreadsearch.errors import InputError
from spreadsearch.metrics.constraints.base import Constraint
from spreadsearch.metrics.correlations.base import Correlation
from spreadsearch.metrics.norms.base import Norm
from spreadsearch.metrics.objective import Objective
from spreadsearch.metrics.problem import Problem
from spreadsearch.plugins import name_of
from spreadsearch.search.registry import searcher_class
from spreadsearch.search.search import Budget, Search
from spreadsearch.search.searcher import Searcher
from spreadsearch.search.variety import random_codes

SIZE, STEPS = 4, 12
TOLERANCE = 1e-3  # of a search's own score, which is in single precision

OBJECTIVES: dict[str, dict[str, Any]] = {
    "mean-square": {"kind": "mean-square"},
    "weighted": {"kind": "mean-square", "auto_weight": 2},
    "peak": {},
    "peak-asz": {"asz": True, "auto_weight": 1.3},
    "p4-odd": {"p": 4, "odd": True},
    "doppler": {"doppler": 10, "chip_rate": 1000},
    "doppler-square": {"kind": "mean-square", "doppler": 10, "chip_rate": 1000, "balanced": True},
    "aperiodic": {"aperiodic": True},
    "zone": {"lags": 3, "odd": False},
    "aperiodic-zone-doppler": {"kind": "p6", "aperiodic": True, "lags": 9, "doppler": 10, "chip_rate": 1000},
    "paired": {"paired": True},
    "keep": {"kind": "p6"},
    "neighbour": {"doppler": 10, "chip_rate": 1000},
}
_KEYS = {Norm: "kind", Correlation: "correlation", Constraint: "constraints"}


def check_contract(
    own: str | type[Searcher] | type[Norm] | type[Correlation] | type[Constraint],
    parameters: Mapping[str, Any] | None = None,
    *,
    length: int = 31,
    device: str = "cpu",
) -> list[str]:
    """Check a method or a part of an objective on small problems, and raise AssertionError at its first fault.

    A method is run on every kind of objective that its `check` accepts. It must give valid families, score them
    truly, keep a good start, and go on from a checkpoint to the same chips. A part is tried with three methods.

    Args:
        own: A `Searcher` or its name, or a `Norm`, `Correlation` or `Constraint`.
        parameters: The method's.
        length: Chips in a code of the problems.
        device: Where to run them. The same chips are demanded only on "cpu".

    Returns:
        The names of the cases that were checked.

    >>> check_contract("anneal")
    ['anneal on mean-square', 'anneal on weighted']
    """
    checked = []
    for name, method, settings in _cases(own):
        other = LabelledFamily(name, random_codes(np.random.default_rng(9), 2, length + 5 * (name == "neighbour")))
        problem = Problem.beside(length, SIZE, Objective.parse(settings), [other] * (name in ("keep", "neighbour")))
        kind = searcher_class(method)
        values = kind.Parameters.parse(parameters or {})
        try:
            kind.check(problem, values)
        except InputError:
            continue
        checked.append(f"{method} on {name}")
        if fault := _fault(problem, method, values, device):
            raise AssertionError(f"{checked[-1]}: {fault}")
    if not checked:
        raise AssertionError(f"its `check` refuses every problem of {SIZE} × {length}: give another length")
    return checked


def _cases(own: str | type) -> Iterator[tuple[str, str, dict[str, Any]]]:
    key = next((key for base, key in _KEYS.items() if isinstance(own, type) and issubclass(own, base)), None)
    if key is None:
        yield from ((name, name_of(own), settings) for name, settings in OBJECTIVES.items())
        return
    for name in ("peak", "peak-asz", "doppler", "mean-square", "keep"):
        yield from ((name, method, OBJECTIVES[name] | {key: own}) for method in ("relax", "watch", "ga"))


def _fault(problem: Problem, method: str, parameters: Any, device: str) -> str:
    def build(steps: int = STEPS, seed: int = 1, start: Family | None = None) -> Search:
        return Search(problem, method, parameters, Budget(steps=steps), seed, device, start=start)

    whole = build()
    whole.advance()
    family, outcome = whole.searcher.best, whole.outcome()
    if not len(family):
        return "no family was kept: pass each to `judge` or `offer`"
    if problem.family_violation(family).any() or repeats(family, problem.kept):
        return "its best family breaks a constraint: pass families through `repaired` first"
    if not np.isclose(whole.best_score, outcome.score, TOLERANCE, 1e-9):
        return f"it says that its best family scores {whole.best_score}, but the chips give {outcome.score}"

    broken = build()
    while not broken.done:
        broken.advance(0)
        if broken.steps % 5 == 1:
            broken.outcome()  # looking must not disturb
            content, broken = broken.snapshot(), build()
            broken.restore(content)
    again = broken.outcome()
    if device == "cpu" and not (np.array_equal(again.family, outcome.family) and again.detail == outcome.detail):
        return "it ends elsewhere after a checkpoint: name all that changes in `saved`, and draw only from `random`"

    improved = build(2, 2, outcome.family)
    improved.advance()
    if improved.searcher.uses_start and improved.outcome().score > outcome.score * (1 + TOLERANCE):
        return "it lost a good start: change `best` only through `judge` or `offer`"
    return ""
