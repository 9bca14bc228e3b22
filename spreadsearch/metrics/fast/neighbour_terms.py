"""How a listed sidelobe with a neighbour depends on the chips of our code, which it is linear in.

With u samples in our chip, sample r of chip n meets sample n·u + r − t of their waveform. So that waveform is dealt out
into u rows, and each term is then a sum of u pieces of those rows, like the pieces of `sparse`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spreadsearch.compiled import inlined
from spreadsearch.metrics.correlations.neighbour import Neighbour
from spreadsearch.metrics.fast.lanes import LANES, Floats
from spreadsearch.metrics.fast.listing import FIRST_NEIGHBOUR, Listing
from spreadsearch.metrics.fast.pieces import Bytes, Carriers, Complexes, add_piece, carrier, carriers_of, padded


class NeighbourTerms(NamedTuple):
    """All but `rows` have an entry for each layer of `neighbour_scan`."""

    rows: Bytes  # for each neighbour, code and phase, a `padded` row; end to end
    shapes: NDArray[np.int64]  # (layer, 5): its neighbour's start in `rows`, a row's width, u, their period, the stride
    pulses: Complexes  # (layer, u): our pulse, turned by the carrier, times the scale
    weights: Complexes  # (layer, term)
    carriers: Carriers  # at our chip rate. Shift 0 is at rest, so that of a layer is the one after its number.


def neighbour_terms(neighbours: Sequence[Neighbour]) -> NeighbourTerms | None:
    if not neighbours:
        return None
    rows, shapes, pulses, weights, shifts = list[Bytes](), [], [], [], [0.0]
    for neighbour in neighbours:
        samples, period = neighbour.ours.samples_a_chip, neighbour.theirs.period
        waveforms = np.pad(neighbour.theirs.waveform(neighbour.codes), ((0, 0), (0, -period % samples)))
        dealt = padded(np.concatenate(waveforms.reshape(len(waveforms), -1, samples).swapaxes(1, 2)))
        shape = (sum(map(len, rows)), dealt.shape[1], samples, period)
        rows.append(dealt.ravel())
        for index, shift in enumerate(neighbour.shifts):
            pulse = neighbour.ours.pulse * np.exp(2j * np.pi * shift * np.arange(samples))
            for direction in neighbour.directions:
                shapes.append((*shape, direction.stride))
                pulses.append(pulse * direction.scale)
                weights.append(neighbour.term_weights(direction, index))
                shifts.append(shift * samples + 0.5 * neighbour.ours.alternates)
    carriers = carriers_of(neighbours[0].ours.length, shifts)
    return NeighbourTerms(np.concatenate(rows), np.array(shapes), _table(pulses), _table(weights), carriers)


def _table(rows: Sequence[NDArray[np.complex128]]) -> Complexes:
    table = np.zeros((len(rows), max(map(len, rows))), np.complex64)
    for place, row in zip(table, rows, strict=True):
        place[: len(row)] = row
    return table


@inlined
def add_neighbour_derivative(
    out: Floats, listing: Listing, entry: int, slope: np.complex64, terms: NeighbourTerms | None
) -> None:
    """out[n] += Re(slope · ∂c / ∂x[n]), in the units of `padded`."""
    if terms is not None:
        layer, lag = listing.layer[entry] + 0, listing.lag[entry] + 0  # as signed 64-bit numbers
        start, width, samples, period, stride = terms.shapes[layer]
        start += (np.int64(listing.second[entry]) - FIRST_NEIGHBOUR) * samples * width
        for term, place in enumerate(range(lag % stride, period + samples * terms.carriers.length, stride)):
            weight = terms.weights[layer, term] * (-slope if place < lag else slope)
            for sample in range(samples):
                offset, phase = divmod(sample + period - place, samples)
                row = terms.rows[start + phase * width : start + (phase + 1) * width]
                add_piece(out, row, offset, weight * terms.pulses[layer, sample], layer + 1, terms.carriers)


@inlined
def neighbour_derivative(chip: int, listing: Listing, entry: int, terms: NeighbourTerms | None) -> np.complex64:
    """∂c / ∂x[chip], in the units of `padded`."""
    total = np.complex64(0)
    if terms is not None:
        layer, lag = listing.layer[entry] + 0, listing.lag[entry] + 0  # as signed 64-bit numbers
        start, width, samples, period, stride = terms.shapes[layer]
        start += (np.int64(listing.second[entry]) - FIRST_NEIGHBOUR) * samples * width + LANES
        flip, offset = divmod(lag, stride)
        for sample in range(samples):
            first = chip * samples + sample + period - offset  # their sample that it meets in the first term
            for term in range(max(0, (first - period) // stride + 1), first // stride + 1):
                column, phase = divmod(first - term * stride, samples)
                met = np.float32(terms.rows[start + phase * width + column] * (-1 if term < flip else 1))
                total += terms.weights[layer, term] * terms.pulses[layer, sample] * met
        total *= carrier(terms.carriers, layer + 1, chip)
    return total
