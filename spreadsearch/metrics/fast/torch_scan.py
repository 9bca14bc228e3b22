"""The scan by the general path, on any device. Only the list comes back from a GPU."""

from functools import partial

import numpy as np
import torch

from spreadsearch.metrics.blocks import BlockMap
from spreadsearch.metrics.fast.correlator import Block, Correlator, Spectra
from spreadsearch.metrics.fast.lanes import Floats
from spreadsearch.metrics.fast.listing import LEAST_FLOOR, Listing, Scan, bounded
from spreadsearch.metrics.fast.scan import Scanner
from spreadsearch.metrics.norms.penalty import squared_magnitudes
from spreadsearch.metrics.problem import Problem
from spreadsearch.metrics.sidelobes import AUTO


class TorchScanner(Scanner):
    def __init__(self, problem: Problem, map: BlockMap, device: str, real_depth: float = 1.0) -> None:
        self.correlator = Correlator(problem, device, map)
        super().__init__(
            problem.sidelobes, problem.size, problem.objective.auto_weight, self.correlator.map, real_depth
        )

    def _scan_blocks(self, codes: Floats, floor: float, most: int) -> list[Scan]:
        blocks, shifts = self.correlator.blocks(), self.sidelobes.shifts
        chips, rows = torch.tensor(codes, device=self.correlator.device), sum(block.rows for block in blocks)
        # Real sidelobes have the heavier tail, so each shift is given room for several times its share.
        share, parts = min(1, 8 / len(shifts)) / max(rows, 1), list[Scan]()

        def scan(spectra: Spectra, index: int, block: Block) -> Scan:
            return bounded(partial(self._scan, spectra, index, block), floor, share * block.rows * most)

        for index, shift in enumerate(shifts):
            parts += self.map(partial(scan, self.correlator.spectra(chips, shift), index), blocks)
        return parts

    def _scan(self, spectra: Spectra, index: int, block: Block, level: float, room: int) -> tuple[Listing, int, float]:
        sidelobes, floor = self.sidelobes, self.floors(level)[block.part] * float(self.depths[index])
        shift = sidelobes.shifts[index]
        folds = sidelobes.folds(block.part, shift)
        layers = np.arange(len(folds)) + self.layers.offsets[index]
        if block.part == AUTO:
            layers = np.flatnonzero(self.layers.stop[: self.layers.folds] > 1) + self.layers.offsets[index]
            stop = sidelobes.length if shift else sidelobes.length // 2 + 1
            folds = [fold._replace(stop=max(fold.start, min(stop, fold.stop))) for fold in folds]
        values = self.correlator.fold(self.correlator.aperiodic(spectra, block, shift), folds)
        squares = squared_magnitudes(values)
        places = (squares > floor * abs(floor)).nonzero()
        count, top = len(places), float(squares.max()) ** 0.5 / max(floor, LEAST_FLOOR) if len(places) else 0.0
        places = places[:room]
        found, (row, column) = values[places.unbind(1)].cpu().numpy(), places.cpu().numpy().T

        pairs = np.concatenate([np.add.outer(np.arange(rows), [first, second]) for first, second, rows in block.strips])
        ends = np.cumsum([fold.count for fold in folds])
        fold = np.searchsorted(ends, column, "right")
        lags = column - ends[fold] + np.array([each.stop for each in folds])[fold]
        listing = Listing.empty(len(row))
        for target, source in zip(listing, (*pairs[row].T, lags, layers[fold], found), strict=True):
            np.copyto(target, source, "unsafe")  # type: ignore[arg-type]
        return listing, count, top
