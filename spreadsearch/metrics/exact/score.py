"""The exact score of one family. Every reported score comes from here."""

import math
from typing import NamedTuple

import numpy as np

from spreadsearch.codes.family import Family
from spreadsearch.metrics.blocks import BlockMap, every_core
from spreadsearch.metrics.exact.doppler import worst_doppler_peaks
from spreadsearch.metrics.exact.histogram import Histogram, histogram
from spreadsearch.metrics.exact.merit import decibels
from spreadsearch.metrics.exact.neighbours import interference
from spreadsearch.metrics.exact.pairs import Pairs
from spreadsearch.metrics.exact.sweep import sweep
from spreadsearch.metrics.problem import Problem
from spreadsearch.metrics.sidelobes import AUTO, CROSS, PARTS


class Assessment(NamedTuple):
    score: float
    # As in "odd cross": over all that the objective counts, kept codes and Doppler included. Each neighbour adds two,
    # as in "gps-l1ca on_ours", in decibels from the victim's main peak.
    peaks: dict[str, float]


def score(problem: Problem, family: Family, map: BlockMap | None = None) -> float:
    """The objective's value for the new codes `family`; lower is better."""
    return assess(problem, family, map or every_core()).score


def assess(problem: Problem, family: Family, map: BlockMap, counted: Histogram | None = None) -> Assessment:
    """`counted` is a histogram of the problem's own sidelobes, if that is at hand."""
    pairs, sidelobes, norm = Pairs.of(family, problem.kept), problem.sidelobes, problem.norm
    if len(sidelobes.shifts) == 1 and sidelobes.whole:
        counted = counted or histogram(pairs, sidelobes, [] if norm.takes_greatest else None, map)
        peaks = np.array([counted.peaks(name) for name in sidelobes.correlations])
        if not norm.takes_greatest:
            counts = np.sum([counted.counts[name] for name in sidelobes.correlations], 0)
            met = np.flatnonzero(counts.any(0))
            totals = (counts[:, met] * norm.terms(met.astype(np.float64))).sum(1)
    elif norm.takes_greatest:
        peaks = worst_doppler_peaks(pairs, sidelobes, map)
    else:
        swept = sweep(pairs, sidelobes, map, norm.terms)
        weights = [[sidelobes.weight(part, shift) for part in (AUTO, CROSS)] for shift in sidelobes.shifts]
        peaks, totals = swept.peaks.max(0), (swept.terms.sum(1) * weights).sum(0)
    if norm.takes_greatest:
        totals = norm.terms(peaks.max(0).astype(np.float64))
    names = (f"{name} {part}" for name in sidelobes.correlations for part in PARTS)
    named = dict(zip(names, peaks.ravel().tolist(), strict=True))
    for neighbour in problem.neighbours:
        for direction, curve, _, terms in interference(
            family, neighbour, map, None if norm.takes_greatest else norm.terms
        ):
            own = norm.terms(curve * direction.scale).max() if norm.takes_greatest else terms
            totals[CROSS] = norm.merge(totals[CROSS], own)
            level = decibels(curve.max(), direction.window)
            named[f"{neighbour.name} {direction.name}"] = -math.inf if level is None else level
    return Assessment(float(norm.score(*totals)), named)
