"""SGD and AdamW, through torch's functions. Its optimiser classes load its compiler, which takes each worker 2 s."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd

from spreadsearch.learning.recipe import Recipe


class Optimiser:
    def __init__(self, recipe: Recipe, weights: Iterable[Tensor]) -> None:
        self.recipe, self.weights, self.rate = recipe, list(weights), recipe.rate
        self.states = [self._first_state(each) for each in self.weights]  # named as in torch's own classes

    def _first_state(self, weights: Tensor) -> dict[str, Tensor]:
        if self.recipe.optimiser == "sgd":
            return {"momentum_buffer": torch.zeros_like(weights)}
        moments = {name: torch.zeros_like(weights) for name in ("exp_avg", "exp_avg_sq")}
        return moments | {"step": weights.new_zeros(())}

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Move the weights that have a gradient."""
        recipe, self.rate = self.recipe, rate
        moved = [(each, state) for each, state in zip(self.weights, self.states, strict=True) if each.grad is not None]
        weights, gradients = [each for each, _ in moved], [each.grad for each, _ in moved if each.grad is not None]
        states = [[state[name] for _, state in moved] for name in self.states[0]]
        if recipe.optimiser == "sgd":
            sgd(
                weights, gradients, [*states[0]], lr=rate, momentum=recipe.momentum, weight_decay=recipe.weight_decay,
                dampening=0, nesterov=False, maximize=False,
            )  # fmt: skip
        else:
            adamw(
                weights, gradients, states[0], states[1], [], states[2], lr=rate, beta1=recipe.momentum, beta2=0.999,
                weight_decay=recipe.weight_decay, eps=1e-8, fused=True, amsgrad=False, maximize=False,
            )  # fmt: skip
