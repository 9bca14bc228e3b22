"""The sections of a period study: recall by SNR and length, confusion matrices, and the methods side by side."""

import pandas as pd

from spreadsearch.report.content import Plot, Section, Table
from spreadsearch.report.plots import colours, finish, legend, panels
from spreadsearch.store.folder import Folder

MOST_MODELS = 4
CONFUSION_SNRS_DB = (-18, -14, -12, -10, -8)  # the paper's four, and one at which the better models still err


def period_sections(folder: Folder) -> list[Section]:
    if not (folder.exists("recall.parquet") and folder.exists("confusion.parquet")):
        return []
    recall, confusion = (folder.read_table(f"{name}.parquet").to_pandas() for name in ("recall", "confusion"))
    networks = recall["method"] == "network"
    recall["name"] = recall["method"].where(~networks, "network " + recall["label"])
    if recall.groupby("method")["label"].nunique().drop("network").gt(1).any():
        recall["name"] = recall["method"] + " " + recall["label"]  # variants may have met different records
    sections = [Section("Methods compared", [_comparison(recall), _summary(recall)])]
    for label in recall["label"].unique()[:MOST_MODELS]:
        own = confusion[(confusion["label"] == label) & (confusion["method"] == "network")]
        blocks = [_by_length(recall[networks & (recall["label"] == label)]), _confusion(own)]
        sections.append(Section(f"Recall and confusion: {label}", blocks))
    return sections


def _comparison(recall: pd.DataFrame) -> Plot:
    return _recall_plot(recall, "name", "Mean recall over the lengths, on fresh records that no choice was made on.")


def _by_length(recall: pd.DataFrame) -> Plot:
    named = recall.assign(chips=recall["length"].map("{} chips".format))
    return _recall_plot(named, "chips", f"Recall of each length, from {recall['records'].min()} records a point.")


def _recall_plot(recall: pd.DataFrame, line: str, caption: str) -> Plot:
    scenarios = recall.groupby("scenario", sort=False)
    figure, axes = panels(len(scenarios), columns=4, height=2.6)
    colour_of = colours(recall[line])
    for panel, (scenario, rows) in zip(axes, scenarios, strict=True):
        for name, points in rows.groupby(line):
            panel.plot(points.groupby("snr_db")["recall"].mean(), ".-", color=colour_of[str(name)], ms=4)
        panel.set(title=scenario, xlabel="SNR (dB)", ylim=(-0.02, 1.02))
    axes[0].set_ylabel("recall")
    legend(figure, colour_of)
    return finish(figure, caption)


def _summary(recall: pd.DataFrame) -> Table:
    lines = pd.MultiIndex.from_frame(recall[["scenario", "name"]].drop_duplicates())
    # Not unstack(sort=False), which puts values in the wrong rows in pandas 2.2.
    by_snr = 100 * recall.pivot_table("recall", ["scenario", "name"], "snr_db").reindex(lines)
    shown = sorted(by_snr.columns)[:8]
    table = by_snr[shown].assign(overall=by_snr.mean(axis=1))[["overall", *shown]].round(1)
    rows = table.reset_index().astype(object).to_numpy().tolist()
    headers = ["Test", "Method", "All SNRs", *(f"{snr:g} dB" for snr in shown)]
    return Table(
        headers, rows, "Per cent right. The paper's test has one polynomial a length, with fixed timing and phase."
    )


def _confusion(confusion: pd.DataFrame) -> Plot:
    snrs = confusion["snr_db"].unique()
    nearest = sorted({snrs[abs(snrs - wanted).argmin()] for wanted in CONFUSION_SNRS_DB})
    cases = confusion[confusion["snr_db"].isin(nearest)].groupby(["scenario", "snr_db"], sort=False)
    figure, axes = panels(len(cases), columns=len(nearest), height=2.2)
    for panel, ((scenario, snr_db), rows) in zip(axes, cases, strict=True):
        counts = rows.pivot(index="length", columns="estimate", values="records")
        shares = counts.div(counts.sum(axis=1), axis=0).to_numpy()
        places = range(len(counts))
        panel.pcolormesh(places, places, shares, cmap="Blues", vmin=0, vmax=1.6)
        for row, column in zip(*shares.nonzero(), strict=True) if len(counts) <= 8 else ():
            panel.text(column, row, f"{100 * shares[row, column]:.0f}", ha="center", va="center", size=7)
        panel.set_title(f"{scenario}, {snr_db:g} dB", size=8)
        panel.set_xticks(places, counts.columns, size=7)
        panel.set_yticks(places, counts.index, size=7)
        panel.invert_yaxis()
    return finish(figure, "Confusion matrices: each row is a true length, in per cent by the length that was named.")
