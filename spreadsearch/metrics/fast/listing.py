"""A list of the sidelobes above a floor, and the tables that say what each entry is."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.family import MAX_SIZE
from spreadsearch.metrics.sidelobes import CROSS, Sidelobes

LEAST_FLOOR = 1e-3
FIRST_NEIGHBOUR = MAX_SIZE  # as an entry's `second`, a neighbour's codes count on from here


class Layers(NamedTuple):
    """Every fold at every shift, as arrays for the kernels. At each shift, those of one order of a pair come first."""

    offsets: NDArray[np.int64]  # (shifts + 1,): where the layers of each shift begin
    folds: int  # how many belong to one order, which are all that an autocorrelation has
    shift: NDArray[np.int64]  # the index into the grid
    weights: NDArray[np.complex64]  # (layer, 2): of the head, which is real, and of the tail
    start: NDArray[np.int64]
    stop: NDArray[np.int64]
    counted: NDArray[np.bool_]  # (L,): whether any fold has each lag


def layers_of(sidelobes: Sidelobes) -> Layers:
    by_shift = [sidelobes.folds(CROSS, shift) for shift in sidelobes.shifts]
    counts = [len(folds) for folds in by_shift]
    head, tail, start, stop = zip(*(fold for folds in by_shift for fold in folds), strict=True)
    counted = np.zeros(sidelobes.length, np.bool_)
    for fold in by_shift[0]:
        counted[fold.start : fold.stop] = True
    return Layers(
        np.cumsum([0, *counts]),
        counts[0],
        np.repeat(np.arange(len(counts)), counts),
        np.column_stack([head, tail]).astype(np.complex64),
        np.array(start),
        np.array(stop),
        counted,
    )


class Listing(NamedTuple):
    """An entry for each sidelobe, with `first` ≤ `second`.

    At rest an autocorrelation sidelobe stands at lags d and L − d, and only the one with 2d ≤ L is listed. An entry
    with a neighbour has a lag and a layer in that neighbour's own terms, and a scaled value.
    """

    first: NDArray[np.uint16]  # the code that is shifted in frequency
    second: NDArray[np.uint16]  # the code that is delayed
    lag: NDArray[np.int32]
    layer: NDArray[np.uint32]
    values: NDArray[np.complex64]

    @classmethod
    def empty(cls, count: int) -> Self:
        return cls(*(np.empty(count, kind) for kind in (np.uint16, np.uint16, np.int32, np.uint32, np.complex64)))  # type: ignore[arg-type]

    @classmethod
    def joined(cls, parts: Sequence["Listing"]) -> Self:
        return cls(*(np.concatenate(each, dtype=each[0].dtype) for each in zip(cls.empty(0), *parts, strict=True)))

    def __reduce__(self) -> tuple[Any, ...]:
        """Lists are most of a cluster's traffic, so their indices travel in the narrowest type that holds them."""
        narrow = (column.astype(np.min_scalar_type(column.max(initial=0))) for column in self[:-1])
        return Listing.joined, ([(*narrow, self.values)],)

    def take(self, places: NDArray[np.integer[Any]] | NDArray[np.bool_] | slice) -> "Listing":
        return Listing(*(column[places] for column in self))  # type: ignore[arg-type]

    def heights(self, auto_weight: float) -> NDArray[np.float32]:
        """The magnitudes, with those of autocorrelation weighted."""
        heights: NDArray[np.float32] = np.abs(self.values)
        if auto_weight != 1:
            heights[self.first == self.second] *= np.float32(auto_weight)
        return heights

    def peaks(self) -> NDArray[np.float64]:
        """The greatest listed magnitude of auto- and of cross-correlation."""
        heights, auto = np.abs(self.values), self.first == self.second
        return np.array([heights.max(where=part, initial=0) for part in (auto, ~auto)], np.float64)

    def copies(self, layers: Layers, length: int) -> NDArray[np.float32]:
        """How many sidelobes each entry stands for. Under Doppler an autocorrelation stands for −shift too."""
        copies = np.ones(len(self.lag), np.float32)
        auto = np.flatnonzero(self.first == self.second)
        copies[auto] += (2 * self.lag[auto] != length) | (self.layer[auto] >= layers.folds)
        return copies


class Scan(NamedTuple):
    listing: Listing
    floor: float  # every sidelobe whose magnitude is above this, with the auto weight applied, is listed


# From a floor and the room in a list: the list, how many sidelobes pass (which may be more than it holds), and the
# greatest ratio of one to its floor.
BlockScan = Callable[[float, int], tuple[Listing, int, float]]


def bounded(scan: BlockScan, floor: float, most: float) -> Scan:
    """One block, for which `most` is its share of the whole list. The floor is raised if far more than that pass."""
    level, room, allowed = floor, int(most) + 1024, int(4 * most) + (1 << 16)
    while True:
        found, count, top = scan(level, room)
        if count <= room or (count > allowed and top < 1.001):
            # The list is copied, so that the room which it did not fill is given back.
            return Scan(Listing.joined([found.take(slice(count))]), level if count <= room else level * top)
        if count <= allowed:
            room = count
        else:
            level = max(level, LEAST_FLOOR) * top**0.5


def floor_factors(cycles: NDArray[np.float64], real_depth: float) -> NDArray[np.float32]:
    """At shifts in cycles a period: `real_depth` at rest, and 1 from half a cycle on."""
    return (1 - (1 - real_depth) * np.sinc(np.minimum(2 * cycles, 1))).astype(np.float32)
