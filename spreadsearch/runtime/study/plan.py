"""A study's job file, expanded into trials. The same file always gives the same plan, with the same ids."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, cast

import numpy as np
from pydantic import Field, model_validator

from spreadsearch.errors import InputError
from spreadsearch.learning.recipe import Recipe
from spreadsearch.period.networks.settings import PeriodSettings
from spreadsearch.predict.settings import NextBitSettings
from spreadsearch.runtime.jobs.identity import differing_keys, digest, generator_seed, own_id, trial_id
from spreadsearch.runtime.jobs.job import grid_axis
from spreadsearch.settings import Settings
from spreadsearch.store.trials import Record

if TYPE_CHECKING:
    from spreadsearch.learning.task import Task

MAX_TRIALS = 2000
MAX_CHOICES = 1000  # Optuna's model has a weight for each choice and trial
# A task's own module needs torch, so only workers import it.
_TASKS: dict[str, tuple[type[Recipe], str]] = {
    "period": (PeriodSettings, "spreadsearch.period.networks.task:PeriodTask"),
    "next-bit": (NextBitSettings, "spreadsearch.predict.task:NextBitTask"),
}


class StudyKeys(Settings):
    """The `[study]` table."""

    task: Literal["period", "next-bit"]
    cpus: int = Field(1, ge=1)  # for each trial
    gpus: float = Field(0, ge=0, le=1)
    concurrency: int | None = Field(None, ge=1)  # trials at once
    seconds: float | None = Field(None, gt=0)  # for all the training of one call
    grace: int = Field(2, ge=1)  # epochs before ASHA may stop a sampled trial
    reduction: int = Field(3, ge=2)
    checkpoint_seconds: float = Field(30, gt=0)
    seed: int = Field(0, ge=0)  # of the sampling

    @property
    def rungs(self) -> set[int]:
        """The epochs after which ASHA compares sampled trials."""
        return {self.grace * self.reduction**rung for rung in range(20)}


class _File(Settings):
    name: str = Field(min_length=1, max_length=200)
    study: StudyKeys
    settings: dict[str, Any] = Field(default_factory=dict)
    variants: dict[str, dict[str, Any]] = Field(default_factory=dict)


class _Sampling(Settings):
    trials: int | None = Field(None, ge=1, le=MAX_TRIALS, strict=True)
    search: Literal["random", "optuna"] = "random"


class Range(Settings):
    low: float = Field(0, ge=-1e15, le=1e15)  # whole numbers are exact up to there
    high: float = Field(0, ge=-1e15, le=1e15)
    log: bool = False
    choice: list[Any] = Field([], min_length=1, max_length=MAX_CHOICES)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.model_fields_set - {"log"} not in ({"low", "high"}, {"choice"}):
            raise ValueError("give either low and high, or choice")
        if not self.choice and (self.low > self.high or (self.log and self.low <= 0)):
            raise ValueError("low must not exceed high, and must be above 0 on a log scale")
        return self

    def draw(self, random: np.random.Generator, whole: bool) -> Any:
        if self.choice:
            return self.at(int(random.integers(len(self.choice))))
        low, high = self.low, self.high + whole
        value = math.exp(random.uniform(math.log(low), math.log(high))) if self.log else random.uniform(low, high)
        return self.at(int(value) if whole else value)

    def at(self, place: float) -> Any:
        if isinstance(place, int):
            return self.choice[place] if self.choice else place
        # Short figures can be typed again, and hide the last digits in which machines differ.
        return min(max(float(f"{place:.3g}"), self.low), self.high)

    def __contains__(self, value: Any) -> bool:
        return value in self.choice if self.choice else value is not None and self.low <= value <= self.high


@dataclass(frozen=True)
class Trial:
    id: str
    label: str
    settings: Recipe
    sampled: bool  # ASHA may stop it. The cells of a plain grid are comparisons, and always run to their end.
    guided: Mapping[str, Range]  # the ranges in which Optuna has yet to choose. Until then they hold a random draw.

    def admits(self, record: Record) -> bool:
        """Whether Optuna could choose a record's settings for this trial."""
        fixed = self.settings.model_dump(mode="json", exclude=set(self.guided))
        ranged = all(record.settings.get(key) in span for key, span in self.guided.items())
        return record.label == self.label and ranged and not differing_keys(fixed, record.settings)


class Work(NamedTuple):
    trial: Trial
    testing: bool = False  # of its model, in place of training


