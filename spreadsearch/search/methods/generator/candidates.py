"""The codes that a round chooses from, and what each of them would cost beside a given code."""

from abc import ABC, abstractmethod
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import fft

from spreadsearch.codes.constructions.base import Construction, Integers
from spreadsearch.metrics.blocks import BlockMap
from spreadsearch.metrics.fast import costs
from spreadsearch.metrics.fast.batch import scan_serves
from spreadsearch.metrics.fast.correlator import Block, Correlator
from spreadsearch.metrics.fast.lane_scan import LaneScanner
from spreadsearch.metrics.norms.peak import Peak
from spreadsearch.metrics.problem import Problem
from spreadsearch.metrics.sidelobes import AUTO, CROSS
from spreadsearch.search.methods.generator import phase_kernels
from spreadsearch.search.methods.generator.drawing import Draw, constraints_ignore_points, points_matter

Code = NDArray[np.int8]
Costs = NDArray[Any]  # one for each candidate

TABLE_BYTES = 1 << 28  # of the costs of every candidate with every chosen code
POOL_CHIPS = 1 << 24
BLOCK_SECONDS = (1e-3, 0.05)  # enough to repay a thread, and short enough to heed a stop


class Candidates(ABC):
    """Under a norm that sums, costs are its merged terms. Under one that takes the greatest they only rise with the
    score, alike for auto- and cross-correlation, and need not tell apart the scores below `floor`."""

    barred: float  # a cost above all others
    reach = 0  # how many candidates on either side of one are nearly the same code

    def __init__(self, problem: Problem, drawn: Draw, floor: float, map: BlockMap) -> None:
        self.problem, self.drawn, self.floor, self.map = problem, drawn, floor, map

    @staticmethod
    @abstractmethod
    def code_seconds(problem: Problem) -> float:
        """Roughly what `cross` takes on one core, for each code drawn."""

    @staticmethod
    @abstractmethod
    def most_codes(problem: Problem) -> int: ...

    @abstractmethod
    def picked(self, candidates: list[int]) -> Draw: ...

    @abstractmethod
    def of_same_member(self, candidate: int) -> slice | Integers: ...

    @abstractmethod
    def auto(self) -> Costs: ...

    @abstractmethod
    def cross(self, code: Code) -> Costs: ...

    def beside_neighbours(self) -> list[Costs]:
        return []

    @abstractmethod
    def at_lag_0(self, code: Code) -> Costs:
        """Each candidate's correlation with the code."""


