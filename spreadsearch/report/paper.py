"""The plots of Mina and Gao's paper on NES, in its units: the objective itself, on a linear scale."""

import pandas as pd
from matplotlib.axes import Axes

from spreadsearch.report.content import Block, Plot
from spreadsearch.report.plots import MOST_PANELS, evenly, finish, label_rows, left_out, legend, panels, whole_ticks

_UNIT = "max(f_AC, f_CC)"
_MARKERS = {"gold": "o", "weil": "x", "nes": "*", "ga": "+"}  # the paper's methods, and its markers
_BANDS = " Lines are medians, and bands span the seeds."


def paper_plots(runs: pd.DataFrame, history: pd.DataFrame | None, colour_of: dict[str, str]) -> list[Block]:
    """For runs under the paper's objective. There is nothing to draw unless one of them is of NES or the GA."""
    runs = runs[runs["method"].isin(_MARKERS)]
    learners = runs[runs["method"].isin(["nes", "ga"])]
    if learners.empty:
        return []
    blocks: list[Block] = [
        "The plots of Mina and Gao's paper on NES, in its units. f_AC and f_CC are the mean squares of the auto- and "
        "cross-correlation sidelobes, each divided by the length first.",
        _by_size(runs, colour_of),
    ]
    if history is not None and "batch_mean" in history:
        points = history[["run_id", "step", "batch_mean"]].dropna().merge(learners, on="run_id")
        blocks += [_learning(points, colour_of)] if len(points) else []
    return blocks


def _by_size(runs: pd.DataFrame, colour_of: dict[str, str]) -> Plot:
    lengths = list(runs.groupby("length"))
    shown = evenly(lengths, MOST_PANELS)
    figure, axes = panels(len(shown))
    for panel, (length, rows) in zip(axes, shown, strict=True):
        for label, own in rows.groupby("label"):
            scores = own.pivot_table("score", "size", "seed")
            _band(panel, scores, colour_of[str(label)], _MARKERS[own["method"].iloc[0]])
        panel.set(title=f"{length} chips", xlabel="Codes in the family")
        whole_ticks(panel)
    label_rows(axes, _UNIT)
    legend(figure, {label: colour_of[label] for label in sorted(runs["label"].unique())})
    caption = "The objective against family size (the paper's Figures 9 to 11)."
    return finish(figure, caption + _BANDS + left_out(len(shown), len(lengths), "lengths"))


def _learning(points: pd.DataFrame, colour_of: dict[str, str]) -> Plot:
    problems = list(points.groupby(["length", "size"]))
    shown = evenly(problems, MOST_PANELS)
    figure, axes = panels(len(shown))
    for panel, ((length, size), rows) in zip(axes, shown, strict=True):
        for label, own in rows.groupby("label"):
            # Runs under a time budget end at different steps.
            means = own.pivot_table("batch_mean", "step", "run_id").interpolate("index", limit_area="inside")
            _band(panel, means, colour_of[str(label)], "")
        panel.set(title=f"{size} × {length}", xlabel="Steps")
    label_rows(axes, _UNIT)
    legend(figure, {label: colour_of[label] for label in sorted(points["label"].unique())})
    caption = "The mean objective of each step's batch (the paper's Figure 8)."
    return finish(figure, caption + _BANDS + left_out(len(shown), len(problems), "problems"))


def _band(panel: Axes, values: pd.DataFrame, colour: str, marker: str) -> None:
    """`values` has a row for each place on the axis, and a column for each seed."""
    low, middle, high = values.quantile([0, 0.5, 1], axis=1).to_numpy()
    panel.plot(values.index, middle, color=colour, marker=marker, markersize=5, linewidth=1.3)
    if len(values) > 1:
        panel.fill_between(values.index, low, high, color=colour, alpha=0.2, linewidth=0)
    else:
        panel.vlines(values.index, low, high, color=colour, alpha=0.2, linewidth=8)
