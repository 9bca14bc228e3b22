"""Telling code lengths apart, as a task that the training loop and a study can run."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from spreadsearch.errors import InputError
from spreadsearch.learning.recipe import Split
from spreadsearch.learning.task import Examples, Rows, Task
from spreadsearch.period.arrays import Samples, unit_power, whole_rows
from spreadsearch.period.estimators.finding import Finding, likeliest
from spreadsearch.period.estimators.methods import METHODS, Estimator
from spreadsearch.period.networks.evaluation import compare, scenarios_like
from spreadsearch.period.networks.lag_network import LagNetwork, lag_features
from spreadsearch.period.networks.resnet import ResNet
from spreadsearch.period.networks.settings import Architecture, PeriodSettings
from spreadsearch.period.simulate import Scenario, stream


class PeriodTask(Task[PeriodSettings]):
    name = "period"
    Settings = PeriodSettings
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
        settings, periods = self.settings, self.settings.periods

        def estimate(samples: Samples, candidates: Sequence[float] | None) -> Finding:
            if len(samples) < settings.samples:
                raise InputError(f"the record is too short: this model needs {settings.samples} samples or more")
            if not set(candidates or ()) <= set(periods):
                known = ", ".join(f"{period:g}" for period in periods)
                raise InputError(f"this model knows only the periods {known}: use the default method for others")
            records = whole_rows(samples, settings.samples)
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


def _inputs(architecture: Architecture, periods: Sequence[float], record: Samples) -> Tensor:
    record = unit_power(record.astype(np.complex64))  # so that a model does not depend on a receiver's gain
    if architecture == "resnet":
        return torch.view_as_real(torch.from_numpy(record))
    return torch.from_numpy(lag_features(record, periods))


@lru_cache(maxsize=6)  # trials that follow each other in one process share their data
def _examples(architecture: Architecture, scenario: Scenario, count: int, seed: int) -> Examples:
    targets = torch.arange(len(scenario.lengths)).repeat_interleave(count).repeat(len(scenario.snrs_db))
    for row, (record, _, _) in enumerate(stream(scenario, count, seed)):
        features = _inputs(architecture, scenario.periods, record)
        if row == 0:
            inputs = torch.empty(len(targets), *features.shape)
        inputs[row] = features
    return Examples(inputs, targets)
