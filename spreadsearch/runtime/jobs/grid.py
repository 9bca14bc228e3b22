"""A search's job file, expanded into independent runs."""

import json
from collections.abc import Collection, Mapping
from contextlib import chdir
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, product
from pathlib import Path
from typing import Any, NamedTuple

from spreadsearch.codes.family import Family
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.loading import load_family, load_neighbours
from spreadsearch.errors import InputError, blaming
from spreadsearch.metrics.fast import costs
from spreadsearch.metrics.objective import Objective
from spreadsearch.metrics.problem import Problem
from spreadsearch.plugins import beside_job, is_users
from spreadsearch.release import release
from spreadsearch.runtime.jobs import identity
from spreadsearch.runtime.jobs.fingerprint import fingerprint
from spreadsearch.runtime.jobs.job import MAX_RUNS, Job
from spreadsearch.runtime.jobs.methods import MethodTable, method_tables
from spreadsearch.search.baselines import baseline_methods
from spreadsearch.search.search import check_start

MOST_REVISIONS = 20  # that are looked back over; a user's revision may be a date


@dataclass(eq=False)
class Variant:
    """What a label stands for, at any length and size: a method table, under the job's objective."""

    table: MethodTable
    goal: tuple[Any, ...]
    start: Family | None
    columns: dict[str, Any]  # what all its rows say
    code: str  # the fingerprint of a user's method

    def __post_init__(self) -> None:
        self.id = self.id_at(self.table.searcher.revision)

    def id_at(self, revision: int, also: Collection[str] = ()) -> str:
        """`also` names parameters that the id covers even at their defaults."""
        settings = self.table.settings(also) | ({"code": self.code} if self.code else {})
        start = b"" if self.start is None else self.start.tobytes()
        return identity.variant_id(self.goal, self.table.keys.method, settings, start, revision)


@dataclass(eq=False, slots=True)
class Cell:
    """One variant on one problem. Its runs differ only in their seeds."""

    problem: Problem
    problem_id: str
    variant: Variant
    memory_bytes: int
    seconds: float  # roughly, for each run, on one core: its budget, but at least one step, and its exact scoring

    def __str__(self) -> str:
        return f"{self.table.label} {self.problem.size} × {self.problem.length}"

    @property
    def table(self) -> MethodTable:
        return self.variant.table


class Run(NamedTuple):
    cell: Cell
    seed: int

    def __str__(self) -> str:
        return f"{self.cell} seed {self.seed}"

    @property
    def id(self) -> str:
        return identity.run_id(self.cell.problem_id, self.cell.variant.id, self.seed)

    @property
    def columns(self) -> dict[str, Any]:
        cell, problem = self.cell, self.cell.problem
        ids = {"run_id": self.id, "problem_id": cell.problem_id, "variant_id": cell.variant.id}
        return {**cell.variant.columns, **ids, "length": problem.length, "size": problem.size, "seed": self.seed}


@dataclass(frozen=True)
class Grid:
    job: Job
    objective: Objective
    variants: list[Variant]
    runs: list[Run]

    @property
    def users_classes(self) -> set[str]:
        return _users_parts(self.objective) | {m for each in self.variants if is_users(m := each.table.keys.method)}

    def superseded_ids(self) -> set[str]:
        """The ids that these runs had under earlier revisions of their methods."""
        earlier = {
            variant: list(map(variant.id_at, range(1, variant.table.searcher.revision)[-MOST_REVISIONS:]))
            for variant in self.variants
        }
        return {
            identity.run_id(cell.problem_id, old, seed) for cell, seed in self.runs for old in earlier[cell.variant]
        }

    def set_apart(self, stored: Mapping[str, Collection[str]]) -> None:
        """Give other ids to the variants whose defaults have changed since runs were stored under their ids.

        `stored` has the parameters of those runs as JSON, by variant id.
        """
        for variant in self.variants:
            # A parameter that is left to the method is stored as what the method chose.
            now = variant.table.parameters.model_dump(mode="json", exclude_none=True)
            id_with = partial(variant.id_at, variant.table.searcher.revision)
            variant.id = identity.own_id(id_with, now, lambda id: map(json.loads, stored.get(id, ())))


