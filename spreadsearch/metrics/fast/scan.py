"""The scan: one pass over all sidelobes, which lists those above a floor, in bounded memory."""

from abc import ABC, abstractmethod
from functools import cache

import numpy as np

from spreadsearch.metrics.blocks import BlockMap, Threads
from spreadsearch.metrics.correlations.even import Even
from spreadsearch.metrics.correlations.neighbour import Neighbour
from spreadsearch.metrics.fast import neighbour_scan
from spreadsearch.metrics.fast.lanes import Floats
from spreadsearch.metrics.fast.listing import Listing, Scan, floor_factors, layers_of
from spreadsearch.metrics.problem import Problem
from spreadsearch.metrics.sidelobes import Sidelobes

FEWEST_FOR_LANES = 4  # codes at rest: fewer would leave most lanes empty


class Scanner(ABC):
    """Scans families of `size` new codes, and any kept ones after them.

    Near zero Doppler sidelobes are real, so flips move them further. A `real_depth` below 1 lists them further down.
    """

    def __init__(
        self, sidelobes: Sidelobes, size: int, auto_weight: float, map: BlockMap, real_depth: float = 1.0
    ) -> None:
        self.sidelobes, self.size, self.auto_weight, self.map = sidelobes, size, auto_weight, map
        self.layers = layers_of(sidelobes)
        self.real_depth = real_depth if len(sidelobes.shifts) > 1 else 1.0
        self.depths = floor_factors(sidelobes.length * np.array(sidelobes.shifts), self.real_depth)
        self.neighbours: tuple[Neighbour, ...] = ()

    def __call__(self, codes: Floats, floor: float, most: int) -> Scan:
        """`codes` are the new ones, then the kept. The floor is raised where the list would far pass `most`."""
        parts = self._scan_blocks(codes, floor, most)
        own = codes[: self.size]
        parts += neighbour_scan.scan_neighbours(own, self.neighbours, floor, most, self.real_depth, self.map)
        return Scan(Listing.joined([part.listing for part in parts]), max([floor, *(part.floor for part in parts)]))

    def highest(self, codes: Floats, floor: float, most: int) -> Scan:
        """The same, but the floor is lowered until something passes it, unless every sidelobe is 0."""
        for lowered in (1, 0.85, 0.7, 0.5, 0.25, 0):
            scan = self(codes, floor * lowered, most)
            if len(scan.listing.lag) or floor <= 0:
                break
        return scan

    @abstractmethod
    def _scan_blocks(self, codes: Floats, floor: float, most: int) -> list[Scan]:
        """What `bounded` gives for each block."""

    def floors(self, floor: float) -> tuple[float, float]:
        """Of auto- and cross-correlation."""
        return floor / self.auto_weight, floor


def lanes_serve(problem: Problem, device: str) -> bool:
    few = problem.size + len(problem.kept) < FEWEST_FOR_LANES and len(problem.sidelobes.shifts) == 1
    return device == "cpu" and (not few or bool(problem.neighbours))


@cache
def _warm_up_lanes(shifted: bool) -> None:
    from spreadsearch.metrics.fast.lane_scan import LaneScanner

    tiny = Sidelobes.of(2, [Even()], (0.0, 0.1)[: 1 + shifted])
    LaneScanner(tiny, 1, 1.0, Threads())(np.ones((1, 2), np.float32), 1.0, 1)


def warm_up_lanes(problem: Problem) -> None:
    _warm_up_lanes(len(problem.sidelobes.shifts) > 1)
    if problem.neighbours:
        neighbour_scan.warm_up()


def scanner_for(
    problem: Problem, device: str, map: BlockMap, everything: bool = False, real_depth: float = 1.0
) -> Scanner:
    """The quickest one. With `everything`, it must also take a floor below 0, to list sidelobes that are 0."""
    scanner: Scanner
    if lanes_serve(problem, device) and not everything:
        from spreadsearch.metrics.fast.lane_scan import LaneScanner

        scanner = LaneScanner(problem.sidelobes, problem.size, problem.objective.auto_weight, map, real_depth)
    else:
        from spreadsearch.metrics.fast.torch_scan import TorchScanner

        scanner = TorchScanner(problem, map, device, real_depth)
    scanner.neighbours = problem.neighbours
    return scanner
