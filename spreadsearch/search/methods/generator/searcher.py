"""The race between constructions.

The first step scores one family of each. Then come laps, in which each construction that is near the lead gets a round
of choosing, from four times as many candidates as before. Once those cannot grow, the lap does. Half of it tries other
generators of the construction, such as other preferred pairs, and half is one long round for the best of them.
"""

import math
from dataclasses import asdict
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import field_validator

from spreadsearch.codes.constructions.registry import CONSTRUCTIONS
from spreadsearch.codes.constructions.table import GeneratorTable
from spreadsearch.codes.family import Family
from spreadsearch.codes.polynomials import Delays
from spreadsearch.codes.repeats import repeats
from spreadsearch.metrics.fast import costs
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.methods.generator.candidates import TABLE_BYTES, AllPhases, Sampled, candidates_for
from spreadsearch.search.methods.generator.choosing import EMPTY, Choice, LowestPeak, LowestSum, Position
from spreadsearch.search.methods.generator.drawing import Draw, draw_codes, draw_family, points_matter, usable
from spreadsearch.search.methods.generator.entrants import Entrant, entrants
from spreadsearch.search.searcher import Searcher, Stage, State
from spreadsearch.settings import Settings

FAMILIES = ("any", *(name for name, kind in CONSTRUCTIONS.items() if kind.family))
GROWTH = 4  # of the work, from lap to lap
LAST_GROWTH, MOST_ROUNDS = 12, 512  # laps stop growing at these
FIRST_ROUND_SECONDS = 0.05  # for its greedy choice. Like all times here, by fixed estimates.
STEP_SECONDS = 0.05
BRIEF_SECONDS = 0.5  # families that are scored this quickly are all scored in the first step, whatever the budget
MARGIN = 0.5  # by which a construction may trail the leader and still get its first round. It shrinks with each lap.
ABOVE_FLOOR = 80  # sidelobes of each random code. No choice gets a peak that low.
FLOOR_SHARE = 0.96  # of the best peak so far, after the first lap


class GeneratorParameters(Settings):
    family: str = "any"
    delays: tuple[Delays, ...] = ()

    @field_validator("family")
    @classmethod
    def _check_family(cls, family: str) -> str:
        if family.lower() not in FAMILIES:
            raise ValueError(f"use one of {', '.join(FAMILIES)}, not {family!r:.40}")
        return family.lower()

    @field_validator("delays", mode="before")
    @classmethod
    def _read_delays(cls, delays: Any) -> Any:
        """Also "3,10 2,3,6,8,9,10", since a list in a job file is a grid; and one register needs no outer list."""
        if isinstance(delays, str):
            return [text.split(",") for text in ",".join(map(str.strip, delays.split(","))).replace(";", " ").split()]
        return [delays] if isinstance(delays, list | tuple) and delays and isinstance(delays[0], int) else delays


