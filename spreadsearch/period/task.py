"""Telling code lengths apart, as a task that the training loop and a study can run."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, Self

import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor, nn

from spreadsearch.errors import InputError
from spreadsearch.learning.recipe import Recipe
from spreadsearch.learning.task import Examples, Rows, Split, Task
from spreadsearch.period.bank import LENGTHS as BANK_LENGTHS
from spreadsearch.period.conditioning import unit_power
from spreadsearch.period.evaluation import compare, scenarios_like
from spreadsearch.period.finding import Finding, Samples, likeliest
from spreadsearch.period.lag_network import LagNetwork, lag_features
from spreadsearch.period.methods import METHODS, Estimator
from spreadsearch.period.resnet import ResNet
from spreadsearch.period.simulate import MOST_BYTES, Scenario, stream

Architecture = Literal["resnet", "lag"]


class PeriodSettings(Recipe, Scenario):
    """A whole trial. With `polynomials = "all"`, training, validation and test each have polynomials of their own."""

    polynomials: Literal["fixed", "all"] = "all"
    architecture: Architecture = "lag"
    width: int = Field(32, ge=1, le=512)
    depth: int = Field(4, ge=1, le=6)
    kernel: int = Field(3, ge=1, le=63)
    inner_dropout: float = Field(0.15, ge=0, lt=1)
    outer_dropout: float = Field(0.17, ge=0, lt=1)
    train_records: int = Field(150, ge=1)  # each of these is for one SNR and one length
    validation_records: int = Field(10, ge=1)
    test_records: int = Field(50, ge=1)
    table_records: int = Field(40, ge=0)
    compare: tuple[Literal["default", "bank", "reprocessing", "cepstrum"], ...] = ("reprocessing", "cepstrum")

    @model_validator(mode="after")
    def _can_be_trained(self) -> Self:
        if self.kernel % 2 == 0:
            raise ValueError(f"kernel must be odd, not {self.kernel}")
        if len(self.lengths) < 2 or 2 * max(self.lengths) * self.samples_per_chip > self.samples:
            raise ValueError("give two or more lengths, and enough samples for two periods of the longest")
        most = max(self.train_records, self.validation_records, self.test_records)
        if 8 * most * len(self.lengths) * len(self.snrs_db) * self.samples > MOST_BYTES:
            raise ValueError(f"the records would take over {MOST_BYTES >> 30} GiB: ask for fewer or shorter ones")
        if "bank" in self.compare and not set(_periods(self)) <= set(BANK_LENGTHS):
            raise ValueError(
                "the bank needs m-sequence lengths of 31 or more, at one sample a chip: take it out of compare"
            )
        self.scenario("test")
        return self

    def scenario(self, split: Split) -> Scenario:
        values = {key: getattr(self, key) for key in Scenario.model_fields}
        if self.polynomials == "all":
            values["polynomials"] = "training" if split == "train" else split
        return Scenario.parse(values)


class PeriodTask(Task[PeriodSettings]):
    name = "period"
    Settings = PeriodSettings
    problem_keys = (*Scenario.model_fields, "validation_records", "test_records", "data_seed")
    evaluation_batch = 16

    def examples(self, split: Split) -> Examples:
        settings = self.settings
        count = getattr(settings, f"{split}_records")
        seed = 4 * settings.data_seed + ("train", "validation", "test").index(split)
        return _examples(settings.architecture, settings.scenario(split), count, seed)

    def network(self) -> nn.Module:
        settings = self.settings
        shape = settings.width, settings.depth, settings.kernel, settings.inner_dropout, settings.outer_dropout
        return (ResNet if settings.architecture == "resnet" else LagNetwork)(len(settings.lengths), *shape)

    def estimator(self, network: nn.Module) -> Estimator:
        """The network as an estimator. It always names one of its periods, by the mean logits of whole records."""
        settings, periods = self.settings, _periods(self.settings)

        def estimate(samples: Samples, candidates: Sequence[float] | None) -> Finding:
            if len(samples) < settings.samples:
                raise InputError(f"the record is too short: this model needs {settings.samples} samples or more")
            if not set(candidates or ()) <= set(periods):
                known = ", ".join(f"{period:g}" for period in periods)
                raise InputError(f"this model knows only the periods {known}: use the default method for others")
            records = samples[: len(samples) // settings.samples * settings.samples].reshape(-1, settings.samples)
            inputs = torch.stack([_inputs(settings.architecture, periods, record) for record in records])
            logits = self.outputs(network, inputs).mean(0).double().numpy()
            return likeliest(candidates or periods, logits[[periods.index(period) for period in candidates or periods]])

        return estimate

    def tables(self, network: nn.Module) -> dict[str, Rows]:
        settings = self.settings
        if not settings.table_records:
            return {}
        estimators = {"network": self.estimator(network)} | {name: METHODS[name] for name in settings.compare}
        return compare(estimators, scenarios_like(settings), settings.table_records, 4 * settings.data_seed + 3)


def _periods(scenario: Scenario) -> list[float]:
    return [length * scenario.samples_per_chip for length in scenario.lengths]


def _inputs(architecture: Architecture, periods: Sequence[float], record: Samples) -> Tensor:
    record = unit_power(record.astype(np.complex64))  # so that a model does not depend on a receiver's gain
    if architecture == "resnet":
        return torch.view_as_real(torch.from_numpy(record))
    return torch.from_numpy(lag_features(record, periods))


@lru_cache(maxsize=6)  # trials that follow each other in one process share their data
def _examples(architecture: Architecture, scenario: Scenario, count: int, seed: int) -> Examples:
    targets = torch.arange(len(scenario.lengths)).repeat_interleave(count).repeat(len(scenario.snrs_db))
    for row, (record, _, _) in enumerate(stream(scenario, count, seed)):
        features = _inputs(architecture, _periods(scenario), record)
        if row == 0:
            inputs = torch.empty(len(targets), *features.shape)
        inputs[row] = features
    return Examples(inputs, targets)
