"""The derivatives by the chips of a sum over listed sidelobes, a few codes to a block."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from spreadsearch.metrics.blocks import BlockMap, Portable, Threads
from spreadsearch.metrics.fast import sparse
from spreadsearch.metrics.fast.lanes import LANES, Floats, aligned
from spreadsearch.metrics.fast.listing import Listing
from spreadsearch.metrics.fast.pieces import Bytes, Complexes, padded
from spreadsearch.metrics.problem import tiny_problem

BLOCK_CHIPS = (1 << 22, 1 << 28)  # entries × length in a block
CHIP_SECONDS = 1e-10


def derivatives(
    codes: Floats,
    size: int,
    listing: Listing,
    slopes: Complexes,
    tables: sparse.Tables,
    map: BlockMap,
) -> Floats:
    """Σ Re(conj(slope) · ∂c / ∂x) over the listed sidelobes c, for the chips x of the first `size` codes."""
    work = max(1, 2 * len(slopes) * tables.carriers.length)
    each = max(1, size * int(np.clip(work // 8, *BLOCK_CHIPS)) // work)
    runs = [range(code, min(code + each, size)) for code in range(0, size, each)]
    prepare = partial(_prepare, padded(codes), size, listing, slopes, tables)
    return np.concatenate([*map(Portable(prepare, CHIP_SECONDS * work), runs)])


def _prepare(
    chips: Bytes,
    size: int,
    listing: Listing,
    slopes: Complexes,
    tables: sparse.Tables,
) -> Callable[[range], Floats]:
    offsets, entries = sparse.by_code(listing, size)

    def of_codes(rows: range) -> Floats:
        out = aligned(len(rows), chips.shape[1] - 2 * LANES)
        out[:] = 0
        for row, code in zip(out, rows, strict=True):
            own = entries[offsets[code] : offsets[code + 1]]
            sparse.add_derivatives(row, code, chips, listing, own, slopes[own], tables)
        return out[:, : tables.carriers.length]

    return of_codes


@cache
def warm_up(neighbours: bool = False) -> None:
    problem, nothing = tiny_problem(neighbours), Listing.empty(0)
    codes = np.ones((1, problem.length), np.float32)
    derivatives(codes, 1, nothing, nothing.values, sparse.tables_of(problem), Threads())
