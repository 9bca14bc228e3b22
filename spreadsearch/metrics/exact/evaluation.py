"""`evaluate`: what is asked of a family, checked first, and then measured."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.family import Family
from spreadsearch.codes.formats.reading import LengthNeeded
from spreadsearch.codes.labelled import LabelledFamily, joined
from spreadsearch.codes.loading import ReadingOptions, Source, load_labelled, load_neighbours
from spreadsearch.errors import InputError
from spreadsearch.metrics.constraints.paired import Paired
from spreadsearch.metrics.correlations.neighbour import Neighbour, meets_chip_for_chip
from spreadsearch.metrics.exact import family_figures, signal_figures
from spreadsearch.metrics.exact.figures import STANDARD
from spreadsearch.metrics.exact.histogram import Histogram, histogram
from spreadsearch.metrics.exact.merit import Figures
from spreadsearch.metrics.exact.pairs import Pairs
from spreadsearch.metrics.exact.tiered import assigned_overlays
from spreadsearch.metrics.fast import costs
from spreadsearch.metrics.objective import Objective
from spreadsearch.metrics.problem import Problem
from spreadsearch.metrics.sidelobes import Sidelobes

PATIENCE_SECONDS = 90


class EvaluationOptions(ReadingOptions, total=False):
    doppler: float | None
    chip_rate: float | None
    modulation: str | None
    against: Source | Sequence[Source] | None
    overlay: Source | None
    paired: bool | None
    aperiodic: bool | None
    lags: int | None


@dataclass(frozen=True)
class Request:
    """One family, and the conditions to measure it under. `problem` has a neighbour for each of `others`."""

    labelled: LabelledFamily
    problem: Problem
    others: list[LabelledFamily]
    overlay: LabelledFamily | None


@dataclass(frozen=True)
class Evaluation:
    request: Request
    histogram: Histogram
    doppler_levels: dict[str, NDArray[np.float64]]  # each correlation's magnitudes at `merit.TAIL_PERCENTS`
    figures: Figures

    @property
    def labelled(self) -> LabelledFamily:
        return self.request.labelled

    @property
    def family(self) -> Family:
        return self.labelled.chips

    @property
    def chip_rate(self) -> float | None:
        return self.labelled.chip_rate

    @property
    def sidelobes(self) -> Sidelobes:
        """Those that were asked for."""
        return self.request.problem.sidelobes

    @property
    def neighbours(self) -> list[LabelledFamily]:
        return self.request.others


def evaluate(family: Source, length: int | None = None, **options: Unpack[EvaluationOptions]) -> Figures:
    """Every figure of a family.

    Args:
        family: A name, a file or an array.
        length: Chips in a code, for a classical family or a file that does not show it.
        **options: `doppler` (hertz) adds the peaks over a Doppler grid. `chip_rate` and `modulation` describe the
            family, if its name or file does not. `against` adds the correlation with other signals, one or a list, and
            `overlay` that of the tiered codes. `paired` says that the codes are pilot and data in turn. `aperiodic`
            takes aperiodic correlation in place of even and odd, and `lags` counts only lags within ± so many. The rest
            are those of `load_family`.

    Returns:
        A dictionary that JSON can hold. docs/evaluate.md defines its keys.

    >>> evaluate("gps-l1ca")["peak_even_cross"]
    65
    """
    return next(evaluations([family], length, **options)).figures


def evaluations(
    sources: Sequence[Source],
    length: int | None = None,
    *,
    doppler: float | None = None,
    chip_rate: float | None = None,
    modulation: str | None = None,
    against: Source | Sequence[Source] | None = None,
    overlay: Source | None = None,
    paired: bool | None = None,
    aperiodic: bool | None = None,
    lags: int | None = None,
    **options: Any,
) -> Iterator[Evaluation]:
    """One for each source. Every source is read and checked before the first is measured."""
    if chip_rate is not None and not 0 < chip_rate < np.inf:
        raise InputError(f"--chip-rate must be a positive number of hertz, such as 1.023e6, not {chip_rate:g}")
    asked = {"aperiodic": aperiodic, "lags": lags, "paired": paired, "modulation": modulation, "chip_rate": chip_rate}
    objective = Objective.parse(asked)
    families, others = _load(sources, [] if against is None else against, length, options)
    overlays = None if overlay is None else load_labelled([overlay])[0]
    requests = [_request(family, objective, abs(doppler or 0), others, overlays) for family in families]
    return map(_measured, requests)


def evaluated_like(model: Evaluation, chips: Family, name: str) -> Evaluation:
    """Other chips of the same shape, under the same labels and conditions."""
    labelled = replace(model.labelled, name=name, chips=chips, provenance={}, note="")
    return _measured(replace(model.request, labelled=labelled))


def rough_seconds(family: Family, shifts: int) -> float:
    return costs.exact_seconds(Pairs.of(family).count, family.shape[1], shifts)


def _load(
    sources: Sequence[Source], against: Any, length: int | None, options: dict[str, Any]
) -> tuple[list[LabelledFamily], list[LabelledFamily]]:
    """A file that needs a length takes it from the other side."""
    try:
        families = load_labelled(sources, length, **options)
    except InputError as error:
        if not isinstance(error.__cause__, LengthNeeded):
            raise
        others = load_neighbours(against, length, **options)
        return load_labelled([*sources, *others], length, **options)[: len(sources)], others
    return families, load_neighbours(against, length or families[0].chips.shape[1], **options)


def _request(
    family: LabelledFamily,
    asked: Objective,
    doppler: float,
    others: list[LabelledFamily],
    overlay: LabelledFamily | None,
) -> Request:
    size, length = family.chips.shape
    lent = {other.chip_rate for other in others if other.chips.shape[1] == length} - {None}
    rate = asked.chip_rate or family.chip_rate or asked.known_chip_rate or (lent.pop() if len(lent) == 1 else None)
    family = replace(family, chip_rate=rate, modulation=asked.parsed_modulation or family.modulation)
    if doppler and rate is None:
        raise InputError(f"--doppler needs the chip rate of {family.name}: give --chip-rate in hertz, such as 1.023e6")
    if asked.paired and size % 2:
        raise InputError(f"--paired takes codes two by two, and {family.name} has {size}")
    paired = asked.paired or (family.prns[::2] == family.prns[1::2] and 2 * len(set(family.prns)) == size)
    if overlay:
        assigned_overlays(family, overlay, paired)
    objective = Objective.parse(asked.model_dump() | {"doppler": doppler, "chip_rate": rate, "paired": paired})
    neighbours = tuple(Neighbour.of(other, length, rate, family.modulation, doppler) for other in others)
    return Request(family, Problem(length, size, objective, neighbours=neighbours), others, overlay)


def _measured(request: Request) -> Evaluation:
    labelled, problem, others = request.labelled, request.problem, request.others
    family, objective, sidelobes = labelled.chips, problem.objective, problem.sidelobes
    if (seconds := costs.scoring_seconds(problem)) > PATIENCE_SECONDS:
        logging.getLogger(__name__).warning("%s: measuring every pair may take %.0f min", labelled.name, seconds / 60)
    every = Sidelobes.of(problem.length, objective.within_zone(*STANDARD))
    counted = histogram(Pairs.of(family), every, {"even": None, "odd": None, **sidelobes.correlations})
    figures = signal_figures.labels(labelled) | {"prns": list(labelled.prns), "checksum": labelled.checksum}
    figures |= {"correlations": list(sidelobes.correlations), "lags": objective.lags}
    figures |= family_figures.at_rest(labelled, every, counted, zoned=objective.lags is not None)
    hertz = np.multiply(sidelobes.shifts, labelled.chip_rate or 0).round(6).tolist()
    moving, levels = family_figures.under_doppler(family, sidelobes, hertz) if objective.doppler else ({}, {})
    figures |= moving
    if objective.paired:
        figures["pair_lag0"] = int(np.abs(Paired().sums(family)).max())
    ours = problem.length, labelled.chip_rate, labelled.modulation
    if alike := [other for other in others if meets_chip_for_chip(other, *ours)]:
        other = joined("+".join(each.name for each in alike), alike)
        figures |= {"against": other.name, **family_figures.between(labelled, other, every, sidelobes, hertz)}
    each = zip(others, problem.neighbours, strict=True)
    figures["neighbours"] = [signal_figures.neighbour_figures(labelled, *pair) for pair in each]
    if request.overlay:
        tiered = assigned_overlays(labelled, request.overlay, objective.paired)
        figures["overlay"] = request.overlay.name
        figures |= signal_figures.tiered_figures(*tiered, objective.doppler, labelled.chip_rate)
    return Evaluation(request, counted, levels, figures)
