"""The next-bit network (J. R. Johnson, "Neural Network Algorithm Decoding and Sequence Predictor") and its variants."""

import torch
from torch import Tensor, nn

from spreadsearch.predict.settings import NextBitSettings


class Differences(nn.Module):
    """Appends the article's "first and second derivatives". The difference of two bits is their xor: a ±1 product."""

    def __init__(self, orders: int) -> None:
        super().__init__()
        self.orders = orders

    def forward(self, chips: Tensor) -> Tensor:
        parts = [chips.float()]
        for _ in range(self.orders):
            parts.append(parts[-1][:, 1:] * parts[-1][:, :-1])
        return torch.cat(parts, dim=1)


_ACTIVATIONS = {"sigmoid": nn.Sigmoid, "tanh": nn.Tanh, "relu": nn.ReLU}


def build_network(settings: NextBitSettings) -> nn.Module:
    """(facts, inputs) of ±1 to (facts,): the logit of the next bit being 1."""
    size = sum(settings.inputs - order for order in range(settings.differences + 1))
    layers: list[nn.Module] = [Differences(settings.differences)]
    for _ in range(settings.depth):
        layers += [nn.Linear(size, settings.width), _ACTIVATIONS[settings.activation]()]
        size = settings.width
    network = nn.Sequential(*layers, nn.Linear(size, 1), nn.Flatten(0))
    for weights in network.parameters():
        weights.detach().mul_(settings.initial_scale)
    return network
