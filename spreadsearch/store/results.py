"""The driver's side of a search's results: commits to the journal, and the tables that are derived from it."""

import uuid
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from spreadsearch.store.checkpoints import CHECKPOINTS, Checkpoints
from spreadsearch.store.folder import Folder
from spreadsearch.store.labels import relabel
from spreadsearch.store.leaderboard import LEADERBOARD_FILE, rank_runs
from spreadsearch.store.parts import Parts
from spreadsearch.store.schema import CHIPS, FAILURES, HISTORY, JOURNAL, POINT, RUNS

_JOURNAL = "_journal"
_FAILURES_FILE = "failures.parquet"


def finished_ids(folder: Folder) -> set[str]:
    """The runs that are committed, whether or not the tables show them yet. Needs no lock."""
    ids: set[str] = set()
    for directory in (_JOURNAL, "runs"):  # in the order that rows move
        for name in folder.names(directory):
            if folder.exists(name):
                ids.update(folder.read_table(name, ["run_id"])["run_id"].to_pylist())
    return ids


class Results:
    """The writer of a folder. Hold the folder's lock for as long as it is used.

    `commit` makes runs safe in one small write. `publish` moves what is committed into the tables, and only then
    clears the journal, so it may be cut short anywhere and done again.
    """

    def __init__(self, folder: Folder) -> None:
        self.checkpoints = Checkpoints(folder)
        self._folder = folder
        self._chips = Parts(folder, "chips", CHIPS)
        self._history = Parts(folder, "history", HISTORY)
        self._runs = Parts(folder, "runs", RUNS)
        for table in (self._chips, self._history, self._runs):
            table.create()
        self._journal = {name: folder.read_table(name) for name in folder.names(_JOURNAL)}
        self._maybe_published = bool(self._journal)  # whether a table may already hold some of the journal
        failures = folder.read_table(_FAILURES_FILE).to_pylist() if folder.exists(_FAILURES_FILE) else []
        self._failures = {row["run_id"]: row for row in failures}

    def adopt(self, objective: str, labels: Mapping[str, str]) -> None:
        """Finish what an earlier driver left half done, and give stored rows the `labels` of this job's variants."""
        self._move_journal()
        self.checkpoints.discard(finished_ids(self._folder))
        for table in (self._history, self._runs):
            table.revise(partial(relabel, objective=objective, labels=labels))
        # This job tries its own failures again, or has changed the table that failed.
        self._failures = {
            run_id: row
            for run_id, row in self._failures.items()
            if row["objective"] != objective or row["label"] not in labels.values()
        }
        self.publish()

    def commit(self, entries: Sequence[Mapping[str, Any]]) -> None:
        """Make finished runs safe, all or none. Each entry has the columns of `JOURNAL`."""
        name = f"{_JOURNAL}/{uuid.uuid4().hex}.parquet"
        table = pa.Table.from_pylist(entries, JOURNAL)
        self._folder.write_table(name, table)
        self._journal[name] = table
        self.checkpoints.discard(entry["run_id"] for entry in entries)
        for entry in entries:
            self._failures.pop(entry["run_id"], None)

    def record_failure(self, row: Mapping[str, Any]) -> None:
        self._failures[row["run_id"]] = row

    def publish(self) -> None:
        """Bring the tables that people read up to date."""
        self._move_journal()
        # A label's best run and its median need every run, so this one table is derived whole.
        self._folder.write_table(LEADERBOARD_FILE, rank_runs(self._folder.read_table("runs")))
        if self._failures:
            self._folder.write_table(_FAILURES_FILE, pa.Table.from_pylist(list(self._failures.values()), FAILURES))
        elif self._folder.exists(_FAILURES_FILE):
            self._folder.delete(_FAILURES_FILE)

    def close(self) -> None:
        self.publish()
        for directory in (_JOURNAL, CHECKPOINTS, "."):
            self._folder.tidy(directory)

    def _move_journal(self) -> None:
        if not self._journal:
            return
        entries = pa.concat_tables(self._journal.values()).combine_chunks()
        check, self._maybe_published = self._maybe_published, True
        # Runs come last: whoever sees a run's row can also read its chips and its curve.
        for table, rows in ((self._chips, entries), (self._history, _curves(entries)), (self._runs, entries)):
            table.append(table.without_present(rows) if check else rows)
        for name in list(self._journal):
            self._folder.delete(name)
            del self._journal[name]
        self._maybe_published = False


def _curves(entries: pa.Table) -> pa.Table:
    """One row for each point of each entry's history."""
    points = pc.list_flatten(entries["history"])
    of_point = dict(POINT)
    rows = entries.select([name for name in HISTORY.names if name not in of_point])
    rows = rows.take(pc.list_parent_indices(entries["history"]))
    for name in of_point:
        rows = rows.append_column(name, pc.struct_field(points, name))
    return rows
