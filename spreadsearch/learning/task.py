"""What the training loop and a study need to know about a learning problem."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from spreadsearch.learning.recipe import Recipe, Split

Rows = list[dict[str, Any]]
RecipeType = TypeVar("RecipeType", bound=Recipe)


class Examples(NamedTuple):
    """One example along the first axis of each. They stay on the CPU, and move to the device a batch at a time."""

    inputs: Tensor
    targets: Tensor


class Task(ABC, Generic[RecipeType]):
    """Data, a network and a loss, all decided by the settings. The defaults suit classes, scored by their logits."""

    name: ClassVar[str]
    Settings: ClassVar[type[Recipe]]
    evaluation_batch: ClassVar[int] = 256

    def __init__(self, settings: RecipeType) -> None:
        self.settings = settings

    @abstractmethod
    def examples(self, split: Split) -> Examples:
        """The same examples for the same settings. Only a model that has already been chosen meets the test split."""

    @abstractmethod
    def network(self) -> nn.Module:
        """A new network. The caller seeds torch."""

    def augment(self, batch: Examples) -> Examples:
        """Vary a training batch, on its device. Random numbers drawn from torch are seeded and resumable."""
        return batch

    def loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """The mean over a batch."""
        return nn.functional.cross_entropy(outputs, targets)

    def correct(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """True for each right answer."""
        return outputs.argmax(dim=1) == targets

    def learnt(self, network: nn.Module, train: Examples) -> bool:
        """Asked after each epoch; True ends the training."""
        return False

    def tables(self, network: nn.Module) -> dict[str, Rows]:
        """Further tables about a chosen model, by name, which a study stores beside it."""
        return {}

    def outputs(self, network: nn.Module, inputs: Tensor) -> Tensor:
        """The network's answers with dropout off, on the CPU."""
        network.eval()
        device = next(network.parameters()).device
        with torch.no_grad():
            return torch.cat([network(batch.to(device)).cpu() for batch in inputs.split(self.evaluation_batch)])

    def assess(self, network: nn.Module, examples: Examples) -> tuple[float, float]:
        """The loss and the accuracy."""
        outputs = self.outputs(network, examples.inputs)
        accuracy = self.correct(outputs, examples.targets).double().mean()
        return float(self.loss(outputs, examples.targets)), float(accuracy)
