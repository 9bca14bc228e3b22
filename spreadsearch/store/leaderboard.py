"""The best run of each label on each problem."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from spreadsearch.errors import InputError
from spreadsearch.store.folder import Folder
from spreadsearch.store.schema import LEADERBOARD

LEADERBOARD_FILE = "leaderboard.parquet"


def leaderboard(results: str | Path | Folder) -> pd.DataFrame:
    """The leaderboard of a results folder or URI, which may still be filling.

    For a search it has a row for each label on each problem, best first: the label's best run, with `median_score`,
    `seeds` and `rank` beside it. For a study it ranks the trials.
    """
    folder = Folder(results)
    if not folder.exists(LEADERBOARD_FILE):
        raise InputError(f"{folder} has no leaderboard: give the results folder that `spreadsearch run` printed")
    board: pd.DataFrame = folder.read_table(LEADERBOARD_FILE).to_pandas()
    return board


def rank_runs(runs: pa.Table) -> pa.Table:
    """Derive the leaderboard from the runs. Peaks are often equal, so a tie goes to the lower p6."""
    problem = ["objective", "length", "size", "problem_id"]
    ordered = runs.to_pandas().sort_values([*problem, "score", "p6", "label", "seed"])
    scores = ordered.groupby(["problem_id", "label"])["score"]
    ordered = ordered.assign(median_score=scores.transform("median"), seeds=scores.transform("size"))
    best = ordered.drop_duplicates(["problem_id", "label"])
    best = best.assign(rank=best.groupby("problem_id")["score"].rank(method="min"))
    board = runs.take(best.index.to_numpy())
    for name in ("median_score", "seeds", "rank"):
        board = board.append_column(name, pa.array(best[name].to_numpy()))
    return board.select(LEADERBOARD.names).cast(LEADERBOARD)
