"""What `design` prints when it ends."""

import math
from collections.abc import Sequence
from pathlib import Path

from spreadsearch.cli.tables import print_table
from spreadsearch.metrics.exact.merit import decibels
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.design import Design
from spreadsearch.search.outcome import Outcome

AS_GOOD_DB = 0.2  # a generator's codes that trail by less are worth a word, since they need no memory


def print_design(result: Design, outputs: Sequence[Path]) -> None:
    scored = {name: outcome for name, outcome in result.outcomes.items() if not math.isnan(outcome.score)}
    if scored:
        _print_outcomes(result, scored)
    if result.checked_doppler:
        peaks = ", ".join(f"{name} {peak:.1f}" for name, peak in result.doppler_peaks.items())
        print(f"Over ±{result.checked_doppler:g} Hz the result has {peaks}. Give --doppler to design for that.")
    _print_deployed(result)
    for name, outcome in result.outcomes.items():
        if outcome.detail:
            print(f"{name}: {outcome.detail}")
    _print_generator(result, outputs)
    stopped = f"Stopped early{'' if result.method in scored else ', with no exact score'}. " * result.interrupted
    print(f"{stopped}Wrote the family from {result.method} to {', '.join(map(str, outputs))}")


def _print_outcomes(result: Design, scored: dict[str, Outcome]) -> None:
    problem, objective = result.problem, result.problem.objective
    kept = f", with {len(problem.kept)} kept codes" if len(problem.kept) else ""
    own = [*next(iter(scored.values())).peaks][: 2 * len(problem.sidelobes.correlations)]
    extras = ["gap"] * (objective.name == "mean-square") + ["merit_factor"] * objective.aperiodic + ["balance", "lag1"]
    print_table(
        ["method", "score", *own, *extras],
        [
            [name, outcome.score, *(round(outcome.peaks[key], 1) for key in own), *map(outcome.figures.get, extras)]
            for name, outcome in scored.items()
        ],
        title=f"{problem.size} × {problem.length}, {objective.name}{kept}",
    )
    for neighbour in problem.neighbours:
        keys = [f"{neighbour.name} {direction.name}" for direction in neighbour.directions]
        print(f"\nWith {neighbour.name}, in decibels from the receiver's main peak:")
        rows = [[name, *(round(outcome.peaks[key], 2) for key in keys)] for name, outcome in scored.items()]
        print_table(["method", "on our receiver", "on theirs"], rows)
    lags = "" if objective.lags is None else f" within ±{objective.lags} lags,"
    print(f"\nThe peaks are{lags} {f'the worst over ±{objective.doppler:g}' if objective.doppler else 'at 0'} Hz.")


def _print_generator(result: Design, outputs: Sequence[Path]) -> None:
    rival = result.outcomes.get("generator")
    if result.labelled.table and not any(path.suffix.lower() == ".toml" for path in outputs):
        print("A generator makes these codes, so a receiver need not store them. --out FILE.toml gives its parameters.")
    elif rival and result.method != "generator" and rival.score <= result.score * _as_good(result.problem):
        print("A generator's codes are about as good, and a receiver need not store them. --generator any gives those.")


def _as_good(problem: Problem) -> float:
    """A score that sums powers of the sidelobes grows with that power of their level."""
    return float(10 ** (AS_GOOD_DB / 20 * (1 if problem.norm.takes_greatest else problem.objective.p or 2)))


def _print_deployed(result: Design) -> None:
    if not result.deployed:
        return
    name, worst = max(result.deployed.items(), key=lambda item: item[1].peak)
    level = f"{worst.peak} ({decibels(worst.peak, result.problem.length):.1f} dB)"
    verdict = (
        "The two are related: do not send both in one band" if worst.related else "That is usual for unrelated codes"
    )
    print(
        f"Among the deployed signals of this length, PRN {result.labelled.prns[worst.row]} correlates most with "
        f"{name} PRN {worst.prn}: {level} at 0 Hz. {verdict}."
    )
