"""Which sampled baselines stand beside a problem's results."""

from spreadsearch.metrics.problem import Problem
from spreadsearch.search.pools import constructions
from spreadsearch.search.registry import METHODS


def baseline_methods(problem: Problem) -> list[str]:
    """Gold and Weil where they exist with enough codes; at lengths with neither, truncated Gold and padded Weil."""
    return [name for name in constructions(problem) if name in METHODS]
