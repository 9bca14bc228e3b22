"""The settings of a training that every task shares."""

import math
from typing import ClassVar, Literal

from pydantic import Field

from spreadsearch.settings import Settings

Split = Literal["train", "validation", "test"]


class Recipe(Settings):
    """How to train. A task subclasses this with its data and network, so one flat table describes a whole trial."""

    # The settings that decide the validation and test examples. Trials that differ in them are not ranked together.
    problem_keys: ClassVar[tuple[str, ...]] = ()

    optimiser: Literal["adam", "sgd"] = "adam"
    rate: float = Field(1e-3, gt=0)
    momentum: float = Field(0.9, ge=0, lt=1)  # Adam's first beta
    batch: int = Field(64, ge=1)
    epochs: int = Field(10, ge=1, le=100_000)
    seconds: float | None = Field(None, gt=0)  # of training steps; ends a training within an epoch
    schedule: Literal["constant", "step", "cosine"] = "constant"
    decay_every: int = Field(100, ge=1)  # epochs
    decay: float = Field(0.1, gt=0, le=1)
    weight_decay: float = Field(0.0, ge=0)
    l1: float = Field(0.0, ge=0)
    keep: Literal["best", "last"] = "best"
    seed: int = Field(0, ge=0, lt=2**63)  # of the weights, the order and the dropout
    data_seed: int = Field(0, ge=0, lt=2**63)

    def share_spent(self, epoch: float, seconds: float) -> float:
        return min(1.0, max(epoch / self.epochs, seconds / self.seconds if self.seconds else 0.0))

    def rate_at(self, epoch: float, seconds: float) -> float:
        if self.schedule == "step":
            return self.rate * self.decay ** int(epoch // self.decay_every)
        if self.schedule == "cosine":
            return self.rate * (1 + math.cos(math.pi * self.share_spent(epoch, seconds))) / 2
        return self.rate


def merit(point: dict[str, float]) -> tuple[float, float]:
    """Higher is better: validation accuracy, with ties settled by the loss."""
    return point["validation_accuracy"], -point["validation_loss"]
