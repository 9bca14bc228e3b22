"""The ids of problems, variants, runs and trials. Stored results are found by them, so no id may ever change.

A setting that is added later enters an id only when it is away from its default, and so does a method's revision.
"""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from spreadsearch.metrics.problem import Problem
from spreadsearch.settings import Settings

# Release 0.2.0 put every parameter into the id, defaults too. These are the ones that it had: add none.
_ALWAYS_IN_ID = {
    "nes": {"network", "baseline", "batch", "variance", "learning_rate"},
    "ga": {"population", "elite_rate", "mutation_rate"},
    "subset": {"construction"},
    **{sampled: {"samples"} for sampled in ("gold", "weil", "truncated-gold", "padded-weil", "random")},
}
_ENCODER = json.JSONEncoder(sort_keys=True, default=lambda chips: hashlib.sha256(chips).hexdigest())


def digest(*parts: Any) -> str:
    """16 hex digits from values that JSON can hold, or bytes."""
    return hashlib.sha256(_ENCODER.encode(parts).encode()).hexdigest()[:16]


def goal(problem: Problem, code: str = "") -> tuple[Any, ...]:
    """All of a problem but its shape. `code` is the fingerprint of any parts of the objective that are a user's."""
    return problem.objective.model_dump(exclude_defaults=True), problem.surroundings, *filter(None, [code])


def problem_id(problem: Problem, goal: tuple[Any, ...]) -> str:
    return digest(problem.length, problem.size, *goal)


def variant_id(goal: tuple[Any, ...], method: str, settings: dict[str, Any], start: bytes, revision: int = 1) -> str:
    """`settings` are the parameters and the budget."""
    return digest(*goal, method, settings if revision == 1 else {**settings, "revision": revision}, start)


def run_id(problem: str, variant: str, seed_number: int) -> str:
    return digest(problem, variant, seed_number)


def trial_id(task: str, label: str, settings: Settings, also: Collection[str] = ()) -> str:
    return digest(task, label, values_in_id(settings, also=also))


def generator_seed(run: str) -> int:
    """63 bits, which every library takes as a seed."""
    return int(run, 16) >> 1


def values_in_id(settings: Settings, method: str = "", also: Collection[str] = ()) -> dict[str, Any]:
    """Of a method's parameters, or a trial's settings: those away from their defaults, and those named in `also`."""
    always = {*_ALWAYS_IN_ID.get(method, ()), *also}
    return settings.model_dump(mode="json", exclude_defaults=True) | settings.model_dump(mode="json", include=always)


def differing_keys(now: Mapping[str, Any], stored: Mapping[str, Any]) -> set[str]:
    return {key for key in now.keys() & stored.keys() if now[key] != stored[key]}


def own_id(
    id_with: Callable[[set[str]], str], now: Mapping[str, Any], stored: Callable[[str], Iterable[Mapping[str, Any]]]
) -> str:
    """An id under which no values other than those of `now` are `stored`, as they may be once a default has changed.

    `id_with` gives the id that covers some keys even at their defaults.
    """
    changed: set[str] = set()
    while more := {key for earlier in stored(id_with(changed)) for key in differing_keys(now, earlier)} - changed:
        changed |= more
    return id_with(changed)
