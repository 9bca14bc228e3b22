"""`relax`: descend on real chips in [−1, 1] while they slowly harden to ±1, then finish by exact flips.

Each chip is the mean of a random sign, so this is the objective of NES with the sampling noise removed. Heavy-ball
descent moves every chip at once. For each code, a controller cancels the gradient's pull towards zero and raises the
mean power along a schedule that is fitted to the budget. Small problems get many such rounds, large ones a single one.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spreadsearch.codes.family import Family
from spreadsearch.metrics.fast import costs, sparse
from spreadsearch.metrics.fast.correlator import BLOCK_VALUES
from spreadsearch.metrics.fast.scan import lanes_serve
from spreadsearch.metrics.norms.hinge import Hinge
from spreadsearch.metrics.norms.penalty import Penalty, Tallies
from spreadsearch.metrics.problem import Problem
from spreadsearch.search import repair
from spreadsearch.search.methods.relax import gradient
from spreadsearch.search.methods.relax.parameters import RelaxParameters
from spreadsearch.search.methods.watch import watch_list
from spreadsearch.search.methods.watch.watch_list import WatchList
from spreadsearch.search.searcher import Searcher, Stage, State
from spreadsearch.search.starts import legendre_start, suits_legendre, weil_start
from spreadsearch.search.variety import admissible

MOST_LISTED = 120  # active sidelobes of a pair at one shift; with more, an FFT gives the gradient sooner
MOST_A_CHIP = 4  # active sidelobes that a list has room for
# Of a step of flips. Softer sweeps make room for hard ones, but flip so many chips that unlisted sidelobes can rise.
ROOM_MAKING, CLEARING = (0.4, 1.0), (1.0, 1.0)
LEAST_FLIP_STEPS = 7  # the time of this many steps of descent is left for the flips, however few steps there are
STEPS_A_CHECK = 10  # scoring takes half a step, so a round of few steps is checked less often


def _lists_sidelobes(problem: Problem, device: str) -> bool:
    """Whether the gradient may come from a scan. That kernel serves the hinge, on a CPU."""
    return problem.norm.penalty is Hinge and lanes_serve(problem, device)


class Relax(Searcher):
    Parameters = RelaxParameters
    revision = 2
    uses_gpu = True
    saved = (
        "chips", "velocity", "last_move", "last_gradient", "multipliers", "controls", "step_scale", "few_active",
        "round_start", "round_steps", "checks", "judged", "polishing", "round_best", "idle_sweeps",
    )  # fmt: skip

    parameters: RelaxParameters
    chips: Tensor
    controls: list[float]
    round_start: float  # the share of the budget at which the round began
    round_steps: int
    checks: int
    polishing: bool

    def begin(self) -> None:
        problem = self.problem
        self.correlator, self.penalty = self.scorer.correlator, problem.norm.penalty
        self.flip_share = self.parameters.flip_share * watch_list.serves(problem)
        # Past this many steps, a fresh round is worth more than a slower one.
        self.longest_round = self.parameters.longest_round or max(100, (problem.size * problem.length) ** 2 // 2000)
        self.lists = _lists_sidelobes(problem, self.device)
        pairs = problem.size + problem.cross_pairs + problem.neighbour_sidelobes // problem.length
        self.most_active = MOST_LISTED * pairs * len(problem.sidelobes.shifts)
        self._begin_round(0.0)
        self.judged = self.start is not None  # the chips as they stand have nothing new to offer

    @classmethod
    def warm_up(cls, problem: Problem) -> None:
        super().warm_up(problem)
        if watch_list.serves(problem):
            watch_list.warm_up(problem)
        if _lists_sidelobes(problem, "cpu"):
            gradient.warm_up(problem)

    @classmethod
    def memory_bytes(cls, problem: Problem, parameters: RelaxParameters) -> int:
        chips = (problem.size + len(problem.kept)) * problem.length
        block = min(BLOCK_VALUES["cuda"], chips * problem.size)  # on a CPU, room for the blocks of many threads
        listed = watch_list.most_listed(problem, parameters) * watch_list.serves(problem)
        return (
            (250 if len(problem.sidelobes.shifts) > 1 else 150) * chips + 32 * block + watch_list.ENTRY_BYTES * listed
        )

    @classmethod
    def step_seconds(cls, problem: Problem, parameters: RelaxParameters) -> float:
        dense, shifts = 1.5 * costs.pairwise_seconds(problem), len(problem.sidelobes.shifts)
        scan = costs.whole_scan_seconds(problem)
        # About one sidelobe for each chip passes the threshold, and fewer at rest. Each costs a pass over two codes.
        listed = scan + problem.size * problem.length * (1e-7 + 1e-10 * problem.length) * (1 if shifts > 1 else 0.4)
        return min(dense, listed) if _lists_sidelobes(problem, "cpu") else dense

    def step(self, stage: Stage) -> None:
        if self.polishing:
            self._polish(stage)
            return
        # The round follows the budget, unless that would make it longer than is useful.
        step_share = (stage.spent - self.round_start) / max(self.round_steps, 1)
        flip_share = self.flip_share and max(self.flip_share, min(0.25, LEAST_FLIP_STEPS * step_share))
        share = (1 - self.round_start) * (1 - flip_share)
        by_budget = (stage.after - self.round_start) / share if share > 0 else 1.0
        progress = min(1.0, max(by_budget, (self.round_steps + 1) / self.longest_round))
        self._descend(progress)
        self.judged = False
        checks_due = min(progress * self.parameters.checks, self.round_steps / STEPS_A_CHECK)
        if checks_due >= self.checks + 1 or progress == 1:
            self.checks += 1
            family = self._rounded()
            self._offer(family, self.scorer.family_totals(family, self.controls[0] if self.lists else None))
        if progress == 1 and self.flip_share:
            self.chips, self.polishing = self.chips.new_tensor(family), True
        elif progress == 1 and stage.after < 1:
            self._begin_round(stage.after)

    @property
    def chosen_parameters(self) -> dict[str, float]:
        return watch_list.chosen_parameters(self.problem, self.parameters) | {"longest_round": self.longest_round}

    def unjudged(self) -> Family | None:
        return None if self.judged else self._rounded()

    def load(self, state: State) -> None:
        if "boldness" in state:  # revision 1, which also had a multiplier for each constraint, whether asked for or not
            state["step_scale"] = state.pop("boldness")
            state["multipliers"] = state["multipliers"][
                [True, self.problem.objective.balanced, self.problem.objective.asz]
            ]
        super().load(state)

    def _begin_round(self, spent: float) -> None:
        problem = self.problem
        chips = 2 * self.random.standard_normal((problem.size, problem.length), np.float32)
        start, first_chips = self.start, self.parameters.first_chips
        if start is None and first_chips == "auto" and suits_legendre(problem):
            start, _ = legendre_start(problem, self.seed, self.random)
        elif start is None and first_chips == "weil" and not spent:  # later rounds gain more by variety
            start = weil_start(problem, self.random)
        if start is not None:
            chips = start * (1 - 0.05 * np.abs(chips)).clip(min=0.1)
        self.chips = torch.from_numpy(chips).to(self.device).clamp_(-1, 1)
        self.velocity, self.last_move, self.last_gradient = (torch.zeros_like(self.chips) for _ in range(3))
        # For each code: its power, then each constraint.
        self.multipliers = self.chips.new_zeros(1 + len(problem.constraints), problem.size, 1)
        self.controls, self.step_scale = self.penalty.first_controls(problem), self.parameters.step_scale
        self.round_start, self.round_steps, self.checks = spent, 0, 0
        self.few_active = self.chips.numel() < self.most_active
        self.polishing, self.round_best, self.idle_sweeps = False, math.inf, 0

    def _descend(self, progress: float) -> None:
        chips, steepest = self.chips, self.parameters.steepest
        powers = chips.square().mean(1, keepdim=True).clamp_(min=0.1)
        free = 1 - float(chips.abs().floor_().mean())
        penalty = self.penalty(self.problem, 1 - float(powers.mean()) ** 2, self.controls)
        slope, tallies, penalty = self._gradient(penalty)
        self.round_steps += 1
        radial = (slope * chips).mean(1, keepdim=True) / powers
        size = self.step_scale * penalty.step_size(tallies, float(radial.mean()), free)
        self.controls, self.few_active = penalty.next_controls(tallies), bool(tallies[:, 0].sum() < self.most_active)

        # Heavy-ball descent is stable while step × curvature < 2 (1 + momentum). A growing mode soon dominates the
        # move, so the curvature along the move warns of it.
        bend = float(size * _dot(slope, self.last_move) - _dot(self.last_gradient, self.last_move))
        too_steep = bend > steepest * (float(_dot(self.last_move, self.last_move)) + 1e-12)
        if too_steep:
            self.velocity *= 0.5
        self.step_scale = min(2 * self.parameters.step_scale, self.step_scale * (0.8 if too_steep else 1.01))
        self.last_gradient = slope.mul_(size)

        force = torch.addcmul(self._constraint_force(free) - slope, size * radial + self.multipliers[0], chips)
        momentum = 1 - min(0.25, max(0.03, progress / self.round_steps / self.parameters.memory))
        self.velocity.mul_(momentum).add_(force.nan_to_num_()).clamp_(-1, 1)
        self.chips = self._hardened(chips + self.velocity, progress)
        self.velocity *= self.chips.abs() <= 1  # the walls are inelastic
        self.last_move = self.chips.clamp_(-1, 1) - chips

    def _gradient(self, penalty: Penalty) -> tuple[Tensor, Tallies, Penalty]:
        """With the penalty that it is of: a threshold is raised where a list would not fit and FFTs would be slow."""
        codes, most = self.correlator.with_kept(self.chips), min(self.most_active, MOST_A_CHIP * self.chips.numel())
        while isinstance(penalty, Hinge) and self.lists and self.few_active:
            if listed := gradient.listed_gradient(
                self.scorer.scanner, sparse.tables_of(self.problem), codes, penalty, most
            ):
                return *listed, penalty
            if most == self.most_active:
                break
            penalty = replace(penalty, controls=[1.1 * penalty.controls[0] + 1])
        return *gradient.dense_gradient(self.correlator, self.chips, penalty), penalty

    def _hardened(self, chips: Tensor, progress: float) -> Tensor:
        """Scale each code to the scheduled power, by one Newton step: only chips inside the walls respond."""
        parameters = self.parameters
        # A short round cannot harden chips that have melted far, and a given start should not melt.
        steps = self.round_steps / max(progress, 1e-9)
        melted = 0.1 if self.start is not None else min(0.2, 0.1 * (steps / 40) ** 0.5)
        first = parameters.first_power or 1 - melted
        wanted = 1 - (1 - first) * (1 - progress) ** parameters.hardening
        squares = chips.square().clamp_(max=1)
        response = 2 * squares.frac().mean(1, keepdim=True) + 0.002
        growth = ((wanted - squares.mean(1, keepdim=True)) / response).clamp_(-0.2, 1)
        self.multipliers[0] += 0.25 * growth  # learn the outward push that makes scaling needless
        return chips.mul_(1 + growth)

    def _constraint_force(self, free: float) -> Tensor | float:
        """An augmented Lagrangian, which leaves the rounded codes a flip or two from their constraints."""
        force: Tensor | float = 0.0
        for multipliers, constraint in zip(self.multipliers[1:], self.problem.constraints, strict=True):
            if pull := constraint.force(self.chips):
                excess = pull[0] / (self.problem.length * (free + 0.03))
                multipliers += 0.05 * excess
                force = force - (0.5 * excess + multipliers) * pull[1]
        return force

    def _polish(self, stage: Stage) -> None:
        penalty = self.penalty(self.problem, 0.0, self.controls)
        hardness = CLEARING if self.idle_sweeps % 3 else ROOM_MAKING
        family = self._watch_list.improved(self._signs(), penalty.auto_weight, hardness, self.random, stage.must_end)
        totals = self._watch_list.totals(family)
        self.chips, self.controls = self.chips.new_tensor(family), penalty.controls_for(*totals)
        score = self._offer(family, totals)
        self.idle_sweeps = 0 if score < self.round_best else self.idle_sweeps + 1
        self.round_best = min(score, self.round_best)
        # Another round needs about as long as this one took.
        if self.idle_sweeps >= self.parameters.patience and 1 - stage.after > (stage.after - self.round_start) / 2:
            self._begin_round(stage.after)

    def _signs(self) -> Family:
        return torch.where(self.chips < 0, -1, 1).to(torch.int8).cpu().numpy()

    def _rounded(self) -> Family:
        # The least certain chips go first; among hard ones, those that the gradient holds least.
        prices = self.chips.abs() - 0.1 * self.last_gradient.nan_to_num() * self.chips
        family = repair.repaired(self.problem, self._signs(), prices.cpu().numpy())
        return admissible(self.problem, family, np.random.default_rng([self.seed, self.round_steps]))

    def _offer(self, family: Family, totals: NDArray[np.float64]) -> float:
        score = float(self.problem.norm.score(*totals))
        self.offer(family, score)
        self.judged, self.finished = True, self.best_score == 0
        return score

    @cached_property
    def _watch_list(self) -> WatchList:
        return WatchList(self.problem, self.parameters, self.device, self.map)


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return torch.dot(first.flatten(), second.flatten())
