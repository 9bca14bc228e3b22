"""The scan of a family against its neighbours on a CPU, with one of their codes in each vector lane."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from spreadsearch.codes.family import Family
from spreadsearch.compiled import lean_kernel
from spreadsearch.metrics.blocks import BlockMap, Portable, Threads
from spreadsearch.metrics.correlations.neighbour import Neighbour
from spreadsearch.metrics.fast import costs
from spreadsearch.metrics.fast.lane_fft import POINT, Plan, correlate, plan
from spreadsearch.metrics.fast.lanes import LANES, Floats, above, aligned, load, lowest_bit, squares, store
from spreadsearch.metrics.fast.listing import FIRST_NEIGHBOUR, LEAST_FLOOR, Listing, Scan, bounded, floor_factors
from spreadsearch.metrics.problem import tiny_problem

BLOCK_POINTS = 1 << 20  # of transforms in sixteen lanes: about a hundredth of a second

Block = tuple[int, slice]  # the shift's index, and some of our codes


class Ways(NamedTuple):
    """The directions at one shift."""

    layers: NDArray[np.int64]
    strides: NDArray[np.int64]
    weights: NDArray[np.complex64]  # (direction, term), with the scale
    floors: Floats


def scan_neighbours(
    codes: Floats, neighbours: Sequence[Neighbour], floor: float, most: int, real_depth: float, map: BlockMap
) -> list[Scan]:
    """A list for each block. Its layers count on from one neighbour to the next: two for each shift."""
    parts, first_layer = list[Scan](), 0
    everything = len(codes) * sum(len(each.codes) * len(each.shifts) * each.span for each in neighbours)
    for neighbour in neighbours:
        blocks = _blocks(len(codes), neighbour)
        # Real sidelobes have the heavier tail, so each block is given room for several times its share.
        share = min(1, 8 * blocks[0][1].stop * len(neighbour.codes) * neighbour.span / everything)
        prepare = partial(_prepare, codes, neighbour, first_layer, floor, share * most, real_depth, False)
        parts += map(Portable(prepare, costs.neighbour_scan_seconds(len(codes), [neighbour])), blocks)
        first_layer += 2 * len(neighbour.shifts)
    return parts


def worst_pairs(family: Family, neighbour: Neighbour, map: BlockMap) -> list[tuple[int, int, int]]:
    """(shift's index, our code, their code) for the highest sidelobe of each direction at each shift."""
    prepare = partial(_prepare, family.astype(np.float32), neighbour, 0, 0.0, 0.0, 1.0, True)
    work = Portable(prepare, costs.neighbour_scan_seconds(len(family), [neighbour]))
    listing = Listing.joined([scan.listing for scan in map(work, _blocks(len(family), neighbour))])
    listing = listing.take(np.argsort(-np.abs(listing.values), kind="stable"))
    worst = listing.take(np.unique(listing.layer, return_index=True)[1])
    columns = worst.layer // 2, worst.first, worst.second - FIRST_NEIGHBOUR
    return sorted(set(zip(*(column.tolist() for column in columns), strict=True)))


@cache
def warm_up() -> None:
    problem = tiny_problem(neighbours=True)
    worst_pairs(np.ones((1, problem.length), np.int8), problem.neighbours[0], Threads())


def _blocks(size: int, neighbour: Neighbour) -> list[Block]:
    each = min(size, max(1, BLOCK_POINTS // (neighbour.span * -(-len(neighbour.codes) // LANES))))
    return [(index, slice(at, at + each)) for index in range(len(neighbour.shifts)) for at in range(0, size, each)]


def _prepare(
    codes: Floats, neighbour: Neighbour, first_layer: int, floor: float, most: float, real_depth: float, rising: bool
) -> Callable[[Block], Scan]:
    steps = plan(neighbour.span)
    size = len(steps.order)
    groups = aligned(-(-len(neighbour.codes) // LANES), size, 2, LANES)
    for first, table in zip(range(0, len(neighbour.codes), LANES), groups, strict=True):
        waveforms = neighbour.advanced_waveforms(size, slice(first, first + LANES)).astype(np.float32)
        spectra = fft.fft(np.pad(waveforms, ((0, LANES - len(waveforms)), (0, 0)))).T[steps.order] / size
        table[:, 0], table[:, 1] = spectra.real, -spectra.imag
    wide, places = groups.reshape(len(groups), -1), np.arange(size) * POINT

    def of_block(block: Block) -> Scan:
        index, rows = block
        shifted = neighbour.ours.waveform(codes[rows]) * neighbour.carrier(index).astype(np.complex64)
        spectra, buffer = fft.fft(shifted, size).take(steps.order, 1), aligned((size + 1) * POINT)

        def scan(level: float, room: int) -> tuple[Listing, int, float]:
            found, ways = Listing.empty(room), _ways(neighbour, index, first_layer, level, real_depth)
            return found, *_scan(steps, wide, places, spectra, rows.start, neighbour.span, ways, rising, buffer, found)

        return bounded(scan, floor, most)

    return of_block


def _ways(neighbour: Neighbour, index: int, first_layer: int, floor: float, real_depth: float) -> Ways:
    directions = neighbour.directions_at(index)
    strides = np.array([direction.stride for direction in directions])
    weights = np.zeros((len(directions), -(-neighbour.span // strides.min())), np.complex64)
    for row, direction in zip(weights, directions, strict=True):
        own = neighbour.term_weights(direction, index)
        row[: len(own)] = own * direction.scale
    layers = np.array([first_layer + 2 * index + neighbour.directions.index(each) for each in directions])
    cycles = np.array([neighbour.shifts[index] * direction.window for direction in directions])
    depths = floor_factors(cycles, real_depth)
    return Ways(layers, strides, weights, depths * np.float32(max(floor, LEAST_FLOOR)))


@lean_kernel
def _scan(
    steps: Plan,
    groups: Floats,
    places: NDArray[np.int64],
    spectra: NDArray[np.complex64],
    first_code: int,
    span: int,
    ways: Ways,
    rising: bool,
    buffer: Floats,
    found: Listing,
) -> tuple[int, float]:
    """As the kernels of `scan_kernels`. With `rising`, only the highest sidelobe of each direction is listed."""
    spare, count, top = len(buffer) - POINT, 0, 0.0
    if rising:
        for way in range(len(ways.layers)):
            found.first[way], found.second[way], found.lag[way] = first_code, FIRST_NEIGHBOUR, 0
            found.layer[way], found.values[way] = ways.layers[way], 0
    for code in range(len(spectra)):
        for group in range(len(groups)):
            correlate(steps, groups[group], places, LANES, spectra[code], buffer)
            for way in range(len(ways.layers)):
                stride, weights, floor = ways.strides[way], ways.weights[way], ways.floors[way]
                for offset in range(stride):
                    value, term = load(buffer, offset * POINT, LANES) * weights[0], np.uint64(1)
                    for lag in range(offset + stride, span, stride):
                        value = value + load(buffer, lag * POINT, LANES) * weights[term]
                        term += np.uint64(1)
                    term = np.uint64(0)
                    for lag in range(offset, span, stride):
                        hits = above(squares(value), floor * floor)
                        if hits:
                            store(buffer, spare, LANES, value)
                        while hits:
                            lane = lowest_bit(hits)
                            hits &= hits - 1
                            own = complex(buffer[spare + lane], buffer[spare + LANES + lane])
                            top, at = max(top, abs(own) / floor), way if rising else count
                            if at < len(found.lag) and not (rising and abs(own) <= floor):
                                found.first[at], found.lag[at] = first_code + code, lag
                                found.second[at] = FIRST_NEIGHBOUR + group * LANES + lane
                                found.layer[at], found.values[at] = ways.layers[way], own
                                floor = np.float32(abs(own)) if rising else floor
                            count += 1
                        # The next sidelobe has its flip one boundary further on.
                        value = value - load(buffer, lag * POINT, LANES) * (weights[term] + weights[term])
                        term += np.uint64(1)
                ways.floors[way] = floor
    return len(ways.layers) if rising else count, top
