"""Scores of many candidate families at once, on a CPU or a GPU."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spreadsearch.metrics import parseval
from spreadsearch.metrics.correlator import Correlator
from spreadsearch.metrics.popcount import autocorrelation_energies
from spreadsearch.metrics.problem import Problem
from spreadsearch.metrics.score import combine

LONGEST_FOR_POPCOUNT = 5000  # its cost grows as L², and beyond this an FFT is quicker


class BatchScorer:
    """Scores logic levels shaped (families, size, length). Searches steer by these; reports use `metrics.score`."""

    def __init__(self, problem: Problem, device: str = "cpu") -> None:
        self.problem = problem
        self.correlator = Correlator(problem, device)

    def __call__(self, bits: Tensor) -> NDArray[np.float64]:
        problem = self.problem
        if parseval.applies(problem) and bits.is_cpu and problem.length <= LONGEST_FOR_POPCOUNT:
            return parseval.scores_from_energies(problem, autocorrelation_energies(bits.numpy()))
        chunks = bits.split(max(1, self.correlator.block_rows // problem.size))
        chips = (1 - 2 * chunk.transpose(0, 1).float() for chunk in chunks)
        if parseval.applies(problem):
            return parseval.scores_from_energies(problem, torch.cat([*map(self._energies, chips)], 1).cpu().numpy())
        return combine(problem, *torch.cat([*map(self.correlator.totals, chips)], 1).cpu().numpy())

    def _energies(self, codes: Tensor) -> Tensor:
        correlator = self.correlator
        separate: Tensor | int = 0
        summed: Tensor | int = 0
        for block in codes.split(correlator.block_rows):
            spectra, conjugates = correlator.spectra(block, 0)
            sidelobes = correlator.fold(correlator.invert(spectra * conjugates, 0))[0, ..., 1:].round_().double()
            summed = summed + sidelobes.sum(0)
            separate = separate + sidelobes.square_().sum((0, -1))
        return torch.stack([torch.as_tensor(separate), torch.as_tensor(summed).square().sum(-1)])


def step_seconds(problem: Problem, families: int) -> float:
    """Roughly what scoring this many families takes on one core."""
    if parseval.applies(problem):
        return 1e-4 + 4e-9 * families * problem.size * problem.length
    return 2e-4 + families * pairwise_seconds(problem)


def pairwise_seconds(problem: Problem) -> float:
    """Roughly what one pass over every sidelobe of one family takes on one core."""
    transforms = 4 * len(problem.objective.shifts(problem.length)) - 3
    return 5e-9 * (problem.size + problem.cross_pairs) * problem.length * transforms
