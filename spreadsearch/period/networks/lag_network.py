"""A small network on lag features. It sees how segments correlate and never the chips, so it cannot memorise codes."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from spreadsearch.period.arrays import Samples
from spreadsearch.period.estimators.conditioning import View
from spreadsearch.period.estimators.segments import along, correlations, cut, departure

TIMINGS = 8
_ANGLES = np.pi * np.array([0, 0.25, -0.25])
FEATURES = 2 * (1 + len(_ANGLES)) + 1


def lag_features(samples: Samples, periods: Sequence[float]) -> NDArray[np.float32]:
    """Shape (periods, FEATURES, TIMINGS), from complex samples of unit power.

    For the segments as they are, and projected on three carrier phases: the sums of the correlations' products round
    loops of two and of three segments, in standard deviations of noise. Last comes how clear the carrier's phase is.
    """
    square = np.dot(samples, samples)
    features = np.full((len(periods), FEATURES, TIMINGS), abs(square) / np.sqrt(len(samples)), np.float32)
    for index, period in enumerate(periods):
        rows = cut(View(samples), period, TIMINGS).rows
        projected = along(rows, np.angle(square) / 2 + _ANGLES)
        features[index, :-1] = np.vstack([*_loops(rows[None]), *_loops(projected)])
    return np.arcsinh(features)


def _loops(rows: Samples) -> tuple[Samples, Samples]:
    length, matrices = rows.shape[-1], correlations(rows)
    count = np.trace(matrices, axis1=-2, axis2=-1).real
    pairs, ratio = departure(matrices, length), np.maximum(count, 1) / length
    cubes = np.vecdot(matrices, matrices @ matrices).real.sum(-1)
    # tr (C − I)³, less its mean in noise
    triples = cubes - count - 3 * pairs - count * (count - 1) / length * (3 + (count - 2) / length)
    return pairs / (2 * ratio), triples / (3 * ratio**1.5)


class LagNetwork(nn.Module):
    """One scorer shared by all the lengths, which convolves round the circle of timings."""

    def __init__(
        self, classes: int, width: int, depth: int, kernel: int, inner_dropout: float, outer_dropout: float
    ) -> None:
        super().__init__()
        reach = min(kernel, TIMINGS - 1) // 2
        neighbours = (torch.arange(TIMINGS)[:, None] + torch.arange(-reach, reach + 1)) % TIMINGS
        self.neighbours = nn.Buffer(neighbours, persistent=False)
        self.convolution = nn.Linear(FEATURES * (2 * reach + 1), width)
        self.of_length = nn.Parameter(torch.zeros(classes, 1, width))
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LeakyReLU(), nn.Dropout(inner_dropout), nn.Linear(width, width)) for _ in range(depth)
        )
        self.head = nn.Sequential(nn.LeakyReLU(), nn.Dropout(outer_dropout), nn.Linear(width, 1))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        hidden = self.convolution(features.mT[:, :, self.neighbours].flatten(-2)) + self.of_length
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return torch.logsumexp(self.head(hidden)[..., 0], dim=-1)
