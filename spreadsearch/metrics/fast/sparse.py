"""How listed sidelobes depend on the chips of one code. Each is a sum of shifted copies of a partner code.

With w the turn of phase in one chip, a listed sidelobe of the pair (x, y) at lag d is

    c = head · Σ x[n] wⁿ y[n − d] + tail · Σ x[n] wⁿ y[n − d + L]

over the chips that overlap. Its derivative by the chips of x or of y is therefore two pieces of the other code.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spreadsearch.compiled import kernel, lean_kernel
from spreadsearch.metrics.fast.lanes import Floats
from spreadsearch.metrics.fast.listing import FIRST_NEIGHBOUR, Layers, Listing, layers_of
from spreadsearch.metrics.fast.neighbour_terms import NeighbourTerms, add_neighbour_derivative, neighbour_terms
from spreadsearch.metrics.fast.pieces import UNIT, Bytes, Carriers, Complexes, add_piece, carrier, carriers_of
from spreadsearch.metrics.problem import Problem

Entries = NDArray[np.uint32]  # places in a listing


class Tables(NamedTuple):
    """What the kernels need to know of a problem's sidelobes."""

    layers: Layers
    carriers: Carriers
    neighbours: NeighbourTerms | None  # None compiles their part away


@lru_cache(maxsize=1)  # a search, or a worker, meets the same problem again and again
def tables_of(problem: Problem) -> Tables:
    carriers = carriers_of(problem.length, problem.sidelobes.shifts)
    return Tables(layers_of(problem.sidelobes), carriers, neighbour_terms(problem.neighbours))


@kernel
def by_code(listing: Listing, size: int) -> tuple[NDArray[np.int64], Entries]:
    """The entries that each new code is in: those of code k are entries[offsets[k] : offsets[k + 1]]."""
    offsets = np.zeros(size + 2, np.int64)
    for entry in range(len(listing.lag)):
        first, second = listing.first[entry], listing.second[entry]
        offsets[first + 2] += 1
        if first != second and second < size:
            offsets[second + 2] += 1
    for code in range(size):
        offsets[code + 2] += offsets[code + 1]
    entries = np.empty(offsets[-1], np.uint32)
    for entry in range(len(listing.lag)):
        first, second = listing.first[entry], listing.second[entry]
        entries[offsets[first + 1]] = entry
        offsets[first + 1] += 1
        if first != second and second < size:
            entries[offsets[second + 1]] = entry
            offsets[second + 1] += 1
    return offsets[:-1], entries


@lean_kernel
def add_derivatives(
    out: Floats,
    code: int,
    codes: Bytes,
    listing: Listing,
    entries: Entries,
    slopes: Complexes,
    tables: Tables,
) -> None:
    """out[n] += Σ Re(conj(slope) · ∂c / ∂x[n]) over the entries, for the chips x of `code`. `codes` is `padded`."""
    layers, carriers, length = tables.layers, tables.carriers, tables.carriers.length
    for place, entry in enumerate(entries):
        if not slopes[place]:
            continue
        lag, layer, slope = listing.lag[entry], listing.layer[entry], np.conj(slopes[place]) * np.float32(1 / UNIT)
        if listing.second[entry] >= FIRST_NEIGHBOUR:
            add_neighbour_derivative(out, listing, entry, slope, tables.neighbours)
            continue
        shift = layers.shift[layer]
        head, tail = slope * layers.weights[layer, 0], slope * layers.weights[layer, 1]
        if listing.first[entry] == code:
            partner = codes[listing.second[entry]]
            add_piece(out, partner, -lag, head, shift, carriers)
            add_piece(out, partner, length - lag, tail, shift, carriers)
        if listing.second[entry] == code:
            partner = codes[listing.first[entry]]
            add_piece(out, partner, lag, head * carrier(carriers, shift, lag), shift, carriers)
            add_piece(
                out, partner, lag - length, tail * np.conj(carrier(carriers, shift, length - lag)), shift, carriers
            )