def expand(tables: Mapping[str, Any], directory: Path) -> Grid:
    """Check a job from end to end and list its runs. The files and modules that it names are in `directory`."""
    with beside_job(directory):
        job = Job.parse(tables)
        objective = Objective.parse(job.objective, "objective")
        _check_count(len(job.lengths) * len(job.sizes) * len(job.seeds) * max(1, len(job.methods)))
        given = method_tables(job)
    kept, start = _families(job, directory)
    first = Problem.beside(job.lengths[0], job.sizes[0], objective, kept)
    problems = [
        Problem(*shape, objective, first.kept_chips, first.neighbours) for shape in product(job.lengths, job.sizes)
    ]
    baselines = [baseline_methods(problem) for problem in problems]
    added = sum(name not in job.methods for names in baselines for name in names) if job.baselines else 0
    _check_count(len(job.seeds) * (len(problems) * len(given) + added))

    unasked = {name: MethodTable.of(name, {"method": name}) for name in dict.fromkeys(chain(*baselines))}
    goal = identity.goal(first, fingerprint(_users_parts(objective)))
    codes = {method: fingerprint([method]) for method in {table.keys.method for table in given} if is_users(method)}
    shared = {"job": job.name, "keep": job.keep, "kept": sum(len(each.chips) for each in kept), "version": release()}
    shared |= {"objective": objective.name, **objective.model_dump()}

    @cache
    def variant_of(table: MethodTable) -> Variant:
        begins = None if table.keys.method in unasked else start  # a baseline owes nothing to a start
        columns = {**shared, **table.columns, "start": None if begins is None else job.start}
        return Variant(table, goal, begins, columns, codes.get(table.keys.method, ""))

    variants: dict[str, Variant] = {}  # the first with each id
    runs: list[Run] = []
    for problem, existing in zip(problems, baselines, strict=True):
        check_start(problem, start)
        problem_id = identity.problem_id(problem, goal)
        # A baseline, asked for or not, runs wherever it exists.
        present = [
            t for t in given if t.covers(problem) and (t.keys.method in existing or t.keys.method not in unasked)
        ]
        present += [unasked[name] for name in existing if job.baselines and name not in job.methods]
        for table in present:
            variant = variant_of(table)
            if (same := variants.setdefault(variant.id, variant)) is variant:
                cell = Cell(problem, problem_id, variant, *_estimates(problem, table))
                runs += [Run(cell, seed) for seed in job.seeds]
            elif same.table.label != table.label and table is not unasked.get(table.label):
                raise InputError(f"methods.{table.label}: it is the same as methods.{same.table.label}, so remove one")
    if not runs:
        raise InputError("methods: the job has nothing to run; add a table such as [methods.anneal] with seconds = 1")
    return Grid(job, objective, [*variants.values()], runs)


def _estimates(problem: Problem, table: MethodTable) -> tuple[int, float]:
    """The bytes and seconds of a run, if the method can serve the problem."""
    searcher, parameters, budget = table.searcher, table.parameters, table.budget
    try:
        searcher.check(problem, parameters)
    except InputError as error:
        raise InputError(f"methods.{table.label} at {problem.size} × {problem.length}: {error}") from error
    steps = budget.steps or searcher.own_steps(problem, parameters) or 0
    if not (budget.seconds or steps):
        raise InputError(f"methods.{table.label}: {table.keys.method} needs a budget, so give steps or seconds")
    step = searcher.step_seconds(problem, parameters)
    seconds = max(budget.seconds or steps * step, step) + costs.scoring_seconds(problem)
    return searcher.memory_bytes(problem, parameters), seconds


def _users_parts(objective: Objective) -> set[str]:
    texts = (objective.kind, objective.correlation or "", *(objective.constraints or "").split(","))
    return {name.strip() for name in texts if is_users(name)}


def _families(job: Job, directory: Path) -> tuple[list[LabelledFamily], Family | None]:
    """The kept families and the start."""
    if (job.keep or job.start) and len(job.lengths) > 1:
        raise InputError(f"{'keep' if job.keep else 'start'}: it needs a job of one length, so split the job")
    with chdir(directory):  # a source may hold several paths, as in "a.npy+b.npy"
        with blaming("keep"):
            kept = [] if job.keep is None else load_neighbours([job.keep], job.lengths[0])
        with blaming("start"):
            return kept, None if job.start is None else load_family(job.start, job.lengths[0])


def _check_count(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"the job has more than {MAX_RUNS:,} runs: shorten its lists, or split it")
