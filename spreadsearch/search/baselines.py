"""Which sampled baselines stand beside a problem's results."""

from spreadsearch.codes.constructions import barker, zero_zone
from spreadsearch.metrics.correlations.even import Even
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.pools import constructions
from spreadsearch.search.starts import is_one_pulse, suits_legendre


def baseline_methods(problem: Problem) -> list[str]:
    """The constructions made for this very objective, then the large families that exist at its length."""
    return [*special_baselines(problem), *constructions(problem)]


def special_baselines(problem: Problem) -> list[str]:
    length, zone = problem.length, problem.objective.lags
    even = list(problem.sidelobes.correlations) == [Even.name]
    exists = {
        "zero-zone": even and zone is not None and zero_zone.piece_lengths(length, problem.size, zone),
        "barker": is_one_pulse(problem) and length in barker.SIGNS,
        "legendre": suits_legendre(problem),
    }
    return [name for name, found in exists.items() if found]
