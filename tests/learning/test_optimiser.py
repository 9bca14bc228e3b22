import pytest
import torch

from spreadsearch.learning.optimiser import Optimiser
from spreadsearch.learning.recipe import Recipe


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("momentum", [0, 0.8])
@pytest.mark.parametrize("kind", ["sgd", "adam"])
def test_steps_equal_those_of_torchs_classes(kind, momentum, device):
    first = torch.linspace(-1, 2, 12, device=device)
    ours, theirs = ([first.clone().requires_grad_() for _ in range(2)] for _ in range(2))  # the second gets no gradient
    optimiser = Optimiser(Recipe(optimiser=kind, momentum=momentum, weight_decay=0.1), ours)
    reference = (
        torch.optim.SGD(theirs, momentum=momentum, weight_decay=0.1)
        if kind == "sgd"
        else torch.optim.AdamW(theirs, betas=(float(momentum), 0.999), weight_decay=0.1, fused=True)
    )
    for rate in (0.1, 0.3, 0.02):
        for weights in (ours[0], theirs[0]):
            weights.grad = weights.detach().sin()
        reference.param_groups[0]["lr"] = rate
        optimiser.step(rate)
        reference.step()
    assert not torch.equal(ours[0], first)
    assert all(map(torch.equal, ours, theirs))
