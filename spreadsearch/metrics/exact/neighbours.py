"""The worst sidelobes between a family and a neighbour, in both directions, in double precision.

For large families the scan says which pair is the worst at each shift, and only those pairs are computed here.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from spreadsearch.codes.family import Family
from spreadsearch.metrics.blocks import BlockMap, Portable
from spreadsearch.metrics.correlations.neighbour import Direction, Neighbour
from spreadsearch.metrics.exact.doppler import WORTH_SCANNING
from spreadsearch.metrics.fast import costs

BLOCK_VALUES = 1 << 19

Block = tuple[int, int, slice]  # the shift's index, one of our codes, and some of theirs
Terms = Callable[[NDArray[np.float64]], Any]


class Interference(NamedTuple):
    """In one direction."""

    direction: Direction
    curve: NDArray[np.float64]  # the greatest magnitude at each of the direction's shifts
    pairs: NDArray[np.int64]  # (shift, 2): the rows of our code and of theirs that reach it
    terms: float  # the weighted sum of the norm's terms, if that was asked for


def interference(
    family: Family, neighbour: Neighbour, map: BlockMap, terms: Terms | None = None, among: int = 1
) -> list[Interference]:
    """`among` says how many such neighbours the caller has, since together they repay loading the scan sooner."""
    shifts, rows = range(len(neighbour.shifts)), max(1, BLOCK_VALUES // neighbour.span)
    pairs = len(family) * len(neighbour.codes) * len(shifts)
    if terms is None and costs.SWEPT_POINT_SECONDS * pairs * neighbour.span * among > WORTH_SCANNING:
        from spreadsearch.metrics.fast.neighbour_scan import worst_pairs

        worst = worst_pairs(family, neighbour, map)
        blocks, pairs = [(index, ours, slice(theirs, theirs + 1)) for index, ours, theirs in worst], len(worst)
    else:
        groups = [slice(first, first + rows) for first in range(0, len(neighbour.codes), rows)]
        blocks = [(index, ours, theirs) for index in shifts for ours in range(len(family)) for theirs in groups]
    work = Portable(partial(_prepare, family, neighbour, terms), costs.SWEPT_POINT_SECONDS * pairs * neighbour.span)
    counts = {direction: neighbour.steps(direction) + 1 for direction in neighbour.directions}
    found = {way: Interference(way, np.zeros(n), np.zeros((n, 2), np.int64), 0.0) for way, n in counts.items()}
    for (index, ours, theirs), results in zip(blocks, map(work, blocks), strict=True):
        for direction, (peak, row, total) in zip(neighbour.directions_at(index), results, strict=True):
            own, place = found[direction], index // direction.every
            if peak > own.curve[place]:
                own.curve[place], own.pairs[place] = peak, (ours, theirs.start + row)
            found[direction] = own._replace(terms=own.terms + total * neighbour.weight(direction, index))
    return list(found.values())


def _prepare(
    family: Family, neighbour: Neighbour, terms: Terms | None
) -> Callable[[Block], list[tuple[float, int, float]]]:
    size = int(fft.next_fast_len(neighbour.span))
    conjugates = fft.rfft(neighbour.advanced_waveforms(size).astype(np.float64)).conj()

    def of_block(block: Block) -> list[tuple[float, int, float]]:
        index, ours, theirs = block
        half = conjugates[theirs]  # only half of each spectrum is kept, to halve the memory
        products = np.concatenate([half, half[:, (size - 1) // 2 : 0 : -1].conj()], 1)
        products *= fft.fft(neighbour.ours.waveform(family[ours]) * neighbour.carrier(index), size)
        aperiodic, results = fft.ifft(products, overwrite_x=True)[:, : neighbour.span], []
        for direction in neighbour.directions_at(index):
            weights = neighbour.term_weights(direction, index)
            magnitudes = _magnitudes(aperiodic if index else aperiodic.real.round(), weights, direction.stride)
            total = float(terms(magnitudes * direction.scale).sum()) if terms else 0.0
            peaks = magnitudes.max(1).round(6)  # so that a rounding error does not break a tie
            results.append((float(peaks.max()), int(peaks.argmax()), total))
        return results

    return of_block


def _magnitudes(aperiodic: NDArray[Any], weights: NDArray[np.complex128], stride: int) -> NDArray[np.float64]:
    rows, span = aperiodic.shape
    terms = np.pad(aperiodic, ((0, 0), (0, len(weights) * stride - span))).reshape(rows, -1, stride) * weights[:, None]
    sums = terms.cumsum(1)
    return np.asarray(np.abs(sums[:, -1:] - 2 * (sums - terms)).reshape(rows, -1)[:, :span])