class AllPhases(Candidates):
    """Every cyclic shift of every member drawn. A cost is the excess of a peak over the floor, in a byte."""

    barred, reach = 255, 32

    def __init__(self, problem: Problem, drawn: Draw, floor: float, map: BlockMap) -> None:
        super().__init__(problem, drawn, floor, map)
        self._parents = drawn.generator.parents(drawn.members)
        self._windows = phase_kernels.windows_of(self._parents)
        self._folds = np.array([(fold.head, fold.tail) for fold in problem.sidelobes.folds()], np.int16)
        count, seconds = len(self._parents), self.code_seconds(problem)
        each = max(1, int(np.clip(count * seconds / (2 * map.workers), *BLOCK_SECONDS) / seconds))
        self._blocks = [slice(first, first + each) for first in range(0, count, each)]

    @staticmethod
    def serves(problem: Problem, generator: Construction) -> bool:
        sidelobes, length = problem.sidelobes, problem.length
        every_lag = all(fold.start <= (not fold.head) and fold.stop == length for fold in sidelobes.folds())
        at_rest = len(sidelobes.shifts) == 1 and sidelobes.whole and every_lag
        fits = 2 < length <= phase_kernels.LONGEST and problem.size**2 * length <= 4 * TABLE_BYTES
        shifts = points_matter(problem, generator) and constraints_ignore_points(problem, generator)
        return type(problem.norm) is Peak and at_rest and fits and shifts and not problem.neighbours

    @staticmethod
    def code_seconds(problem: Problem) -> float:
        return 1e-12 * problem.length * (problem.length + 4000)

    @staticmethod
    def most_codes(problem: Problem) -> int:
        return min(POOL_CHIPS // 2, TABLE_BYTES // problem.size) // problem.length

    def picked(self, candidates: list[int]) -> Draw:
        rows, points = np.divmod(candidates, self.problem.length)
        return Draw(self.drawn.generator, self.drawn.members[rows], points)

    def of_same_member(self, candidate: int) -> slice:
        first = candidate - candidate % self.problem.length
        return slice(first, first + self.problem.length)

    def auto(self) -> Costs:
        peaks = np.empty(self._parents.shape, np.int16)

        def work(block: slice) -> None:
            twice = np.tile(self._parents[block], 2).astype(np.int16)
            phase_kernels.auto_peaks(twice, twice[:, ::-1].copy(), self._folds, self._scratch(), peaks[block])

        list(self.map(work, self._blocks))
        weighted = np.ceil(self.problem.objective.auto_weight * np.arange(self.problem.length + 1))
        return np.asarray(np.clip(weighted - int(self.floor), 0, self.barred).astype(np.uint8)[peaks.ravel()])

    def cross(self, code: Code) -> Costs:
        fixed, floor = phase_kernels.words_of(code), min(int(self.floor), self.problem.length)
        excess = np.empty(self._parents.shape, np.uint8)

        def work(block: slice) -> None:
            phase_kernels.cross_excess(fixed, self._windows[block], self._folds, floor, self._scratch(), excess[block])

        list(self.map(work, self._blocks))
        return excess.ravel()

    def at_lag_0(self, code: Code) -> Costs:
        products = self._spectra * fft.rfft(code.astype(np.float32)).conj()
        return np.asarray(fft.irfft(products, self.problem.length).round().ravel())

    @cached_property
    def _spectra(self) -> NDArray[np.complex64]:
        return np.asarray(fft.rfft(self._parents.astype(np.float32)))

    def _scratch(self) -> NDArray[np.int16]:
        return np.empty((5, self._windows.shape[1]), np.int16)


class Sampled(Candidates):
    """The general path: just the codes drawn, each at its own point, under any sidelobes and any norm."""

    barred = np.inf

    def __init__(self, problem: Problem, drawn: Draw, floor: float, map: BlockMap) -> None:
        super().__init__(problem, drawn, floor, map)
        self._codes, self._correlator = drawn.codes().astype(np.float32), Correlator(problem, "cpu", map)
        count, rows = len(self._codes), self._correlator.block_rows
        self._tiles = [(first, min(rows, count - first)) for first in range(0, count, rows)]
        self._conjugates: dict[bool, torch.Tensor] = {}  # of the codes' spectra: at rest, and for any other shift

    @staticmethod
    def code_seconds(problem: Problem) -> float:
        whole = (
            costs.family_seconds(problem)
            if _scanned(problem) and not problem.neighbours
            else costs.pairwise_seconds(problem)
        )
        return whole / (problem.size + problem.cross_pairs)

    @staticmethod
    def most_codes(problem: Problem) -> int:
        return min(POOL_CHIPS // problem.length, TABLE_BYTES // (32 * problem.size), 1 << 16)

    def picked(self, candidates: list[int]) -> Draw:
        return self.drawn.take(candidates)

    def of_same_member(self, candidate: int) -> Integers:
        return np.flatnonzero(self.drawn.members == self.drawn.members[candidate])

    def auto(self) -> Costs:
        correlator, norm, sidelobes = self._correlator, self.problem.norm, self.problem.sidelobes

        def work(tile: tuple[int, int]) -> torch.Tensor:
            codes, block = torch.from_numpy(self._codes[tile[0] : sum(tile)]), Block(AUTO, [(0, 0, tile[1])])
            layers = [correlator.pair_totals(correlator.spectra(codes, f), block, f) for f in sidelobes.shifts]
            return norm.merged(torch.stack(layers), 0)

        if not sidelobes.folds(AUTO):
            return np.zeros(len(self._codes))
        totals = torch.cat([*correlator.map(work, self._tiles)]).numpy()
        return norm.score(totals, 0.0) if norm.takes_greatest else totals

    def cross(self, code: Code) -> Costs:
        if _scanned(self.problem):
            return self._scanned_peaks(code)
        correlator, norm, layers = self._correlator, self.problem.norm, []
        blocks = [Block(CROSS, [(0, first, count)]) for first, count in self._tiles]
        for shift in self.problem.sidelobes.shifts:
            if bool(shift) not in self._conjugates:
                self._conjugates[bool(shift)] = correlator.spectra(torch.from_numpy(self._codes), shift)[1]
            shifted = correlator.spectra(torch.tensor(code[None], dtype=torch.float32), shift)[0]
            spectra = shifted.expand(len(self._codes), -1), self._conjugates[bool(shift)]
            layers.append(torch.cat([*correlator.map(partial(correlator.pair_totals, spectra, shift=shift), blocks)]))
        totals = norm.merged(torch.stack(layers), 0).numpy()
        return norm.score(0.0, totals) if norm.takes_greatest else totals

    def beside_neighbours(self) -> list[Costs]:
        norm, codes = self.problem.norm, torch.from_numpy(self._codes)[None]
        totals = [neighbour.totals(codes).numpy() for neighbour in self._correlator.neighbours]
        return [norm.score(0.0, each) for each in totals] if norm.takes_greatest else totals

    def at_lag_0(self, code: Code) -> Costs:
        return np.asarray(self._codes @ code.astype(np.float32))

    def _scanned_peaks(self, code: Code) -> Costs:
        peaks = np.empty(len(self._codes))
        for first, count in self._tiles:
            codes = np.concatenate([code[None], self._codes[first : first + count]], dtype=np.float32)
            listing, floor = self._scanner(codes, self.floor, codes.size)
            peaks[first : first + count] = floor
            np.maximum.at(peaks, first + listing.second.astype(np.int64) - 1, np.abs(listing.values))
        return peaks

    @cached_property
    def _scanner(self) -> LaneScanner:
        return LaneScanner(self.problem.sidelobes, 1, 1.0, self.map, between=True)


def candidates_for(problem: Problem, generator: Construction) -> type[Candidates]:
    return AllPhases if AllPhases.serves(problem, generator) else Sampled


def _scanned(problem: Problem) -> bool:
    """A scan transforms its codes anew each time, which only the many shifts of Doppler repay."""
    return len(problem.sidelobes.shifts) > 1 and scan_serves(problem, "cpu")
