"""The scan of given pairs of codes in torch, with many Doppler shifts at once. So a GPU can take a CPU's blocks."""

from itertools import product

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spreadsearch.metrics.exact.aperiodic import padded_size
from spreadsearch.metrics.fast.lanes import Floats
from spreadsearch.metrics.fast.listing import LEAST_FLOOR, Listing
from spreadsearch.metrics.fast.scan import Scanner

MOST_VALUES = 1 << 23  # correlation values at a time. Their folds take about 1 GB.


class PairScan:
    def __init__(self, scanner: Scanner, codes: Floats, device: str) -> None:
        self.scanner, self.device, self.length = scanner, device, scanner.sidelobes.length
        self.codes, self.fft_size = torch.tensor(codes, device=device), padded_size(self.length)
        self.conjugates = torch.fft.fft(self.codes, self.fft_size).conj_physical()
        self.lags = torch.arange(self.length, device=device)
        turns = torch.tensor(scanner.sidelobes.shifts, dtype=torch.float64, device=device)[:, None] * self.lags
        self.carriers = torch.exp(2j * torch.pi * turns).to(torch.complex64)

    def __call__(self, pairs: NDArray[np.int64], floor: float, room: int) -> tuple[Listing, int, float]:
        """A `BlockScan` of `pairs`, shaped (pairs, 2)."""
        shifts = min(len(self.carriers), max(1, MOST_VALUES // self.fft_size))
        rows = max(1, MOST_VALUES // (shifts * self.fft_size))
        parts, count, top = [], 0, 0.0
        for row, shift in product(range(0, len(pairs), rows), range(0, len(self.carriers), shifts)):
            some, layers = (
                pairs[row : row + rows],
                np.flatnonzero(self.scanner.layers.shift // shifts == shift // shifts),
            )
            values = self._sidelobes(some, slice(shift, shift + shifts), layers)
            ratios = self._ratios(values, some[:, 0] == some[:, 1], layers, self.scanner.floors(floor))
            places = (ratios > 1).nonzero()
            kept, count, top = places[: max(0, room - count)], count + len(places), max(top, float(ratios.max()))
            (layer, pair, lag), part = kept.cpu().numpy().T, Listing.empty(len(kept))
            part.first[:], part.second[:], part.lag[:], part.layer[:] = *some[pair].T, lag, layers[layer]
            part.values[:] = values[kept.unbind(1)].cpu().numpy()
            parts.append(part)
        return Listing.joined(parts), count, top

    def _sidelobes(self, pairs: NDArray[np.int64], shifts: slice, layers: NDArray[np.int64]) -> Tensor:
        """(layer, pair, lag)"""
        table, (first, second) = self.scanner.layers, self._sent(pairs.T)
        replicas = torch.fft.fft(self.codes[first] * self.carriers[shifts, None], self.fft_size)
        aperiodic = torch.fft.ifft(replicas.mul_(self.conjugates[second]))
        shift, (head, tail) = self._sent(table.shift[layers] - shifts.start), self._sent(table.weights[layers].T)
        values: Tensor = aperiodic[shift, :, : self.length].mul_(head[:, None, None])
        return values.addcmul_(aperiodic[shift, :, -self.length :], tail[:, None, None])

    def _ratios(
        self, values: Tensor, auto: NDArray[np.bool_], layers: NDArray[np.int64], floors: tuple[float, float]
    ) -> Tensor:
        """Of each magnitude to its floor, and 0 where a sidelobe is not counted."""
        table = self.scanner.layers
        shift, start, stop = (column[layers, None] for column in (table.shift, table.start, table.stop))
        # An autocorrelation has no lag 0 and no other order, and at rest only half its lags are listed.
        last = np.where(shift, self.length, self.length // 2 + 1) * (
            layers[:, None] - table.offsets[shift] < table.folds
        )
        start, stop = np.maximum(start, auto), np.where(auto, np.minimum(stop, last), stop)
        floor = np.maximum(np.where(auto, *floors), LEAST_FLOOR).astype(np.float32) * self.scanner.depths[shift]
        counted = (self._sent(start)[..., None] <= self.lags) & (self.lags < self._sent(stop)[..., None])
        return values.abs().div_(self._sent(floor)[..., None]).mul_(counted)

    def _sent(self, array: NDArray[np.generic]) -> Tensor:
        return torch.tensor(array, device=self.device)
