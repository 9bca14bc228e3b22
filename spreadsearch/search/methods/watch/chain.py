"""The inner loops of `watch`: a chain of flips in one code, and what those flips do to its listed sidelobes.

A flip of chip n moves a sidelobe by −2 x[n] g[n], where g is the sidelobe's derivative. For any penalty φ and s = ±1,
φ(c − 2s) − φ(c) = u(c) − s·v(c), with u and v the even and odd parts of the change. So each sidelobe adds a multiple of
g to the cost of all L flips: exactly at rest, and to first order in the angle under Doppler. A chain takes the cheapest
flip again and again, uphill too, and is then cut back to its best point that meets the constraints (Kernighan and Lin).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.family import Family
from spreadsearch.compiled import inlined, kernel, lean_kernel
from spreadsearch.metrics.fast.lanes import LANES, Floats
from spreadsearch.metrics.fast.listing import FIRST_NEIGHBOUR, Listing
from spreadsearch.metrics.fast.neighbour_terms import neighbour_derivative
from spreadsearch.metrics.fast.pieces import UNIT, Bytes, Complexes, carrier
from spreadsearch.metrics.fast.sparse import Entries, Tables, add_derivatives
from spreadsearch.search.repair import Sums, after_flip, cheapest_flip, distance, sums_of


class Watched(NamedTuple):
    """The family, and its listed sidelobes as the flips so far have left them."""

    family: Family
    codes: Bytes  # the new and the kept ones, `padded`
    listing: Listing
    weights: Floats  # of each entry's penalty
    tables: Tables


class Rules(NamedTuple):
    penalties: Floats  # φ, shaped (part, magnitude), which is linear between whole magnitudes
    reach: Floats  # for each part, the square of the least magnitude that a chain could make count
    limits: Sums
    flips: int  # in a chain
    batch: int  # flips that are chosen from one table of costs
    barred: float  # the share of the chips that each chain leaves out


class Scratch(NamedTuple):
    near: Entries  # the entries within reach
    values: Complexes  # theirs, along the chain
    slopes: Complexes
    unit: Complexes  # the direction of one sidelobe
    linear: Floats  # Σ v·g
    costs: Floats
    derivative: Floats  # g of one sidelobe
    chips: NDArray[np.int64]  # 0 to L − 1


@lean_kernel
def propose(
    watched: Watched,
    code: int,
    entries: Entries,
    rules: Rules,
    barred: NDArray[np.bool_],
    scratch: Scratch,
    flips: NDArray[np.int64],
) -> int:
    """Write a chain into `flips`, and give how many of them are worth making. The chips are left as they were."""
    chips, count = watched.family[code], _gather_near(watched.listing, entries, rules.reach, scratch)
    near, values, costs = scratch.near[:count], scratch.values[:count], scratch.costs[: len(chips)]
    partner = watched.family[_partner(watched, code)]
    sums = sums_of(chips, partner)
    lowest = _total(watched, near, values, rules.penalties)
    if distance(sums, rules.limits, len(chips)):
        lowest = np.inf
    made = kept = 0
    while made < rules.flips and lowest > 0:
        if made % rules.batch == 0:
            _price_flips(watched, code, near, values, rules.penalties, scratch)
            for n in range(len(chips)):
                costs[n] = np.inf if barred[n] else costs[n] - chips[n] * scratch.linear[n]
        chip = cheapest_flip(chips, partner, costs, scratch.chips, sums, rules.limits)
        if chip < 0:
            break
        for place in range(count):
            values[place] += _move(watched, code, chip, near[place])
        sums = after_flip(sums, chips, partner, chip)
        _flip(watched, code, chip)
        barred[chip], costs[chip], flips[made] = True, np.inf, chip
        made += 1
        if not distance(sums, rules.limits, len(chips)):
            total = _total(watched, near, values, rules.penalties)
            if total < lowest:
                lowest, kept = total, made
    for chip in flips[:made]:
        _flip(watched, code, chip)
    return kept


@lean_kernel
def make(watched: Watched, code: int, entries: Entries, flips: NDArray[np.int64]) -> None:
    for chip in flips:
        for entry in entries:
            watched.listing.values[entry] += _move(watched, code, chip, entry)
        _flip(watched, code, chip)


@lean_kernel
def still_helps(
    watched: Watched, code: int, entries: Entries, rules: Rules, scratch: Scratch, flips: NDArray[np.int64]
) -> bool:
    """Whether a chain lowers the penalty and meets the constraints, now that other codes have changed."""
    chips, count = watched.family[code], _gather_near(watched.listing, entries, rules.reach, scratch)
    near, values = scratch.near[:count], scratch.values[:count]
    before = _total(watched, near, values, rules.penalties)
    for chip in flips:
        for place in range(count):
            values[place] += _move(watched, code, chip, near[place])
        _flip(watched, code, chip)
    allowed = not distance(sums_of(chips, watched.family[_partner(watched, code)]), rules.limits, len(chips))
    for chip in flips:
        _flip(watched, code, chip)
    return allowed and _total(watched, near, values, rules.penalties) < before


@kernel
def within_reach(listing: Listing, reach: Floats) -> Entries:
    """The entries that a chain could make count."""
    near, count = np.empty(len(listing.lag) + 1, np.uint32), 0
    for entry in range(len(listing.lag)):
        near[count] = entry
        count += _square(listing.values[entry]) > reach[_part(listing, entry)]
    return near[:count]


@inlined
def _gather_near(listing: Listing, entries: Entries, reach: Floats, scratch: Scratch) -> int:
    count = 0
    for entry in entries:
        scratch.near[count], scratch.values[count] = entry, listing.values[entry]
        count += _square(listing.values[entry]) > reach[_part(listing, entry)]
    return count


@inlined
def _partner(watched: Watched, code: int) -> int:
    """It counts only in a paired family, whose size is even."""
    return min(code ^ 1, len(watched.family) - 1)


@inlined
def _price_flips(
    watched: Watched, code: int, near: Entries, values: Complexes, penalties: Floats, scratch: Scratch
) -> None:
    """Leave the cost of each flip, up to a constant, as `costs` − x · `linear`."""
    _, codes, listing, weights, tables = watched
    for n in range(len(scratch.linear)):
        scratch.linear[n] = scratch.costs[n] = 0
    for place, entry in enumerate(near):
        part, height = _part(listing, entry), np.sqrt(_square(values[place]))
        # In an autocorrelation a chip meets two others, which agree and move the sidelobe by 4, or cancel.
        move = np.float32(2 if part else 4)
        up, down = _penalty(penalties, part, height + move), _penalty(penalties, part, abs(height - move))
        unit = values[place] * (1 / height) if height else np.complex64(1)
        odd = weights[entry] * (up - down) / move
        scratch.slopes[place] = unit * odd if part else 0
        if not part and up + down:
            even = weights[entry] * (up + down - 2 * _penalty(penalties, part, height)) / 8
            scratch.unit[0], derivative = unit, scratch.derivative
            for n in range(len(derivative)):
                derivative[n] = 0
            add_derivatives(derivative, code, codes, listing, near[place : place + 1], scratch.unit, tables)
            for n in range(len(derivative)):
                scratch.linear[n] += odd * derivative[n]
                scratch.costs[n] += np.float32(even) * derivative[n] * derivative[n]
    add_derivatives(scratch.linear, code, codes, listing, near, scratch.slopes, tables)


@inlined
def _move(watched: Watched, code: int, chip: int, entry: int) -> np.complex64:
    """What a flip adds to one sidelobe."""
    family, codes, listing, _, (layers, carriers, neighbours) = watched
    step = np.float32(-2 / UNIT * family[code, chip])
    if listing.second[entry] >= FIRST_NEIGHBOUR:
        return np.complex64(neighbour_derivative(chip, listing, entry, neighbours) * step)
    length, lag, layer = carriers.length, listing.lag[entry], listing.layer[entry]
    total, shift = np.complex64(0), layers.shift[layer]
    if listing.first[entry] == code:
        wrapped = chip < lag
        met = np.float32(codes[listing.second[entry], np.uint64(LANES + chip - lag + wrapped * length)])
        total += layers.weights[layer, np.uint64(wrapped)] * carrier(carriers, shift, chip) * met
    if listing.second[entry] == code:
        wrapped = chip + lag >= length
        other = chip + lag - wrapped * length
        met = np.float32(codes[listing.first[entry], np.uint64(LANES + other)])
        total += layers.weights[layer, np.uint64(wrapped)] * carrier(carriers, shift, other) * met
    moved: np.complex64 = total * step
    return moved


@inlined
def _flip(watched: Watched, code: int, chip: int) -> None:
    watched.family[code, chip] *= -1
    watched.codes[code, LANES + chip] *= -1


@inlined
def _total(watched: Watched, near: Entries, values: Complexes, penalties: Floats) -> float:
    total = 0.0
    for place, entry in enumerate(near):
        height = np.sqrt(_square(values[place]))
        total += watched.weights[entry] * _penalty(penalties, _part(watched.listing, entry), height)
    return total


@inlined
def _penalty(penalties: Floats, part: int, height: np.float32) -> np.float32:
    whole = np.uint64(np.int32(min(height, np.float32(penalties.shape[1] - 2))))
    low, high = penalties[part, whole], penalties[part, whole + np.uint64(1)]
    between: np.float32 = low + (height - np.float32(np.int32(whole))) * (high - low)
    return between


@inlined
def _part(listing: Listing, entry: int) -> int:
    return np.uint64(listing.first[entry] != listing.second[entry])  # type: ignore[return-value]


@inlined
def _square(value: np.complex64) -> np.float32:
    square: np.float32 = value.real * value.real + value.imag * value.imag
    return square
