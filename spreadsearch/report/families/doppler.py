"""The peak at each frequency difference, within each family and with its neighbours."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from spreadsearch.cells import frequency_text, frequency_unit
from spreadsearch.metrics.blocks import every_core
from spreadsearch.metrics.exact.comparison import DIRECTIONS, decibel_cell, doppler_range
from spreadsearch.metrics.exact.doppler import doppler_peaks
from spreadsearch.metrics.exact.evaluation import Evaluation, rough_seconds
from spreadsearch.metrics.exact.merit import Figures
from spreadsearch.metrics.exact.pairs import Pairs
from spreadsearch.metrics.sidelobes import PARTS
from spreadsearch.report.content import Block, Table
from spreadsearch.report.plots import Floats, colours, finish, in_decibels, label_rows, panels, shortened

UNASKED_CYCLES = (5, 1)  # Doppler ranges, in turns of phase a period: the first that is quick enough is drawn
UNASKED_SECONDS = 4
DEEPEST_DIP_DB = 20  # below the lowest of the panels' peaks

_PANELS = (
    "Each family has its own row, on one scale. The dashed line is the worst value, and the dotted one the median."
)
Line = tuple[Floats, Floats]  # frequency differences, and decibels


class Curves(NamedTuple):
    """By family. The peaks are shares of the main peak, shaped (correlation, shift)."""

    shifts: dict[str, Floats]
    peaks: dict[str, Floats]
    in_hertz: bool  # or else in cycles a code period
    range: str


def peak_curves(families: dict[str, Evaluation]) -> Curves | None:
    """Over the range that was asked for, or else over a short one, unless that would be slow."""
    first = next(iter(families.values())).figures
    if "doppler_hz" not in first:
        return _unasked_curves(families)
    curves = Curves({}, {}, True, doppler_range(first))
    for name, each in families.items():
        parts = [
            [each.figures[f"doppler_peak_{kind}_{part}_curve"] for part in PARTS] for kind in first["correlations"]
        ]
        curves.shifts[name] = np.array(each.figures["doppler_hz"])
        curves.peaks[name] = np.max(parts, axis=1) / each.family.shape[1]
    return curves


def _unasked_curves(families: dict[str, Evaluation]) -> Curves | None:
    shortest = min(each.family.shape[1] for each in families.values())
    for most in UNASKED_CYCLES:
        cycles = np.arange(4 * most + 1) / 4
        seconds = sum(rough_seconds(each.family, len(cycles)) for each in families.values())
        if seconds <= UNASKED_SECONDS and 2 * most <= shortest:
            break
    else:
        return None
    periods_a_second = {(each.chip_rate or 0) / each.family.shape[1] for each in families.values()}
    hertz = periods_a_second.pop() if len(periods_a_second) == 1 else 0
    reach = frequency_text(most * hertz) if hertz else f"{most} {'cycles' if most > 1 else 'cycle'} a code period"
    curves = Curves(dict.fromkeys(families, cycles * (hertz or 1)), {}, bool(hertz), f"±{reach}")
    for name, each in families.items():
        length = each.family.shape[1]
        sidelobes = replace(each.sidelobes, shifts=tuple((cycles / length).tolist()))
        curves.peaks[name] = doppler_peaks(Pairs.of(each.family), sidelobes, every_core()).max(2).round(6).T / length
    return curves


def doppler_plot(families: dict[str, Evaluation], curves: Curves | None) -> list[Block]:
    if curves is None:
        return ["No Doppler range was given, so Doppler was not measured."]
    first = next(iter(families.values())).figures
    lines = {name: [(curves.shifts[name], in_decibels(row)) for row in curves.peaks[name]] for name in families}
    figure = _rows_of_lines(lines, [f"{kind} correlation" for kind in first["correlations"]], curves.in_hertz)
    unasked = f" No Doppler range was given, so this shows {curves.range}." * ("doppler_hz" not in first)
    caption = "The highest sidelobe, auto or cross, when two signals differ in frequency by this much either way."
    return [finish(figure, f"{caption} {_PANELS}{unasked}")]


def neighbour_blocks(families: dict[str, Evaluation]) -> list[Block]:
    blocks: list[Block] = []
    for entries in zip(*(each.figures["neighbours"] for each in families.values()), strict=True):
        neighbour, by_family = entries[0], dict(zip(families, entries, strict=True))
        if len(neighbour["on_ours_curve_hz"]) > 1:
            lines = {name: [_line(entry, direction) for direction in DIRECTIONS] for name, entry in by_family.items()}
            figure = _rows_of_lines(lines, [title.lower() for title in DIRECTIONS.values()], in_hertz=True)
            caption = f"{_introduction(neighbour)} The peak at each frequency difference. {_PANELS}"
            blocks.append(finish(figure, caption))
        else:
            rows = [
                [name, *(decibel_cell(entry[f"{direction}_db"]).value for direction in DIRECTIONS)]
                for name, entry in by_family.items()
            ]
            blocks.append(
                Table(["Family", *DIRECTIONS.values()], rows, f"{_introduction(neighbour)} The peaks at 0 Hz.")
            )
    terms = (
        "A neighbour is another signal in the band. Each level is the highest correlation that a receiver's replica "
        "has with the other signal at equal power and any lag, relative to that receiver's own main peak."
    )
    return [terms, *blocks] if blocks else []


def _introduction(neighbour: Figures) -> str:
    rate = f" at {frequency_text(neighbour['chip_rate'], 'chip/s')}" if neighbour["chip_rate"] else ""
    shape = f"{neighbour['size']} × {neighbour['length']} chips{rate}, {(neighbour['modulation'] or 'bpsk').upper()}"
    return f"With {neighbour['name']} ({shape}). {neighbour['note']}".strip()


def _line(entry: Figures, direction: str) -> Line:
    return np.array(entry[f"{direction}_curve_hz"]), np.array(entry[f"{direction}_curve_db"], np.float64)


def _rows_of_lines(lines: dict[str, list[Line]], titles: Sequence[str], in_hertz: bool) -> Figure:
    """These curves are spiky, and would hide each other in one panel."""
    figure, axes = panels(len(lines) * len(titles), len(titles), height=1.75, shared=True)
    scale, prefix = frequency_unit(max(shifts[-1] for row in lines.values() for shifts, _ in row) * in_hertz)
    colour_of, places, tops = colours(lines), iter(axes), []
    for name, row in lines.items():
        for title, (shifts, levels), panel in zip(titles, row, places, strict=False):
            panel.plot(shifts / scale, levels, ".-" if len(shifts) <= 50 else "-", color=colour_of[name], lw=0.9, ms=3)
            summary = "all 0"
            if not np.isnan(levels).all():
                worst, median = np.nanmax(levels), np.nanmedian(levels)
                panel.axhline(worst, color="black", linestyle="--", linewidth=0.7)
                panel.axhline(median, color="black", linestyle=":", linewidth=0.7)
                summary = f"worst {worst:.1f} dB, median {median:.1f} dB"
                tops.append(worst)
            panel.set_title(f"{shortened(name)}\n{title}: {summary}", size=9)
    low, high = axes[0].get_ylim()
    axes[0].set_ylim(max(low, min(tops, default=low) - DEEPEST_DIP_DB), min(high, max(tops, default=high) + 1))
    label_rows(axes, "Peak (dB)")
    for panel in axes[-len(titles) :]:
        panel.set_xlabel(f"Frequency difference ({f'{prefix}Hz' if in_hertz else 'cycles a code period'})")
    return figure
