"""How many sidelobes reach each level, at rest or over a whole Doppler range."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from spreadsearch.metrics.exact.comparison import doppler_range, peak_keys
from spreadsearch.metrics.exact.doppler import SAMPLED_SIDELOBES
from spreadsearch.metrics.exact.evaluation import Evaluation
from spreadsearch.metrics.exact.merit import TAIL_PERCENTS
from spreadsearch.report.content import Plot
from spreadsearch.report.plots import Floats, Style, finish, in_decibels, legend, line_styles, panels

FEWEST_SAMPLED = 10  # sidelobes above a level, for their share to be worth drawing


def distribution_plot(families: dict[str, Evaluation], moving: bool = False) -> Plot:
    caption = "The share of sidelobes, auto and cross together, that reach each level"
    if moving:
        caption += (
            f", over all frequency differences within {doppler_range(next(iter(families.values())).figures)}. For a "
            "large family the solid line is from a sample, and a dotted one joins it to the exact peak"
        )
    return finish(distributions(families, moving), f"{caption}. Further left is better. Each line ends at its peak.")


def distributions(families: dict[str, Evaluation], moving: bool = False) -> Figure:
    kinds, styles = next(iter(families.values())).figures["correlations"], line_styles(families)
    figure, axes = panels(len(kinds), height=3.4, shared=True)
    ends = []
    for kind, panel in zip(kinds, axes, strict=True):
        draw = _draw_moving if moving else _draw_at_rest
        peaks = [draw(panel, each, kind, styles[name]) for name, each in families.items()]
        labels = ["all 0" if np.isnan(peak) else f"{peak:.1f} dB" for peak in peaks]
        marks = [Line2D([], [], **styles[name], linestyle="") for name in families]
        panel.legend(marks, labels, title="Peak", loc="lower left", fontsize=9, title_fontsize=9, edgecolor="none")
        panel.set(title=f"{kind.capitalize()} correlation", xlabel="Sidelobe level (dB)", yscale="log")
        ends += [peak for peak in peaks if not np.isnan(peak)]
    typical = -10 * np.log10(max(each.family.shape[1] for each in families.values()))  # the rms of random codes
    axes[0].set_xlim(min([typical - 4, *(end - 2 for end in ends)]), max(ends, default=0) + 1)
    axes[0].set_ylim(top=1.5)
    axes[0].set_ylabel("Share at least this high")
    legend(figure, styles)
    return figure


def _draw_at_rest(panel: Axes, evaluation: Evaluation, kind: str, style: Style) -> float:
    counts = evaluation.histogram.counts[kind].sum(0)
    magnitudes = 1 + np.flatnonzero(counts[1:])
    if not len(magnitudes):
        return np.nan
    shares = counts[::-1].cumsum()[::-1][magnitudes] / counts.sum()
    levels = in_decibels(magnitudes / evaluation.family.shape[1])
    far_left = levels[0] - 200  # the first step comes in from a magnitude of 0
    panel.step([far_left, *levels], [shares[0], *shares], where="pre", markevery=[-1], **style)
    return float(levels[-1])


def _draw_moving(panel: Axes, evaluation: Evaluation, kind: str, style: Style) -> float:
    figures, (size, length) = evaluation.figures, evaluation.family.shape
    peak = max(figures[key] for name, key in peak_keys(figures).items() if name.startswith(kind))
    if not peak:
        return np.nan
    lags = sum(fold.count for fold in evaluation.sidelobes.correlations[kind])
    rows = size**2 * (2 * len(evaluation.sidelobes.shifts) - 1)  # a pair in one order, at one shift
    sampled = min(rows, SAMPLED_SIDELOBES // length)
    shares: Floats = 1 - np.array(TAIL_PERCENTS) / 100
    known = shares * sampled * lags >= (1 if sampled == rows else FEWEST_SAMPLED)
    levels = in_decibels(np.append(evaluation.doppler_levels[kind][known], peak) / length)
    shares = np.append(shares[known], 1 / (rows * lags))
    panel.plot(levels[:-1], shares[:-1], markevery=[], **style)
    panel.plot(levels[-2:], shares[-2:], markevery=[-1], linestyle="-" if sampled == rows else ":", **style)
    return float(levels[-1])
