"""The general path for neighbours: their sidelobes under any norm and penalty, as batched FFTs in torch."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import product

import numpy as np
import torch
from scipy.fft import next_fast_len
from torch import Tensor
from torch.nn.functional import pad

from spreadsearch.metrics.blocks import BlockMap
from spreadsearch.metrics.correlations.neighbour import Neighbour
from spreadsearch.metrics.norms.hinge import Hinge
from spreadsearch.metrics.norms.penalty import Penalty
from spreadsearch.metrics.problem import Problem
from spreadsearch.metrics.sidelobes import CROSS

Block = tuple[int, slice, slice]  # the shift's index, some of our codes, and some of theirs


class NeighbourCorrelator:
    def __init__(
        self, problem: Problem, neighbour: Neighbour, device: torch.device, map: BlockMap, block_values: int
    ) -> None:
        self.problem, self.neighbour, self.device, self.map = problem, neighbour, device, map
        self.fft_size = int(next_fast_len(neighbour.span, real=True))
        self.block_rows = max(1, block_values // self.fft_size)
        self.subcarrier = neighbour.ours.waveform(np.ones(problem.length))

    @cached_property
    def conjugates(self) -> Tensor:
        waveforms = torch.tensor(self.neighbour.advanced_waveforms(self.fft_size), device=self.device)
        spectra: Tensor = torch.fft.fft(waveforms.float())
        return spectra.conj_physical()

    def totals(self, codes: Tensor) -> Tensor:
        """The norm's merged terms for each family of binary `codes`, shaped (size, ..., L)."""
        rows, norm = codes.flatten(0, -2), self.problem.norm
        totals, blocks = rows.new_zeros(len(rows), dtype=torch.float64), self._blocks(len(rows))
        for (_, ours, _), figures in zip(blocks, self.map(partial(self._totals, rows), blocks), strict=True):
            totals[ours] = norm.merged(torch.stack([totals[ours], *figures]), 0)
        return norm.merged(totals.view(codes.shape[:-1]), 0)

    def add_gradient(self, codes: Tensor, penalty: Penalty, total: Tensor, tally: Tensor) -> None:
        blocks = self._blocks(len(codes))
        for block, shares in zip(blocks, self.map(partial(self._gradient, codes, penalty), blocks), strict=True):
            total[block[1]] += shares[0]
            tally += shares[1]

    def _blocks(self, size: int) -> list[Block]:
        theirs = min(len(self.conjugates), self.block_rows)
        ours = max(1, self.block_rows // theirs)
        starts = product(
            range(len(self.neighbour.shifts)), range(0, size, ours), range(0, len(self.conjugates), theirs)
        )
        return [(index, slice(own, own + ours), slice(other, other + theirs)) for index, own, other in starts]

    def _sidelobes(self, codes: Tensor, index: int, theirs: slice) -> Iterator[tuple[Tensor, float]]:
        """For each direction: the scaled sidelobes, a row for each of our codes, and their weight in a sum."""
        neighbour = self.neighbour
        carrier = torch.tensor(self.subcarrier * neighbour.carrier(index), dtype=torch.complex64, device=self.device)
        spectra = torch.fft.fft(codes.repeat_interleave(neighbour.ours.samples_a_chip, 1) * carrier, self.fft_size)
        aperiodic = torch.fft.ifft(spectra[:, None] * self.conjugates[theirs])[..., : neighbour.span]
        for direction in neighbour.directions_at(index):
            weights = carrier.new_tensor(neighbour.term_weights(direction, index) * direction.scale)
            terms = pad(aperiodic, (0, -neighbour.span % direction.stride)).unflatten(-1, (-1, direction.stride))
            sums = (terms := terms * weights[:, None]).cumsum(-2)
            values = (sums[..., -1:, :] - 2 * (sums - terms)).flatten(-2)[..., : neighbour.span]
            yield values.flatten(1), neighbour.weight(direction, index)

    def _totals(self, codes: Tensor, block: Block) -> list[Tensor]:
        norm, (index, ours, theirs) = self.problem.norm, block
        return [
            norm.merged_terms(values.abs()) * (1 if norm.takes_greatest else weight)
            for values, weight in self._sidelobes(codes[ours], index, theirs)
        ]

    def _gradient(self, codes: Tensor, penalty: Penalty, block: Block) -> tuple[Tensor, Tensor]:
        index, ours, theirs = block
        chips, tally, outputs, slopes = codes[ours].detach().requires_grad_(), codes.new_zeros(2), [], []
        with torch.enable_grad():
            for values, weight in self._sidelobes(chips, index, theirs):
                # A hinge counts every sidelobe once. In a sum, those within the family set the unit.
                share = 1 if isinstance(penalty, Hinge) else weight / self.problem.sidelobes.weight(CROSS, 0)
                own = codes.new_zeros(2)
                slopes.append(penalty.slope(values.detach().clone(), CROSS, own) * share)
                outputs.append(values)
                tally += share * own
        return torch.autograd.grad(outputs, chips, slopes)[0], tally