@dataclass(frozen=True)
class Plan:
    name: str
    keys: StudyKeys
    trials: dict[str, Trial]

    @property
    def task(self) -> "type[Task[Any]]":
        return cast("type[Task[Any]]", resolve_name(_TASKS[self.keys.task][1]))

    def problem(self, trial: Trial) -> str:
        """Names the validation data of a trial, by the settings in which this study's problems differ."""
        return " ".join(f"{key}={getattr(trial.settings, key)}" for key in self._problem_keys)

    def resumed(self, stored: Mapping[str, Record]) -> "Plan":
        """The plan beside earlier records. What Optuna chose then takes the place of its first trials, best first."""
        cells: dict[str, list[Trial]] = {}  # of trials that differ only in what Optuna chooses
        for trial in self.trials.values():
            cell = trial.label + trial.settings.model_dump_json(exclude=set(trial.guided))
            cells.setdefault(cell, []).append(self.varied(trial, {}, stored))
        trials: list[Trial] = []
        for members in cells.values():
            chosen = self._chosen_before(members[0], stored) if members[0].guided else {}
            last_first = [trial for trial in reversed(members) if trial.id not in chosen]
            trials += [*chosen.values(), *reversed(last_first[: max(0, len(members) - len(chosen))])][: len(members)]
        return replace(self, trials={trial.id: trial for trial in trials})

    def _chosen_before(self, trial: Trial, stored: Mapping[str, Record]) -> dict[str, Trial]:
        tried = sorted(filter(trial.admits, stored.values()), key=lambda record: -record.accuracy)
        again = (self.varied(trial, {key: record.settings[key] for key in trial.guided}, stored) for record in tried)
        return {each.id: replace(each, guided={}) for each in again if each.id in stored}

    def varied(self, trial: Trial, values: Mapping[str, Any], stored: Mapping[str, Record]) -> Trial:
        """The trial with these values. It gets another id if a default has changed since that id was `stored`."""
        settings = trial.settings.parse(trial.settings.model_dump() | dict(values))
        identity = own_id(
            lambda also: trial_id(self.keys.task, trial.label, settings, also),
            settings.model_dump(mode="json"),
            lambda id: [stored[id].settings] if id in stored else [],
        )
        return replace(trial, id=identity, settings=settings)

    @cached_property
    def _problem_keys(self) -> list[str]:
        return _differing_problem_keys(list(self.trials.values()))


def plan_study(tables: dict[str, Any]) -> Plan:
    file = _File.parse(tables)
    trials: list[Trial] = []
    for label, variant in (file.variants or {"default": {}}).items():
        if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,79}", label):
            raise InputError(f"variants.{label:.80}: a label names a file, so use only a-z, 0-9 and . _ -")
        where = f"variants.{label}" if file.variants else "settings"
        members = list(_expand(file.study, label, file.settings | variant, where, MAX_TRIALS - len(trials)))
        if mixed := _differing_problem_keys(members):
            cure = "make a variant of each value"
            raise InputError(f"{where}: trials with different {mixed[0]} cannot be ranked: {cure}")
        trials += members
    return Plan(file.name, file.study, {trial.id: trial for trial in trials})


def _expand(study: StudyKeys, label: str, values: dict[str, Any], where: str, most: int) -> Iterator[Trial]:
    model, seed = _TASKS[study.task][0], study.seed
    sampling = _Sampling.parse({key: values.pop(key) for key in _Sampling.model_fields if key in values}, where)
    count = sampling.trials
    kinds = {key: field.annotation for key, field in model.model_fields.items()}
    ranges = {key: Range.parse(value, f"{where}.{key}") for key, value in values.items() if isinstance(value, dict)}
    axes = {key: grid_axis(value, kinds.get(key)) for key, value in values.items() if key not in ranges}
    if bool(ranges) != bool(count):
        raise InputError(f"{where}: `trials = N` and ranges such as {{ low = 1, high = 4 }} go together: give both")
    if sampling.search == "optuna" and not ranges:
        raise InputError(f"{where}: Optuna needs ranges such as {{ low = 1, high = 4 }}, and `trials = N`")
    if not 0 < math.prod(map(len, axes.values())) * (count or 1) <= most:
        raise InputError(f"{where}: a study has 1 to {MAX_TRIALS} trials: shorten its lists, or fill an empty one")
    for number, cell in product(range(count or 1), product(*axes.values())):
        drawn = {
            key: span.draw(
                np.random.default_rng(generator_seed(digest(seed, label, number, key))), kinds.get(key) is int
            )
            for key, span in ranges.items()
        }
        settings = model.parse(dict(zip(axes, cell, strict=True)) | drawn, where)
        identity = trial_id(study.task, label, settings)
        yield Trial(identity, label, settings, bool(ranges), ranges if sampling.search == "optuna" else {})


def _differing_problem_keys(trials: list[Trial]) -> list[str]:
    keys = trials[0].settings.problem_keys
    return [key for key in keys if len({getattr(trial.settings, key) for trial in trials}) > 1]
