"""The sections of a search: who won, by how much at each size, and how fast."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spreadsearch.metrics.exact.bounds import gap
from spreadsearch.metrics.exact.merit import welch_bound
from spreadsearch.report.content import Block, Headline, Plot, Section, Table
from spreadsearch.report.paper import paper_plots
from spreadsearch.report.plots import (
    CLASSICAL_COLOURS,
    MARKERS,
    MOST_PANELS,
    colours,
    evenly,
    finish,
    label_rows,
    left_out,
    legend,
    panels,
)
from spreadsearch.store.folder import Folder
from spreadsearch.store.leaderboard import shown_figures

MOST_ROWS = 2000
MOST_PROBLEMS = 9
MOST_SEEDS = 5


def search_sections(folder: Folder, board: pd.DataFrame) -> list[Section]:
    """Sections for each objective, because scores compare only within one."""
    history = folder.read_table("history").to_pandas() if folder.parts("history") else None
    runs = folder.read_table(
        "runs", ["run_id", "problem_id", "length", "size", "label", "method", "seed", "score"]
    ).to_pandas()
    colour_of = colours(sorted(board["label"].unique()))
    names = board["objective"] + (", keeping " + board["keep"].astype("string")).fillna("")
    sections = []
    for name, rows in board.groupby(names):
        suffix = f" ({name})" if names.nunique() > 1 else ""
        shown = {label: colour for label, colour in colour_of.items() if label in set(rows["label"])}
        sections += [
            Section(f"Leaderboard{suffix}", _leaderboard(str(name), rows)),
            Section(f"{_measure(rows)} against family size{suffix}", [_by_size(rows, shown)]),
        ]
        if history is not None:
            curves = history.merge(runs[["run_id", "problem_id"]], on="run_id")
            sections += [
                Section(f"Learning curves{suffix}", [_progress(rows, curves, "step", shown)]),
                Section(f"Quality against time{suffix}", [_progress(rows, curves, "seconds", shown)]),
            ]
        own = runs.merge(rows[["problem_id", "label"]].drop_duplicates())
        if _measure(rows) == "Gap" and (plots := paper_plots(own, history, shown)):
            sections.append(Section(f"As in the NES paper{suffix}", plots))
    return sections or [Section("Leaderboard", ["No run has finished yet."])]


def _leaderboard(objective: str, board: pd.DataFrame) -> list[Block]:
    shown, problems = board.head(MOST_ROWS).round({"seconds": 2}), board["problem_id"].nunique()
    wins = board.loc[board["rank"] == 1, "label"].value_counts()
    firsts = ", ".join(f"{label} on {count}" for label, count in wins.items())
    headline = (
        f"First place, of {problems} problems: {firsts}." if problems > 1 else f"First place: {', '.join(wins.index)}."
    )
    aperiodic = bool(board["aperiodic"].iloc[0])
    columns = {"label": "Label", "rank": "Rank", "score": "Score"}
    if board["seeds"].max() > 1:
        columns |= {"score": "Best score", "median_score": "Median", "seeds": "Seeds"}
    columns |= {column: heading.capitalize() for column, heading in shown_figures(aperiodic).items()}
    columns |= {"seconds": "Seconds", "run_id": "Run"}
    rows: list[list[object]] = []
    winners = []
    for _, own in shown.groupby("problem_id", sort=False):
        rows.append([f"{own['size'].iloc[0]} × {own['length'].iloc[0]} chips"])
        winners += (len(rows) + np.flatnonzero(own["rank"] == 1)).tolist()
        rows += own[list(columns)].to_numpy(object).tolist()
    caption = "The best run of each label. The peaks are the highest sidelobes over all lags, with no Doppler."
    if not aperiodic:
        caption += " The gap places the mean square between its bound (0) and that of random codes (about 1)."
    table = Table(list(columns.values()), rows, caption + left_out(len(shown), len(board), "rows"), winners)
    return [Headline(headline), f"The objective is {objective}, and lower is better. A tie counts for each.", table]


def _measure(board: pd.DataFrame) -> str:
    """The gap stands for the score only where it is the same figure, rescaled."""
    first = board.iloc[0]
    plain = first["objective"].replace(" balanced", "").replace(" asz", "") == "mean-square"
    return "Gap" if plain and _bounds_hold(board) else "Score"


def _bounds_hold(board: pd.DataFrame) -> bool:
    """The bounds are for periodic correlation at every lag, within the family alone."""
    first = board.iloc[0]
    return not (first["aperiodic"] or first["kept"] or first[["lags", "correlation"]].notna().any())


def _values(rows: pd.DataFrame, measure: str) -> list[float]:
    points = zip(rows["score"], rows["size"], rows["length"], strict=True)
    return [max(gap(*point), 0) if measure == "Gap" else point[0] for point in points]


def _scale(panel: Axes, measure: str, values: list[float]) -> None:
    if measure == "Gap":  # logarithmic, yet with a place for the bound
        least = min((value for value in values if value > 1e-9), default=1)
        threshold = 10 ** np.floor(np.log10(least))
        panel.set_yscale("symlog", linthresh=threshold, linscale=0.4)
        panel.axhline(0, color="black", linestyle=":", linewidth=1.2)
        panel.set_ylim(-0.2 * threshold, 1.4 * max([*values, 1]))


def _by_size(board: pd.DataFrame, colour_of: dict[str, str]) -> Plot:
    measure, first = _measure(board), board.iloc[0]
    every = sorted(board["length"].unique())
    lengths = evenly(every, MOST_PANELS)
    welch = _bounds_hold(board) and first["kind"] == "peak" and first["auto_weight"] >= 1
    figure, axes = panels(len(lengths))
    for panel, length in zip(axes, lengths, strict=True):
        rows = board[board["length"] == length].sort_values("size")
        for (label, own), marker in zip(rows.groupby("label"), cycle(MARKERS)):  # hollow, so that ties show
            panel.plot(own["size"], _values(own, measure), color=colour_of[str(label)], marker=marker, mfc="none")
        sizes = rows["size"].unique()
        if welch:
            panel.plot(sizes, [welch_bound(size, length) for size in sizes], "_:", color="black", linewidth=1.2)
        panel.set(title=f"{length} chips", xlabel="Codes in the family")
        panel.set_xticks(evenly(list(sizes), 6))
        _scale(panel, measure, _values(board, measure))
    label_rows(axes, measure)
    legend(figure, colour_of)
    caption = "The best run of each label."
    caption += " The dotted line is the bound, which no family can pass." if welch or measure == "Gap" else ""
    return finish(figure, caption + left_out(len(lengths), len(every), "lengths"))


def _progress(board: pd.DataFrame, curves: pd.DataFrame, clock: str, colour_of: dict[str, str]) -> Plot:
    measure, problems = _measure(board), board.drop_duplicates("problem_id")
    shown = problems.iloc[evenly(range(len(problems)), MOST_PROBLEMS)]
    figure, axes = panels(len(shown))
    for panel, problem in zip(axes, shown.itertuples(), strict=True):
        best = board[board["problem_id"] == problem.problem_id]
        levels = best[best["method"].isin(CLASSICAL_COLOURS)]
        points = curves[(curves["problem_id"] == problem.problem_id) & ~curves["method"].isin(CLASSICAL_COLOURS)]
        points = points[(points["seed"] < MOST_SEEDS) & (points[clock] > 0)].sort_values(clock)
        for _, run in points.groupby("run_id"):
            colour = colour_of.get(run["label"].iloc[0])
            panel.step(run[clock], _values(run, measure), "o-", where="post", color=colour, ms=3, markevery=[-1])
        for label, value in zip(levels["label"], _values(levels, measure), strict=True):
            panel.axhline(value, color=colour_of[label], linestyle="--")
        panel.set(title=f"{problem.size} × {problem.length}", xlabel="Steps" if clock == "step" else "Seconds")
        panel.set_xscale("log" if len(points) else "linear")
        _scale(panel, measure, _values(points, measure) + _values(levels, measure))
    label_rows(axes, measure)
    legend(figure, colour_of)
    caption = f"The best family so far, one line a run, for up to {MOST_SEEDS} seeds."
    caption += " Dashed lines are the sampled baselines." if board["method"].isin(CLASSICAL_COLOURS).any() else ""
    caption += " A step costs more in some methods than in others." if clock == "step" else ""
    return finish(figure, caption + left_out(len(shown), len(problems), "problems"))
