"""The general path: any sidelobes and any norm, as batched FFTs in torch, in blocks of bounded memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from spreadsearch.metrics.blocks import BlockMap, Threads
from spreadsearch.metrics.correlations.base import Fold
from spreadsearch.metrics.exact.aperiodic import padded_size
from spreadsearch.metrics.fast.neighbour_correlator import NeighbourCorrelator
from spreadsearch.metrics.norms.penalty import squared_magnitudes
from spreadsearch.metrics.problem import Problem
from spreadsearch.metrics.sidelobes import AUTO, CROSS

# Correlation values in a block: it should stay in a CPU's cache, or be enough to keep a GPU busy.
BLOCK_VALUES = {"cpu": 1 << 19, "cuda": 1 << 25}

Strip = tuple[int, int, int]  # the pairs (first + i, second + i) for i below a count
Spectra = tuple[Tensor, Tensor]  # of the codes shifted in frequency, and the conjugates of those of the plain codes


@dataclass(frozen=True)
class Block:
    """Pairs that are transformed together: all autocorrelations, or all cross-correlations."""

    part: int
    strips: list[Strip]

    @property
    def rows(self) -> int:
        return sum(count for _, _, count in self.strips)

    def slices(self) -> Iterator[tuple[slice, slice, slice]]:
        """For each strip: its rows in the block, its first codes and its second codes."""
        row = 0
        for first, second, count in self.strips:
            yield slice(row, row + count), slice(first, first + count), slice(second, second + count)
            row += count


class Correlator:
    """Codes lie along the first axis, new ones before kept ones, and chips along the last. Any between are a batch."""

    def __init__(self, problem: Problem, device: str, map: BlockMap = Threads()) -> None:  # noqa: B008
        self.problem, self.length, self.sidelobes = problem, problem.length, problem.sidelobes
        self.device = torch.device(device)
        self.map = map if self.device.type == "cpu" and torch.get_num_threads() == 1 else map.serial()
        self.fft_size = padded_size(problem.length)
        self.kept = torch.tensor(problem.kept, dtype=torch.float32, device=device)
        self.block_rows = max(8, BLOCK_VALUES[self.device.type] // self.fft_size)
        self.neighbours = [
            NeighbourCorrelator(problem, each, self.device, self.map, BLOCK_VALUES[self.device.type] // 2)
            for each in problem.neighbours
        ]
        # glibc maps each large allocation afresh, at the cost of a page fault every 4 kB, until it has seen a larger
        # one freed. This one is never touched, and saves a third of the time of every later block.
        torch.empty(30 << 20, dtype=torch.uint8)

    def with_kept(self, codes: Tensor) -> Tensor:
        kept = self.kept.view(len(self.kept), *[1] * (codes.ndim - 2), self.length)
        return torch.cat([codes, kept.expand(-1, *codes.shape[1:])]) if len(kept) else codes

    def blocks(self, rows: int | None = None) -> list[Block]:
        """Every pair with a new code in it. Strips slide along a tile of codes, so their operands stay cached."""
        size, total, rows = self.problem.size, self.problem.size + len(self.kept), rows or self.block_rows
        autos, crosses, filled = [], [], rows
        for first in range(0, size, rows):
            tile = min(rows, size - first)
            autos.append(Block(AUTO, [(first, first, tile)]))
            for second in range(first + 1, total):
                count = min(tile, total - second)
                if filled + count > rows:
                    crosses.append(Block(CROSS, []))
                    filled = 0
                crosses[-1].strips.append((first, second, count))
                filled += count
        return autos * bool(self.sidelobes.folds(AUTO)) + crosses

    def carrier(self, shift: float) -> Tensor:
        turns = shift * torch.arange(self.length, dtype=torch.float64, device=self.device)
        return torch.exp(2j * torch.pi * turns).to(torch.complex64)

    def spectra(self, codes: Tensor, shift: float) -> Spectra:
        if not shift:
            plain = torch.fft.rfft(codes, self.fft_size)
            return plain, plain.conj_physical()
        shifted = torch.fft.fft(codes * self.carrier(shift), self.fft_size)
        return shifted, torch.fft.fft(codes, self.fft_size).conj_physical()

    def invert(self, products: Tensor, shift: float) -> Tensor:
        inverse: Tensor = (torch.fft.ifft if shift else torch.fft.irfft)(products, self.fft_size)
        return inverse

    def aperiodic(self, spectra: Spectra, block: Block, shift: float) -> Tensor:
        """(pairs, ..., FFT size), with negative lags at the end."""
        products = spectra[0].new_empty(block.rows, *spectra[0].shape[1:])
        for rows, first, second in block.slices():
            torch.mul(spectra[0][first], spectra[1][second], out=products[rows])
        return self.invert(products, shift)

    def fold(self, aperiodic: Tensor, folds: Sequence[Fold]) -> Tensor:
        """(pairs, ..., sidelobes), with the folds end to end."""
        counts = [fold.count for fold in folds]
        sidelobes = aperiodic.new_empty(*aperiodic.shape[:-1], sum(counts))
        for fold, values in zip(folds, sidelobes.split(counts, -1), strict=True):
            head, tail = self._terms(aperiodic, fold)
            if fold.head == 1:
                torch.add(head, tail, alpha=fold.tail, out=values)
            else:
                torch.mul(tail, fold.tail, out=values).add_(head, alpha=fold.head)
        return sidelobes

    def unfold(self, slopes: Tensor, folds: Sequence[Fold], out: Tensor) -> Tensor:
        """The adjoint of `fold`, written over an aperiodic correlation."""
        first = folds[0]
        out[..., : first.start] = 0
        out[..., first.stop : self.fft_size - self.length + first.start] = 0
        out[..., self.fft_size - self.length + first.stop :] = 0
        for index, (fold, values) in enumerate(zip(folds, slopes.split([f.count for f in folds], -1), strict=True)):
            for term, weight in zip(self._terms(out, fold), (fold.head, fold.tail.conjugate()), strict=True):
                if index:
                    term.add_(values, alpha=weight)
                else:
                    torch.mul(values, weight, out=term)
        return out

    def magnitudes(self, spectra: Spectra, block: Block, shift: float) -> Tensor:
        """Of the sidelobes of binary codes."""
        aperiodic = self.aperiodic(spectra, block, shift)
        values = self.fold(aperiodic if shift else aperiodic.round_(), self.sidelobes.folds(block.part, shift))
        return squared_magnitudes(values).sqrt_() if shift else values.abs_()

    def pair_totals(self, spectra: Spectra, block: Block, shift: float) -> Tensor:
        """For each pair of binary codes, its share of the norm's merged terms, as float64."""
        norm = self.problem.norm
        totals = norm.merged_terms(self.magnitudes(spectra, block, shift))
        return totals if norm.takes_greatest else totals * self.sidelobes.weight(block.part, shift)

    def totals(self, codes: Tensor) -> Tensor:
        """(part, ...): the norm's merged terms for binary codes."""
        codes, norm = self.with_kept(codes), self.problem.norm
        totals = codes.new_zeros(2, *codes.shape[1:-1], dtype=torch.float64)
        blocks = self.blocks(max(1, self.block_rows // totals[0].numel()))
        for shift in self.sidelobes.shifts:
            work = partial(self.pair_totals, self.spectra(codes, shift), shift=shift)
            for block, figures in zip(blocks, self.map(work, blocks), strict=True):
                totals[block.part] = norm.merged(torch.cat([totals[block.part, None], figures]), 0)
        for neighbour in self.neighbours:
            totals[CROSS] = norm.merged(torch.stack([totals[CROSS], neighbour.totals(codes[: self.problem.size])]), 0)
        return totals

    def _terms(self, aperiodic: Tensor, fold: Fold) -> tuple[Tensor, Tensor]:
        behind = self.fft_size - self.length
        return aperiodic[..., fold.start : fold.stop], aperiodic[..., behind + fold.start : behind + fold.stop]
