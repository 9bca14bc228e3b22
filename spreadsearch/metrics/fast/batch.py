"""Scores of many candidate families at once, on a CPU or a GPU."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spreadsearch.codes.family import Family
from spreadsearch.metrics.blocks import BlockMap, Threads
from spreadsearch.metrics.fast import costs, parseval
from spreadsearch.metrics.fast.correlator import Correlator
from spreadsearch.metrics.fast.popcount import autocorrelation_energies
from spreadsearch.metrics.fast.scan import Scanner, lanes_serve, scanner_for, warm_up_lanes
from spreadsearch.metrics.norms.peak import Peak
from spreadsearch.metrics.norms.penalty import squared_magnitudes
from spreadsearch.metrics.problem import Problem

LONGEST_FOR_POPCOUNT = 5000  # its cost grows as L², and beyond this an FFT is quicker
WORTH_SCANNING = 2e-3  # seconds for one family on the general path
SCANNED_FOR_PEAK = 300  # sidelobes


class BatchScorer:
    """Scores logic levels shaped (families, size, length). Searches steer by these, and never report them."""

    def __init__(self, problem: Problem, device: str = "cpu", map: BlockMap = Threads()) -> None:  # noqa: B008
        self.problem = problem
        self.correlator = Correlator(problem, device, map)
        self._pairless = parseval.serves(problem)
        self._device, self._map, self._scans = device, map, scan_serves(problem, device)
        self._floor = problem.level_passed_by(SCANNED_FOR_PEAK) if self._scans else 0.0

    @cached_property
    def scanner(self) -> Scanner:
        return scanner_for(self.problem, self._device, self._map)

    def __call__(self, bits: Tensor, must_end: Callable[[], bool] = lambda: False) -> NDArray[np.float64]:
        """The scores of all the families or, once `must_end` says so, of the first few."""
        problem = self.problem
        if self._pairless and bits.is_cpu and problem.length <= LONGEST_FOR_POPCOUNT:
            return parseval.scores_from_energies(problem, autocorrelation_energies(bits.numpy()))
        parts = []
        for chunk in bits.split(1 if self._scans else max(1, self.correlator.block_rows // problem.size)):
            codes = chunk.transpose(0, 1)
            parts.append(self.energies(codes) if self._pairless else self._totals(_chips(codes)))
            if must_end():
                break
        figures = torch.cat(parts, 1).cpu().numpy()
        return parseval.scores_from_energies(problem, figures) if self._pairless else problem.norm.score(*figures)

    def family_totals(self, family: Family, floor: float | None = None) -> NDArray[np.float64]:
        """The norm's merged terms of auto- and cross-correlation. `floor` is a guess at a level below the peak."""
        codes = torch.tensor(family[:, None], dtype=torch.float32, device=self.correlator.device)
        return self._totals(codes, floor)[:, 0].cpu().numpy()

    def _totals(self, codes: Tensor, floor: float | None = None) -> Tensor:
        if not self._scans:
            return self.correlator.totals(codes)
        chips = self.correlator.with_kept(codes[:, 0]).numpy()
        peaks = self.scanner.highest(chips, floor or self._floor, chips.size).listing.peaks()[:, None]
        return torch.from_numpy(rounded_at_rest(self.problem, peaks))

    def energies(self, codes: Tensor) -> Tensor:
        """A and E of `metrics.fast.parseval`, from |X|² − L, which is the spectrum of a code's even sidelobes."""
        length = self.problem.length
        separate = summed = torch.zeros((), dtype=torch.float64, device=codes.device)
        for block in codes.split(self.correlator.block_rows):
            spectra = torch.fft.rfft(_chips(block))
            ripples = squared_magnitudes(spectra).sub_(length)
            summed = summed + ripples.sum(0).double()
            separate = separate + ripples.square_().sum(0).double()
        squares = torch.stack([separate, summed.square()])
        # The other half of the spectrum mirrors all but the first line, and the last of an even length.
        return (squares.sum(-1) + squares[..., 1 : (length + 1) // 2].sum(-1)) / length


def scan_serves(problem: Problem, device: str) -> bool:
    worth = costs.pairwise_seconds(problem) > WORTH_SCANNING
    return type(problem.norm) is Peak and lanes_serve(problem, device) and worth


def warm_up(problem: Problem) -> None:
    if scan_serves(problem, "cpu"):
        warm_up_lanes(problem)


def rounded_at_rest(problem: Problem, values: NDArray[Any]) -> NDArray[Any]:
    """Sidelobes of binary codes, without the FFT's error where they must be whole numbers."""
    whole = len(problem.sidelobes.shifts) == 1 and problem.sidelobes.whole and not problem.neighbours
    return values.round() if whole else values


def _chips(bits: Tensor) -> Tensor:
    return bits.view(torch.uint8).float().mul_(-2).add_(1)
