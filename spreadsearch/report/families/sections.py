"""What the report on families says, and in which order."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spreadsearch.codes.loading import Source
from spreadsearch.metrics.exact.comparison import side_by_side
from spreadsearch.metrics.exact.evaluation import Evaluation, evaluated_like, evaluations
from spreadsearch.metrics.exact.merit import Figures
from spreadsearch.report.content import Section, Table
from spreadsearch.report.families.codes import all_chips, code_tables, record
from spreadsearch.report.families.distributions import distribution_plot
from spreadsearch.report.families.doppler import doppler_plot, neighbour_blocks, peak_curves
from spreadsearch.report.families.maps import pair_maps
from spreadsearch.report.families.random_codes import RANDOM, typical_random_codes
from spreadsearch.report.families.spectra import spectrum_plots
from spreadsearch.report.families.verdict import verdict

_TERMS = {
    "Worst sidelobe": "A sidelobe is the correlation of two codes at any lag (cross), or of a code with itself at any "
    "lag but 0 (auto). Levels are sums of chips, and decibels are relative to the main peak.",
    "Even auto": "Even correlation holds while the data bit stays the same, and odd correlation when it flips.",
    "Aperiodic auto": "Aperiodic correlation is that of a single pulse.",
    "Percentiles at 0 Hz": "A percentile is the level that so many of the sidelobes do not pass. Under Doppler, those "
    "of a large family are estimated from a sample.",
    "Tiered codes × chips": "A tiered code is a code repeated once for each symbol of its overlay. A receiver "
    "that sums over all of it must know the frequency closely, so its Doppler range is narrow.",
    "p6": "p6 is the sum of (sidelobe ÷ length)⁶ over even correlation.",
    "Gap": "The gap places the mean square between its bound (0) and that of random codes (about 1).",
    "Welch bound": "No family of the same shape has a worst sidelobe below the Welch bound.",
    "Merit factor": "The merit factor is the main peak's energy over that of the sidelobes, so higher is better.",
    "Balance": "Balance is the sum of a code's chips, and lag 1 its autocorrelation one chip from the main peak.",
    "Strongest spectral line": "The spectral line is relative to a flat spectrum, without the shape of the chips.",
}


def family_sections(
    sources: Sequence[Source], command: str | None = None, appendix: bool = False, **options: Any
) -> list[Section]:
    given = by_name(list(evaluations(sources, **options)))
    families, draws = dict(given), 0
    if len(given) == 1:
        (alone,) = given.values()
        chips, draws = typical_random_codes(alone)
        families[RANDOM] = evaluated_like(alone, chips, RANDOM)
    moving = "doppler_hz" in next(iter(given.values())).figures
    spread = [distribution_plot(families, moving=True)] if moving else []
    curves = peak_curves(families)
    sections = [
        Section("Verdict", verdict(families, curves, draws)),
        Section("Figures of merit", [_figures(families)]),
        Section("Sidelobes at 0 Hz", [distribution_plot(families)]),
        Section("Doppler", [*spread, *doppler_plot(families, curves)]),
        Section("Neighbours", neighbour_blocks(families)),
        Section("Peaks of each pair", pair_maps(families)),
        Section("Spectra", spectrum_plots(given)),
        Section("Codes", code_tables(given)),
        Section("Record", record(given, command)),
        Section("Appendix: all chips", all_chips(given) if appendix else []),
    ]
    return [section for section in sections if section.blocks]


def by_name(families: list[Evaluation]) -> dict[str, Evaluation]:
    """With the names that the page shows, in their figures too."""
    named = {}
    for name, each in zip(_page_names([each.figures for each in families]), families, strict=True):
        others = each.figures["neighbours"]
        neighbours = [other | {"name": short} for other, short in zip(others, _page_names(others), strict=True)]
        named[name] = replace(each, figures=each.figures | {"name": name, "neighbours": neighbours})
    return named


def _page_names(signals: list[Figures]) -> list[str]:
    """Files go by their own names, unless only their folders tell them apart."""
    names = [each["name"] for each in signals]
    short = ["+".join(map(_without_folder, name.split("+"))) for name in names]
    names = short if len(set(short)) == len(set(names)) else names
    taken = [*names, RANDOM]
    return [name if taken.count(name) == 1 else f"{name} ({place})" for place, name in enumerate(names, 1)]


def _without_folder(name: str) -> str:
    """The name "GPS L1 C/A" has a slash but no folder."""
    return Path(name).name if os.path.isdir(os.path.expanduser(Path(name).parent)) else name  # noqa: PTH111, PTH112


def _figures(families: dict[str, Evaluation]) -> Table:
    headers, rows = side_by_side([each.figures for each in families.values()])
    titles = {row[0] for row in rows}
    terms = " ".join(text for title, text in _TERMS.items() if title in titles)
    return Table(headers, rows, f"★ marks the best of a row, in decibels where it has them. {terms}")
