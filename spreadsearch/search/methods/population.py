"""What the methods that score a batch of whole families at each step have in common."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.family import Family
from spreadsearch.metrics.fast import parseval
from spreadsearch.metrics.fast.popcount import autocorrelation_energies
from spreadsearch.metrics.problem import Problem
from spreadsearch.search import repair
from spreadsearch.search.searcher import Searcher, Stage

if TYPE_CHECKING:  # checking a job's methods should not load torch
    import torch
    from torch import Tensor


class PopulationSearcher(Searcher):
    """Candidates are logic levels shaped (families, size, length), on the device."""

    @classmethod
    def warm_up(cls, problem: Problem) -> None:
        super().warm_up(problem)
        if parseval.serves(problem):
            autocorrelation_energies(np.zeros((1, 1, 8), np.bool_))

    def constrained(self, bits: Tensor) -> Tensor:
        """The candidates, made to meet the constraints by flips at random."""
        return constrained(self.problem, bits, self.random) if self.problem.constraints else bits

    def judge_batch(self, bits: Tensor, stage: Stage) -> NDArray[np.float64]:
        """Score the candidates, and keep the best ever seen. If the search must end, the last go unscored."""
        scores = self.scorer(bits, stage.must_end)
        self.offer_batch(bits, scores)
        return scores

    def offer_batch(self, bits: Tensor, scores: NDArray[np.float64]) -> None:
        # The first is nearly always taken, but a family that repeats a code is not.
        for winner in np.argsort(scores, kind="stable").tolist():
            if not scores[winner] < self.best_score:
                return
            self.offer(_chips(bits[winner]), scores[winner])

    def device_generator(self) -> torch.Generator:
        """A generator on the device, seeded from `random` so that it holds no state between steps."""
        import torch

        return torch.Generator(self.device).manual_seed(int(self.random.integers(1 << 63)))

    def random_bits(self, *shape: int) -> Tensor:
        import torch

        if self.device != "cpu":
            return torch.randint(2, shape, generator=self.device_generator(), dtype=torch.bool, device=self.device)
        count = int(np.prod(shape))
        octets = self.random.bit_generator.random_raw(-(-count // 64)).view(np.uint8)
        return torch.from_numpy(np.unpackbits(octets, count=count).view(np.bool_)).view(shape)


def constrained(problem: Problem, bits: Tensor, costs: Tensor | np.random.Generator) -> Tensor:
    """`repair.repaired`, for logic levels on any device."""
    import torch

    prices = costs if isinstance(costs, np.random.Generator) else costs.cpu().numpy()
    return torch.from_numpy(repair.repaired(problem, _chips(bits), prices) < 0).to(bits.device)


def _chips(bits: Tensor) -> Family:
    return np.asarray(1 - 2 * bits.cpu().numpy().view(np.int8))
