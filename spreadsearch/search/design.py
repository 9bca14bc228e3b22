"""One design: its objective, its course from a plan to a written family, and its result."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from spreadsearch.codes.family import Family
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.metrics.blocks import Interrupted
from spreadsearch.metrics.exact.deployed import Closest, against_deployed
from spreadsearch.metrics.exact.score import assess
from spreadsearch.metrics.norms.base import Norm
from spreadsearch.metrics.objective import Objective
from spreadsearch.metrics.problem import Problem, greatest_doppler
from spreadsearch.search.delivery import Delivery
from spreadsearch.search.outcome import Outcome
from spreadsearch.search.resuming import Checkpoint
from spreadsearch.stopping import stop_request

if TYPE_CHECKING:
    from spreadsearch.search.plan import Plan

USUAL_DOPPLER = 8800.0  # hertz between two satellites at L1, for a receiver at rest


@dataclass(frozen=True)
class Design:
    """The best family found, and what each method and baseline reached."""

    method: str  # the one that won
    outcomes: dict[str, Outcome]  # of each method and baseline, with the winner first
    problem: Problem  # the length, size, objective, kept codes and neighbours
    interrupted: bool  # whether it was stopped early
    labelled: LabelledFamily  # the family with its PRNs, provenance and any generator's table, for `write_family`
    checked_doppler: float | None = None  # in hertz, if there was a chip rate but no Doppler in the objective
    doppler_peaks: dict[str, float] = field(default_factory=dict)  # the family's peaks over that range
    deployed: dict[str, Closest] = field(default_factory=dict)  # its peak with each signal in orbit of its length

    @property
    def family(self) -> Family:
        """The ±1 chips as int8, one code a row."""
        return self.outcomes[self.method].family

    @property
    def score(self) -> float:
        """The objective's value, recomputed from the chips. Lower is better."""
        return self.outcomes[self.method].score

    @property
    def figures(self) -> dict[str, float]:
        """Those of `measure`."""
        return self.outcomes[self.method].figures


def carry_out(
    plan: "Plan",
    checked: Objective | None = None,
    watch: Callable[[str, float, float], None] | None = None,
    delivery: Delivery | None = None,
    checkpoint: Checkpoint | None = None,
) -> Design:
    """`checked` is an objective under which the result's peaks are found too."""
    from spreadsearch.search.contest import Contest  # it needs torch and Numba

    problem, delivery = plan.problem, delivery or Delivery()
    with stop_request(patient=True) as stop:
        contest = Contest(plan, stop, watch, checkpoint)
        contest.run()
        interrupted, (_, written, table) = stop.is_set(), contest.leader()
        labelled = delivery.deliver(written, table)  # at once, since scoring what a stop left can take long
        if checkpoint and interrupted:
            checkpoint.note_outputs()
        outcomes = contest.finish()
        method, best = next(iter(outcomes.items()))
        if best.family is not written:
            labelled = delivery.deliver(best.family, best.table)
        if checkpoint:
            (checkpoint.note_outputs if interrupted else checkpoint.remove)()
        result = Design(method, outcomes, problem, interrupted, labelled)
        with suppress(Interrupted):
            if not interrupted:
                map = contest.reporting("it against signals in orbit", best.score, heeded=0)
                result = replace(result, deployed=against_deployed(best.family, map))
            if checked and not interrupted:
                map = contest.reporting("it under Doppler", best.score, heeded=0)
                peaks = assess(replace(problem, objective=checked, neighbours=()), best.family, map).peaks
                result = replace(result, checked_doppler=checked.doppler, doppler_peaks=peaks)
    return result


def objectives(
    objective: str | Objective | type[Norm] | None, settings: dict[str, Any], length: int
) -> tuple[Objective, Objective | None]:
    """The one to design for, and the one to check the result under, if there is a chip rate but no Doppler."""
    settings = {key: value for key, value in settings.items() if value is not None}
    given = objective.model_dump() if isinstance(objective, Objective) else {"kind": objective}
    if settings.get("aperiodic") or "correlation" in settings:
        given.pop("odd", None)
    given |= settings
    if given.get("doppler") or given.get("chip_rate") is None:
        return Objective.parse(given), None
    wanted, rate = Objective.parse(given | {"chip_rate": None}), Objective.parse(given | {"doppler": 1}).chip_rate or 0
    moving = {
        "kind": "peak",
        "p": None,
        "chip_rate": rate,
        "doppler": min(USUAL_DOPPLER, greatest_doppler(rate, length)),
    }
    return wanted, Objective.parse(wanted.model_dump() | moving)
