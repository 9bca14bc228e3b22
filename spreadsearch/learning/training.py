"""The one training loop. It knows nothing of Ray, files or printing."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from spreadsearch.errors import InputError
from spreadsearch.learning.models import model_bytes, pack, unpack
from spreadsearch.learning.optimiser import Optimiser
from spreadsearch.learning.recipe import Recipe, merit
from spreadsearch.learning.task import Examples, Task


@dataclass
class Progress:
    """All of a training's state that is not a tensor."""

    steps: int = 0
    seconds: float = 0.0
    done: bool = False
    seen: int = 0  # examples, with the sums of their losses and right answers, since the last point of the curve
    loss_sum: float = 0.0
    correct_sum: float = 0.0
    curve: list[dict[str, float]] = field(default_factory=list)
    kept: dict[str, float] | None = None  # the point of the curve at which the weights were kept


class Training:
    """Trains a task's network in slices. A restored snapshot goes on exactly as the original would have.

    Each epoch, and the end of the time budget, adds a point to `progress.curve`, with the keys epoch, steps, seconds,
    rate, train_loss, train_accuracy, validation_loss and validation_accuracy.
    """

    def __init__(self, task: Task[Any], device: str = "cpu") -> None:
        self.task = task
        self.recipe: Recipe = task.settings
        self.device = torch.device(device)
        self.progress = Progress()
        self._train, self._validation = task.examples("train"), task.examples("validation")
        self._steps_an_epoch: int = math.ceil(len(self._train.targets) / self.recipe.batch)
        self._random = {"cpu": torch.Generator().manual_seed(self.recipe.seed).get_state()}
        if self.device.type == "cuda":
            self._random["cuda"] = torch.Generator(self.device).manual_seed(self.recipe.seed).get_state()
        with self._own_random_numbers():
            self.network = task.network().to(self.device)
        self._matrices = [weights for weights in self.network.parameters() if weights.ndim > 1]
        self._optimiser = Optimiser(self.recipe, self.network.parameters())
        self._replayed: Any = None
        self._keep_weights()

    @property
    def done(self) -> bool:
        return self.progress.done

    @property
    def epoch(self) -> float:
        return self.progress.steps / self._steps_an_epoch

    def advance(self, seconds: float = math.inf) -> dict[str, float] | None:
        """Train to the end of the epoch or of the budget, and give that point; or None, if `seconds` pass first."""
        if self.done:
            return None
        progress, recipe = self.progress, self.recipe
        epoch, position = divmod(progress.steps, self._steps_an_epoch)
        order = torch.from_numpy(np.random.default_rng([recipe.seed, epoch]).permutation(len(self._train.targets)))
        spent, started = progress.seconds, time.monotonic()
        self.network.train()
        with self._own_random_numbers():
            for indices in order.split(recipe.batch)[position:]:
                self._step(indices)
                progress.seconds = spent + time.monotonic() - started
                progress.done = recipe.share_spent(self.epoch, progress.seconds) >= 1
                if progress.done or progress.steps % self._steps_an_epoch == 0:
                    return self._add_point()
                if progress.seconds - spent >= seconds:
                    break
        return None

    def finish(self) -> None:
        while not self.done:
            self.advance()

    def model(self) -> bytes:
        """The model file of the weights that did best on the validation examples, or of the last if `keep` says so."""
        return model_bytes(self.task, self._kept_weights)

    def snapshot(self) -> bytes:
        groups = {"network": self.network.state_dict(), "kept": self._kept_weights, "random": self._random}
        groups |= {f"optimiser{index}": state for index, state in enumerate(self._optimiser.states)}
        tensors = {f"{group}/{name}": tensor for group, members in groups.items() for name, tensor in members.items()}
        return pack(tensors, {"progress": asdict(self.progress)})

    def restore(self, snapshot: bytes) -> None:
        tensors, header = unpack(snapshot, "the checkpoint")
        groups: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            group, name = key.split("/", 1)
            groups.setdefault(group, {})[name] = tensor
        self.network.load_state_dict(groups.pop("network"))
        self._kept_weights = groups.pop("kept")
        self._random |= groups.pop("random")
        for group, members in groups.items():
            for name, tensor in members.items():
                self._optimiser.states[int(group.removeprefix("optimiser"))][name].copy_(tensor)
        self.progress = Progress(**header["progress"])

    def _step(self, indices: Tensor) -> None:
        progress, task = self.progress, self.task
        inputs, targets = task.augment(Examples(*(part[indices].to(self.device) for part in self._train)))
        outputs = self._forward(inputs)
        loss = task.loss(outputs, targets)
        self.network.zero_grad()
        loss.backward()
        if self.recipe.l1:
            for weights in self._matrices:  # the penalty's gradient, without the cost of tracing it
                if weights.grad is not None:
                    weights.grad.add_(weights.detach().sign(), alpha=self.recipe.l1)
        self._optimiser.step(self.recipe.rate_at(self.epoch, progress.seconds))
        progress.steps += 1
        progress.seen += len(indices)
        progress.loss_sum += loss.item() * len(indices)
        progress.correct_sum += task.correct(outputs.detach(), targets).float().mean().item() * len(indices)
        if not math.isfinite(progress.loss_sum):
            raise InputError(f"the training diverged at step {progress.steps}: lower the rate")

    def _forward(self, inputs: Tensor) -> Any:
        """A small network's CUDA kernels take longer to launch than to run, so a graph replays them."""
        if not inputs.is_cuda or len(inputs) != self.recipe.batch:
            return self.network(inputs)
        if self._replayed is None:
            # Recording runs the network a few times, which must move neither its statistics nor the generator.
            state = deepcopy(self.network.state_dict())
            with torch.cuda.device(self.device), torch.random.fork_rng(devices=[self.device]):
                self._replayed = torch.cuda.make_graphed_callables(torch.nn.Sequential(self.network), (inputs.clone(),))
            self.network.load_state_dict(state)
        return self._replayed(inputs)

    def _add_point(self) -> dict[str, float]:
        progress = self.progress
        loss, accuracy = self.task.assess(self.network, self._validation)
        point = {
            "epoch": self.epoch,
            "steps": progress.steps,
            "seconds": progress.seconds,
            "rate": self._optimiser.rate,
            "train_loss": progress.loss_sum / progress.seen,
            "train_accuracy": progress.correct_sum / progress.seen,
            "validation_loss": loss,
            "validation_accuracy": accuracy,
        }
        progress.curve.append(point)
        progress.seen, progress.loss_sum, progress.correct_sum = 0, 0.0, 0.0
        progress.done = progress.done or self.task.learnt(self.network, self._train)
        if self.recipe.keep == "last" or progress.kept is None or merit(point) > merit(progress.kept):
            progress.kept = point
            self._keep_weights()
        return point

    def _keep_weights(self) -> None:
        self._kept_weights = {name: tensor.to("cpu", copy=True) for name, tensor in self.network.state_dict().items()}

    @contextmanager
    def _own_random_numbers(self) -> Iterator[None]:
        """Dropout draws from torch's global generators: swap ours in, and leave the caller's as they were."""
        cuda = self.device.type == "cuda"
        with torch.random.fork_rng(devices=[self.device] if cuda else []):
            torch.set_rng_state(self._random["cpu"])
            if cuda:
                torch.cuda.set_rng_state(self._random["cuda"], self.device)
            yield
            self._random["cpu"] = torch.get_rng_state()
            if cuda:
                self._random["cuda"] = torch.cuda.get_rng_state(self.device)
