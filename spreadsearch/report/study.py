"""The sections of any study: the best of each variant, its training, and what the settings did."""

from typing import Any

import numpy as np
import pandas as pd

from spreadsearch.cells import Prose, cell_text
from spreadsearch.report.content import Block, Plot, Section, Table
from spreadsearch.report.period import period_sections
from spreadsearch.report.plots import MOST_PANELS, colours, finish, label_rows, legend, panels, whole_ticks
from spreadsearch.store.folder import Folder
from spreadsearch.store.trials import TRIALS

MOST_ROWS = 500


def study_sections(folder: Folder) -> list[Section]:
    trials = folder.read_table("trials").to_pandas()
    settings = [name for name in trials.columns if name not in TRIALS.names]
    for name in settings:
        trials[name] = trials[name].map(lambda value: str(value.tolist()) if isinstance(value, np.ndarray) else value)
    varied = [name for name in settings if trials[name].nunique(dropna=False) > 1]
    board = folder.read_table("leaderboard.parquet").to_pandas() if folder.exists("leaderboard.parquet") else None
    sections = []
    if board is not None and len(board):
        caption = "The best trial of each variant, chosen on validation data. Only these met the test data."
        curves = folder.read_table("curves").to_pandas()
        sections += [
            Section("Leaderboard", [_table(board, caption)]),
            Section("Training curves", [_curves(curves, board)]),
        ]
    if (trials["task"] == "next-bit").all() and folder.exists("accuracy.parquet"):
        sections.append(Section("Next-bit accuracy", _accuracy(folder.read_table("accuracy.parquet").to_pandas())))
    sections += period_sections(folder)
    if effects := _effects(trials.dropna(subset="validation_accuracy"), varied):
        sections.append(Section("Settings", [effects]))
    return [*sections, Section("Trials", [_trials(trials, varied)])]


def _table(frame: pd.DataFrame, caption: str) -> Table:
    frame = frame.loc[:, (frame.notna() & (frame != "")).any()].head(MOST_ROWS).round({"seconds": 1})
    headers = [str(name).replace("_", " ").capitalize() for name in frame.columns]
    return Table(headers, frame.astype(object).to_numpy().tolist(), caption)


def _trials(trials: pd.DataFrame, varied: list[str]) -> Table:
    """A group for each variant. A column for each setting would not fit the page."""
    ranked = trials.sort_values(["problem", "validation_accuracy"], ascending=[True, False]).head(MOST_ROWS)
    columns = ["trial_id", "status", "validation_accuracy", "epochs_run", "seconds"]
    rows: list[list[object]] = []
    for label, own in ranked.round({"seconds": 1}).groupby("label", sort=False):
        swept = [name for name in varied if own[name].nunique(dropna=False) > 1]
        shared = _settings_text(own.iloc[0], [name for name in varied if name not in swept])
        rows.append([f"{label}: {shared}" if shared else label])
        for _, trial in own.iterrows():
            notes = [_settings_text(trial, swept), trial["error"] if pd.notna(trial["error"]) else ""]
            rows.append([*trial[columns], Prose("; ".join(filter(None, notes)))])
    headers = ["Trial", "Status", "Validation accuracy", "Epochs", "Seconds", Prose("Its own settings, and any error")]
    caption = f"{len(ranked)} of {len(trials)} trials, best first. Settings that are the same in all are left out."
    return Table(headers, rows, caption)


def _settings_text(trial: "pd.Series[Any]", names: list[str]) -> str:
    return ", ".join(f"{name}={cell_text(trial[name])}" for name in names if pd.notna(trial[name]))


def _curves(curves: pd.DataFrame, board: pd.DataFrame) -> Plot:
    leaders = board.head(MOST_PANELS)
    figure, axes = panels(len(leaders), height=2.4)
    colour_of = colours(["train", "validation"])
    for panel, label, leader in zip(axes, leaders["label"], leaders["trial_id"], strict=True):
        for trial_id, points in curves[curves["label"] == label].groupby("trial_id"):
            if trial_id != leader:
                panel.plot(points["epoch"], points["validation_accuracy"], ".-", color="#c5cad3", linewidth=0.8, ms=2)
                continue
            for split, colour in colour_of.items():
                panel.plot(points["epoch"], points[f"{split}_accuracy"], ".-", color=colour, ms=3, zorder=3)
        panel.set(title=label, xlabel="Epoch")
        whole_ticks(panel)
    label_rows(axes, "Accuracy")
    legend(figure, colour_of)
    return finish(figure, "The best trial of each variant. Grey lines are the other trials, on validation data.")


def _effects(trials: pd.DataFrame, varied: list[str]) -> Plot | None:
    """A panel for each setting that varies within a variant."""
    sweeps = [
        (label, name, rows)
        for label, rows in trials.groupby("label", sort=False)
        for name in varied
        if rows[name].nunique() > 1
    ][: 2 * MOST_PANELS]
    if not sweeps:
        return None
    figure, axes = panels(len(sweeps), columns=4, height=2.2)
    colour_of = colours(["finished", "stopped", "unfinished", "failed"])
    for panel, (label, name, rows) in zip(axes, sweeps, strict=True):
        values = rows[name] if rows[name].dtype.kind in "if" else rows[name].map(str)
        panel.scatter(values, rows["validation_accuracy"], c=rows["status"].map(colour_of).tolist(), s=18)
        if values.dtype.kind in "if" and 0 < 8 * float(values.min()) < float(values.max()):
            panel.set_xscale("log")
        elif values.dtype.kind == "i":
            whole_ticks(panel)
        panel.set(title=label, xlabel=name)
    label_rows(axes, "Validation accuracy")
    legend(figure, {status: colour for status, colour in colour_of.items() if status in set(trials["status"])})
    return finish(figure, "Validation accuracy against each setting. ASHA stops the trials that fall behind.")


def _accuracy(table: pd.DataFrame) -> list[Block]:
    rows = table[table["facts"] == table.groupby("label")["facts"].transform("max")]
    labels = list(rows["label"].unique())
    figure, axes = panels(2, height=1 + 0.25 * len(labels))
    colour_of = colours(rows["predictor"])
    for panel, against in zip(axes, ("true", "noisy"), strict=True):
        for place, (predictor, points) in enumerate(rows[rows["against"] == against].groupby("predictor")):
            spread = [points["accuracy"] - points["low"], points["high"] - points["accuracy"]]
            heights = points["label"].map(labels.index) + 0.25 * (place - 0.5)  # equal accuracies must both show
            panel.errorbar(points["accuracy"], heights, xerr=spread, fmt="o", color=colour_of[str(predictor)], ms=4)
        panel.axvline(0.5, color="#8a94a6", linestyle="--")
        panel.set_yticks(range(len(labels)), labels if against == "true" else [""] * len(labels))
        panel.set(xlabel=f"Accuracy against the {against} bit", ylim=(len(labels) - 0.5, -0.5))
    legend(figure, colour_of)
    return [
        finish(figure, "Fresh facts, with exact 95% intervals. Both predictors learn from the same training facts."),
        _table(
            rows.drop(columns="trial_id"),
            "The p-value is the chance that a coin does as well; it reaches 1% at the threshold.",
        ),
    ]
