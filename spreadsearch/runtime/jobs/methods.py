"""A job's method tables, checked."""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import product
from typing import Any, Self

from spreadsearch.errors import InputError, blaming
from spreadsearch.metrics.problem import Problem
from spreadsearch.plugins import is_users
from spreadsearch.runtime.jobs.identity import values_in_id
from spreadsearch.runtime.jobs.job import Job, MethodKeys, grid_axis
from spreadsearch.search.registry import METHODS, searcher_class
from spreadsearch.search.search import Budget
from spreadsearch.search.searcher import Searcher
from spreadsearch.settings import Settings

MAX_LABEL = 100
MAX_VARIANTS = 10_000


@dataclass(frozen=True, eq=False)
class MethodTable:
    label: str
    keys: MethodKeys
    budget: Budget
    parameters: Settings

    @classmethod
    def of(cls, label: str, values: dict[str, Any], where: str = "") -> Self:
        parts: list[Any] = [
            model.parse({key: values[key] for key in values if key in model.model_fields}, where)
            for model in _models(values["method"])
        ]
        return cls(label, *parts)

    @property
    def searcher(self) -> type[Searcher]:
        return searcher_class(self.keys.method)

    @property
    def may_use_gpu(self) -> bool:
        return self.searcher.uses_gpu and self.keys.device != "cpu" and not self.keys.workers

    @property
    def columns(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "method": self.keys.method,
            "revision": self.searcher.revision,
            "parameters": self.parameters.model_dump_json(),
            "budget_steps": self.budget.steps,
            "budget_seconds": self.budget.seconds,
        }

    def covers(self, problem: Problem) -> bool:
        lengths, sizes = self.keys.lengths, self.keys.sizes
        return (not lengths or problem.length in lengths) and (not sizes or problem.size in sizes)

    def settings(self, also: Collection[str] = ()) -> dict[str, Any]:
        """All that decides what the table's runs find. What a second buys depends on the hardware.

        The parameters named in `also` are included even at their defaults.
        """
        named = {"threads", "device", "workers"} if self.keys.workers else {"threads", "device"}
        hardware = self.keys.model_dump(include=named) if self.budget.seconds else {}
        parameters = values_in_id(self.parameters, self.keys.method, also)
        return {"parameters": parameters, **self.budget.model_dump(), **hardware}


def method_tables(job: Job) -> list[MethodTable]:
    """One for every combination of each table's lists, labelled with its values. This may import torch."""
    tables: list[MethodTable] = []
    for label, table in job.methods.items():
        _check_table(label, table, job)
        methods = grid_axis(table.get("method", label))
        for method in (_checked_method(label, str(each), table) for each in methods):
            kinds = {key: field.annotation for model in _models(method) for key, field in model.model_fields.items()}
            axes = {key: grid_axis(value, kinds[key]) for key, value in table.items()} | {"method": [method]}
            axes |= {key: [table[key]] for key in ("lengths", "sizes") if key in table}
            if len(tables) + math.prod(map(len, axes.values())) > MAX_VARIANTS:
                raise InputError(f"methods.{label}: a job's lists may give {MAX_VARIANTS:,} combinations: shorten them")
            varied = [key for key in table if len(methods if key == "method" else axes[key]) > 1]
            for values in (dict(zip(axes, each, strict=True)) for each in product(*axes.values())):
                shown = (f" {key}={json.dumps(values[key], default=str)}".replace('"', "") for key in varied)
                tables.append(MethodTable.of(label + "".join(shown), values, f"methods.{label}"))
    return tables


def _models(method: str) -> tuple[type[Settings], ...]:
    return MethodKeys, Budget, searcher_class(method).Parameters


def _check_table(label: str, table: dict[str, Any], job: Job) -> None:
    if not label.strip() or len(label) > MAX_LABEL or not label.isprintable():
        raise InputError(f"methods: a label has 1 to {MAX_LABEL} printable characters, not {label!r:.60}")
    for key, value in table.items():
        if value == []:
            raise InputError(f"methods.{label}.{key}: the list is empty, so give a value or leave the key out")
        if key in ("lengths", "sizes") and (outside := [v for v in grid_axis(value) if v not in getattr(job, key)]):
            raise InputError(f"methods.{label}.{key}: {outside[0]!r:.60} is not one of the job's {key}")


def _checked_method(label: str, name: str, table: dict[str, Any]) -> str:
    """The method's usual name, if there is such a method and it knows the table's keys."""
    where, method = f"methods.{label}", name.strip() if is_users(name) else name.strip().lower()
    with blaming(where):
        searcher = searcher_class(method)
    if label in METHODS and label != method:
        raise InputError(f"{where}: {label} is the name of another method, so give this table another label")
    if type(searcher.revision) is not int or searcher.revision < 1:
        raise InputError(f"{where}: the revision of {method} must be a whole number from 1")
    known = [key for model in _models(method) for key in model.model_fields]
    for key in (key for key in table if key not in known):
        if key in Job.model_fields:
            raise InputError(f"{where}.{key}: it belongs to the whole job, so move it above the first table")
        closest = get_close_matches(key.lower(), known, 1) or known
        raise InputError(f"{where}.{key}: unknown key; use {', '.join(closest)}")
    if "cuda" in grid_axis(table.get("device")) and ("workers" in table or not searcher.uses_gpu):
        what = "a run with workers" if searcher.uses_gpu else method
        raise InputError(f"{where}.device: {what} runs only on the CPU, so leave device out")
    return method