class Generator(Searcher):
    Parameters: ClassVar[type[Settings]] = GeneratorParameters
    uses_start = False
    saved = ("lap", "waiting", "records", "favourites", "round", "position", "winner")

    def begin(self) -> None:
        self.entrants = entrants(self.problem, self.parameters.family, self.parameters.delays)
        self.lap = 0
        self.waiting: list[list[int]] = []  # the lap's further rounds: the entrant, how many codes, and its patience
        self.records = [math.inf] * len(self.entrants)
        self.favourites = [0] * len(self.entrants)  # the generator that set each record
        self.round: dict[str, Any] = {}
        self.position: dict[str, Any] = {}
        self._choice: Choice | None = None
        self._note_winner(self.entrants[0].sure)

    @classmethod
    def check(cls, problem: Problem, parameters: Any) -> None:
        entrants(problem, parameters.family, parameters.delays)

    @classmethod
    def memory_bytes(cls, problem: Problem, parameters: Any) -> int:
        most = max(entrant.sure.generator.count for entrant in entrants(problem, parameters.family, parameters.delays))
        codes = max(2 * problem.size, min(most * problem.length, Sampled.most_codes(problem)))
        return 40 * codes * problem.length + max(
            32 * codes * problem.size, min(codes * problem.length * problem.size, TABLE_BYTES)
        )

    @classmethod
    def step_seconds(cls, problem: Problem, parameters: Any) -> float:
        one_round = 16 * costs.family_seconds(problem)
        return max(min(STEP_SECONDS, one_round), one_round / 60)

    def generator_table(self) -> GeneratorTable:
        drawn = self._winner()
        return GeneratorTable.of(drawn.generator, drawn.members, drawn.points)

    @property
    def detail(self) -> str:
        return self._winner().generator.description

    def unjudged(self) -> Family | None:
        return None if self.best_score < math.inf else self._winner().codes()

    def step(self, stage: Stage) -> None:
        if not self.lap:
            self._score_one_of_each(stage)
        else:
            self.round = self.round or self._next_round()
            self._choice = self._choice or self._build_choice()
            self._go_on(stage)
        self.finished = self.best_score == 0

    def load(self, state: State) -> None:
        super().load(state)
        self._choice = None

    def _score_one_of_each(self, stage: Stage) -> None:
        problem, brief = self.problem, costs.family_seconds(self.problem) < BRIEF_SECONDS
        for index, entrant in enumerate(self.entrants):
            if not index or brief or not stage.must_end():
                generator = entrant.generators[int(self.random.integers(len(entrant.generators)))]
                drawn = draw_family(problem, generator, self.random)
                self._enter(index, drawn if len(drawn.members) == problem.size else entrant.sure)
        # The codes that `generate` gives stand too, so that no design is worse than those.
        for index in self._near_the_lead():
            usual = Draw(self.entrants[index].generators[0], np.arange(problem.size), np.zeros(problem.size, np.int64))
            if (brief or not stage.must_end()) and usable(problem, usual).all():
                self._enter(index, usual)
        self._plan_lap()

    def _near_the_lead(self) -> list[int]:
        allowed = min(self.records) * (1 + MARGIN / GROWTH ** min(self.lap, 2))
        return [index for index in np.argsort(self.records, kind="stable").tolist() if self.records[index] <= allowed]

    def _plan_lap(self) -> None:
        problem, size = self.problem, self.problem.size
        for index in self._near_the_lead():
            generator = self.entrants[index].sure.generator
            kind = candidates_for(problem, generator)
            points = generator.points if kind is Sampled and points_matter(problem, generator) else 1
            most = max(size + size // 4, min(generator.count * points, kind.most_codes(problem)))
            first = max(2 * size, int(FIRST_ROUND_SECONDS / (kind.code_seconds(problem) * (size + len(problem.kept)))))
            wanted = min(first, most) * GROWTH ** min(self.lap, LAST_GROWTH)
            half = min(wanted // most // 2, MOST_ROUNDS)
            tries = half * (len(self.entrants[index].generators) > 1)
            self.waiting += [[index, most, 1]] * tries + [[index, min(wanted, most), max(1, 2 * half - tries)]]
        self.lap += 1

    def _next_round(self) -> dict[str, Any]:
        if not self.waiting:
            self._plan_lap()
        index, codes, patience = self.waiting.pop(0)
        self.position = asdict(Position([EMPTY] * self.problem.size, patience * (self.problem.size + 20)))
        variant, seed = self.random.integers([len(self.entrants[index].generators), 1 << 62]).tolist()
        variant = self.favourites[index] if patience > 1 else variant
        return {"entrant": index, "variant": variant, "seed": seed, "codes": codes, "floor": self._floor(index)}

    def _floor(self, index: int) -> float:
        """Peaks below it need not be told apart. The higher it is, the quicker a round."""
        problem, record = self.problem, self.records[index]
        if not problem.norm.takes_greatest:
            return 0.0
        estimate = problem.level_passed_by(ABOVE_FLOOR * problem.size)
        return min(estimate, 0.8 * record) if self.lap == 1 else min(FLOOR_SHARE * record, record - 4)

    def _build_choice(self) -> Choice:
        """The round's candidates follow from its seed, and its table from its position, so neither is saved."""
        problem, plan = self.problem, self.round
        entrant: Entrant = self.entrants[plan["entrant"]]
        kind, random = candidates_for(problem, entrant.sure.generator), np.random.default_rng(plan["seed"])
        for generator in (entrant.generators[plan["variant"]], entrant.sure.generator):
            drawn = draw_codes(problem, generator, random, plan["codes"], once_each=kind is AllPhases)
            if len(drawn.firsts) >= problem.size:
                break
        else:
            drawn = entrant.sure
        candidates = kind(problem, drawn, max(plan["floor"], 0), self.map)
        choice = LowestPeak if problem.norm.takes_greatest else LowestSum
        return choice(candidates, Position(**self.position), self.random)

    def _go_on(self, stage: Stage) -> None:
        choice, problem = self._choice, self.problem
        assert choice is not None
        move_seconds = 1e-4 + choice.candidates.code_seconds(problem) * len(choice.candidates.drawn.members)
        for _ in range(int(np.clip(STEP_SECONDS / move_seconds, 1, problem.size))):
            if (score := choice.move()) is not None:
                self._enter(self.round["entrant"], choice.candidates.picked(choice.position.chosen), score)
            if choice.position.ended or stage.must_end():
                break
        self.position = asdict(choice.position)
        if choice.position.ended:
            self.round, self._choice = {}, None

    def _enter(self, index: int, drawn: Draw, score: float = math.nan) -> None:
        if score >= self.records[index]:
            return
        family, record = drawn.codes(), self.best_score
        if self.problem.family_violation(family).any() or repeats(family, self.problem.kept):
            return
        if math.isnan(score):
            score = self.judge(family)
        else:
            self.offer(family, score)
        if score < self.records[index]:
            self.records[index], self.favourites[index] = score, self.round.get("variant", 0)
        if self.best_score < record:
            self._note_winner(drawn)

    def _note_winner(self, drawn: Draw) -> None:
        generator = drawn.generator
        fields = {key: getattr(generator, key) for key in type(generator).model_fields}
        self.winner: list[Any] = [generator.name, fields, drawn.members.tolist(), drawn.points.tolist()]

    def _winner(self) -> Draw:
        name, fields, members, points = self.winner
        return Draw(CONSTRUCTIONS[name].parse(fields), np.array(members), np.array(points))


class SubsetParameters(Settings):
    construction: Literal["gold", "weil", "kasami", "truncated-gold", "padded-weil"] | None = None

    @property
    def family(self) -> str:
        return self.construction or "any"

    @property
    def delays(self) -> tuple[Delays, ...]:
        return ()


class Subset(Generator):
    """The same search, under the name and the parameter that stored jobs and results have for it."""

    Parameters = SubsetParameters
    revision = 2
