"""A leaderboard, cut down to tables for printing."""

import pandas as pd

from spreadsearch.runtime.summary import Listing
from spreadsearch.store.leaderboard import shown_figures

_FIRST = {"label": "label", "score": "score", "median_score": "median", "seeds": "seeds"}
_LAST = {"seconds": "seconds", "threads": "cores", "device": "device", "run_id": "run_id"}


def standings(board: pd.DataFrame) -> list[Listing]:
    """A table for each problem of a search, or a study's own as it stands."""
    if "problem_id" not in board:
        return [Listing("", list(board.columns), list(board.itertuples(index=False)))]
    board = board.assign(gap=board["gap"].map("{:.4f}".format), seconds=board["seconds"].map("{:.2f}".format))
    # Timed runs of one label, which only the rest of their hardware tells apart.
    alike = board.duplicated(["problem_id", "label", "threads", "workers", "device"], keep=False)
    listings: dict[str, Listing] = {}
    for row, name_hardware in zip(board.to_dict("records"), alike, strict=True):
        row["threads"] = int(row["workers"]) if row["workers"] > 0 else row["threads"]
        if name_hardware:
            row["device"] += f" {row['processor']}" + f" × {row['gpu_share']:g}" * (row["gpu_share"] > 0)
        beside = f", beside {row['kept']} kept ({row['keep']})" if row["kept"] else ""
        title = f"{row['size']} × {row['length']}, {row['objective']}{beside}"
        headers = _FIRST | shown_figures(row["aperiodic"]) | _LAST
        listing = listings.setdefault(row["problem_id"], Listing(title, list(headers.values()), []))
        listing.rows.append([row[column] for column in headers])
    return list(listings.values())
