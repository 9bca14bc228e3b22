"""The scan on a CPU, with a pair of codes or a Doppler shift in each vector lane.

A sidelobe is a band-limited function of the Doppler shift, so rows half a cycle a period apart determine it. Only those
are computed, and the objective's own shifts are interpolated where a row comes near the floor.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from spreadsearch.metrics.blocks import BlockMap, Portable
from spreadsearch.metrics.fast.lane_fft import Plan, plan
from spreadsearch.metrics.fast.lanes import LANES, Floats, aligned
from spreadsearch.metrics.fast.listing import LEAST_FLOOR, Listing, Scan, bounded
from spreadsearch.metrics.fast.scan import Scanner
from spreadsearch.metrics.fast.scan_kernels import GROUP, TAPS, Grid, scan_at_rest, scan_shifted, scratch_for
from spreadsearch.metrics.sidelobes import Sidelobes

# How high the nearer row is, as a share of a peak between two rows: nearly always, and at least (Bernstein's bound).
USUAL_REACH, SURE_REACH = 0.88, 0.7
BLOCK_POINTS = (1 << 17, 1 << 23)  # points of the FFT in a block: enough to repay a thread, and a tenth of a second
POINT_SECONDS = 1.2e-8


class LaneScanner(Scanner):
    """With `between`, only the pairs of a new and a kept code count."""

    def __init__(
        self,
        sidelobes: Sidelobes,
        size: int,
        auto_weight: float,
        map: BlockMap,
        real_depth: float = 1.0,
        reach: float = USUAL_REACH,
        between: bool = False,
    ) -> None:
        super().__init__(sidelobes, size, auto_weight, map, real_depth)
        self.between, self.shifted = between, len(sidelobes.shifts) > 1
        self._limit = (reach if self.shifted else 0.999) / float(np.abs(self.layers.weights).max())

    @property
    def plan(self) -> Plan:
        return plan(2 * self.sidelobes.length)

    def __getstate__(self) -> dict[str, Any]:
        """A worker is sent the scanner without the map that sent it."""
        return vars(self) | {"map": None, "neighbours": ()}

    def _scan_blocks(self, codes: Floats, floor: float, most: int) -> list[Scan]:
        items, points = (
            len(self._items(len(codes))),
            len(self.plan.order) * (self._rows // LANES if self.shifted else 1),
        )
        each = max(1, int(np.clip(items * points // 16, *BLOCK_POINTS)) // points)
        given = codes, floor, min(1, each / max(items, 1)) * most
        work = Portable(
            partial(self._in_lanes, *given), POINT_SECONDS * items * points, partial(self._in_torch, *given)
        )
        return [*self.map(work, [slice(at, at + each) for at in range(0, items, each)])]

    @property
    def _rows(self) -> int:
        return len(self._grid.offsets) + TAPS + LANES

    def _items(self, total: int) -> NDArray[np.int64]:
        """A transform's work in a family of `total` codes: a code with one partner, or at rest with a group of them."""
        lasts = np.arange(total) if self.shifted else np.arange(GROUP - 1, total + GROUP - 1, GROUP)
        wanted = lasts >= np.maximum(np.arange(self.size), self.size * self.between)[:, None]
        return np.ascontiguousarray(np.argwhere(wanted) if self.shifted else np.argwhere(wanted.T)[:, ::-1])

    def _in_lanes(self, codes: Floats, floor: float, most: float) -> Callable[[slice], Scan]:
        plan, length, items = self.plan, self.sidelobes.length, self._items(len(codes))
        spectra = fft.fft(codes, len(plan.order))
        if self.shifted:
            np.conjugate(spectra, out=spectra)  # X(k − r) is its conjugate at r − k, so the lanes run upward
            sliding = spectra[: self.size].take(np.arange(len(plan.order) + self._rows) - TAPS // 2 + 1, 1, mode="wrap")
            kernel, wide, extent = scan_shifted, np.concatenate([sliding.real, sliding.imag], 1), self._grid
        else:
            partners = (self.size * self.between, len(codes))
            kernel, wide, extent = scan_at_rest, self._grouped(spectra), partners  # type: ignore[assignment]
        narrow = spectra.take(plan.order, 1)
        narrow /= len(plan.order)

        def scan(block: slice, level: float, room: int) -> tuple[Listing, int, float]:
            found, scratch = Listing.empty(room), scratch_for(plan, length, self.shifted)
            floors = self.floors(level)
            limits = max(float(floors[0]), LEAST_FLOOR), max(float(floors[1]), LEAST_FLOOR), self._limit
            return found, *kernel(plan, wide, narrow, items[block], extent, length, self.layers, limits, scratch, found)

        return lambda block: bounded(partial(scan, block), floor, most)

    def _in_torch(self, codes: Floats, floor: float, most: float, device: str) -> Callable[[slice], Scan]:
        from spreadsearch.metrics.fast.pair_scan import PairScan

        scan, items, width = PairScan(self, codes, device), self._items(len(codes)), 1 if self.shifted else GROUP

        def scan_block(block: slice) -> Scan:
            first, second = items[block, 0].repeat(width), (items[block, 1:] * width + np.arange(width)).ravel()
            wanted = (np.maximum(first, self.size * self.between) <= second) & (second < len(codes))
            return bounded(partial(scan, np.column_stack([first, second])[wanted]), floor, most)

        return scan_block

    def _grouped(self, spectra: NDArray[np.complex64]) -> Floats:
        """For each group of partners: conj Y₁ + i conj Y₂ in each lane, in the order that the FFT takes them."""
        groups = aligned(-(-len(spectra) // GROUP), len(self.plan.order), 2, LANES)
        for index, table in enumerate(groups):
            members = np.zeros((GROUP, spectra.shape[1]), np.complex64)
            members[: len(spectra) - index * GROUP] = spectra[index * GROUP : (index + 1) * GROUP]
            packed = (members[:LANES] - 1j * members[LANES:]).T[self.plan.order]
            table[:, 0], table[:, 1] = packed.real, -packed.imag
        return groups.reshape(len(groups), -1)

    @cached_property
    def _grid(self) -> Grid:
        """The weights that best give e^(2πi f n) from the rows around f, over the chips n of one period."""
        points = len(self.plan.order)
        intervals, fractions = np.divmod(np.multiply(self.sidelobes.shifts, points), 1)
        chips = np.linspace(0, self.sidelobes.length - 1, 64)[:, None] * 2j * np.pi / points
        rows = np.arange(TAPS) - TAPS // 2 + 1
        weights = np.linalg.lstsq(np.exp(chips * rows), np.exp(chips * fractions), rcond=1e-5)[0].T
        offsets = np.searchsorted(intervals, np.arange(intervals[-1] + 2))
        # The two rows beside an interval take the depth of its first shift, or of an earlier and so deeper one.
        row_depths = self.depths[
            offsets[np.clip(np.arange(len(offsets) + TAPS + LANES) - TAPS // 2, 0, len(offsets) - 2)]
        ]
        parts = np.ascontiguousarray(np.stack([weights.real, weights.imag], 1), np.float32)
        return Grid(offsets, parts, self.depths, row_depths)
