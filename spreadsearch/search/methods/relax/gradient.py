"""The gradient of a penalty on all sidelobes by all chips: through FFTs, or from a list of the few that count."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from spreadsearch.metrics.fast import derivatives, sparse
from spreadsearch.metrics.fast.correlator import Block, Correlator, Spectra
from spreadsearch.metrics.fast.scan import Scanner, warm_up_lanes
from spreadsearch.metrics.norms.hinge import Hinge
from spreadsearch.metrics.norms.penalty import Penalty, Tallies
from spreadsearch.metrics.problem import Problem
from spreadsearch.metrics.sidelobes import AUTO, CROSS

LEAST_SHARED_VALUES = 1 << 17  # a smaller block is not worth a thread
MOST_BLOCKS_A_RUN = 32


class _Share(NamedTuple):
    """What a run of blocks adds to the gradient's spectra through its pairs' first codes, and conjugated through their
    second codes. Each is for a range of codes."""

    firsts: slice
    through_first: Tensor
    seconds: slice
    through_second: Tensor
    tallies: Tensor


def dense_gradient(correlator: Correlator, codes: Tensor, penalty: Penalty) -> tuple[Tensor, Tallies]:
    """The gradient for the new `codes`, and the penalty's tallies."""
    # Each thread takes whole blocks: they are too small for torch to share out well inside one operation.
    problem, workers, size = correlator.problem, correlator.map.workers, len(codes)
    rows = max(LEAST_SHARED_VALUES // correlator.fft_size, 8, -(-(problem.cross_pairs + size) // workers))
    blocks = correlator.blocks(min(correlator.block_rows, rows))
    runs = workers * -(-len(blocks) // (workers * MOST_BLOCKS_A_RUN)) if len(blocks) > 2 else 1
    bounds = np.linspace(0, len(blocks), runs + 1).round().astype(int)
    shares = [blocks[start:stop] for start, stop in pairwise(bounds) if stop > start]
    everything = correlator.with_kept(codes)
    total, tallies = torch.zeros_like(codes), codes.new_zeros(2, 2, dtype=torch.float64)
    for shift in problem.sidelobes.shifts:
        spectra = correlator.spectra(everything, shift)
        conjugates = (spectra[0].conj_physical(), spectra[1].conj_physical()) if shift else spectra[::-1]
        through_first, through_second = torch.zeros_like(spectra[0]), torch.zeros_like(spectra[0])
        for share in correlator.map(partial(_share_of, correlator, spectra, conjugates, shift, penalty), shares):
            through_first[share.firsts] += share.through_first
            through_second[share.seconds] += share.through_second
            tallies += share.tallies
        through_first, through_second = through_first[:size], through_second[:size].conj()
        if shift:
            unshifted = correlator.invert(through_first, shift)[:, : problem.length] * correlator.carrier(-shift)
            total += (unshifted + correlator.invert(through_second, shift)[:, : problem.length]).real
        else:
            total += correlator.invert(through_first.add_(through_second), 0)[:, : problem.length]
    for neighbour in correlator.neighbours:
        neighbour.add_gradient(codes, penalty, total, tallies[CROSS])
    return total, tallies.cpu().numpy()


def _share_of(
    correlator: Correlator, spectra: Spectra, conjugates: Spectra, shift: float, penalty: Penalty, blocks: list[Block]
) -> _Share:
    strips = np.array([strip for block in blocks for strip in block.strips])
    firsts, seconds = (slice(int(codes.min()), int((codes + strips[:, 2]).max())) for codes in strips.T[:2])
    through_first, through_second = torch.zeros_like(spectra[0][firsts]), torch.zeros_like(spectra[0][seconds])
    tallies = torch.zeros(2, 2, device=correlator.device)
    for block in blocks:
        folds, values = correlator.sidelobes.folds(block.part, shift), correlator.aperiodic(spectra, block, shift)
        correlator.unfold(penalty.slope(correlator.fold(values, folds), block.part, tallies[block.part]), folds, values)
        if shift and block.part == AUTO:
            values *= 2  # it stands for −shift too
        slopes = torch.fft.fft(values) if shift else torch.fft.rfft(values)
        for rows, first, second in block.slices():
            own = through_first[first.start - firsts.start : first.stop - firsts.start]
            own.addcmul_(slopes[rows], conjugates[1][second])
            own = through_second[second.start - seconds.start : second.stop - seconds.start]
            own.addcmul_(slopes[rows], conjugates[0][first])
    if shift:
        tallies[AUTO] *= 2
    return _Share(firsts, through_first, seconds, through_second, tallies)


def warm_up(problem: Problem) -> None:
    warm_up_lanes(problem)
    derivatives.warm_up(bool(problem.neighbours))


def listed_gradient(
    scanner: Scanner, tables: sparse.Tables, codes: Tensor, hinge: Hinge, most: int
) -> tuple[Tensor, Tallies] | None:
    """The same for a hinge on a CPU, or None if far more than `most` sidelobes pass it. `codes` include the kept."""
    listing, floor = scanner(codes.numpy(), hinge.threshold(CROSS), most)
    if floor > hinge.threshold(CROSS):
        return None
    auto, heights, copies = (
        listing.first == listing.second,
        np.abs(listing.values),
        listing.copies(scanner.layers, codes.shape[1]),
    )
    excess = copies * (heights - np.where(auto, np.float32(hinge.threshold(AUTO)), np.float32(hinge.threshold(CROSS))))
    tallies = np.array(
        [[each.sum(where=part, dtype=np.float64) for each in (copies, excess)] for part in (auto, ~auto)]
    )
    excess[auto] *= hinge.stiffness(AUTO)
    slopes = listing.values * (excess / heights)
    total = derivatives.derivatives(codes.numpy(), scanner.size, listing, slopes, tables, scanner.map)
    return torch.from_numpy(total), tallies
