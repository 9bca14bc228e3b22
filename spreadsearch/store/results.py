"""The driver's side of a search's results: commits to the journal, and the tables that are derived from it."""

import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from spreadsearch.errors import DamagedFile
from spreadsearch.store.checkpoints import CHECKPOINTS, Checkpoints
from spreadsearch.store.folder import Folder
from spreadsearch.store.labels import relabel
from spreadsearch.store.leaderboard import LEADERBOARD_FILE, rank_runs
from spreadsearch.store.mending import mend, with_figures
from spreadsearch.store.parts import among
from spreadsearch.store.schema import FAILURES, HISTORY, JOURNAL, POINT, conform
from spreadsearch.store.tables import Tables

_JOURNAL = "_journal"
_COMMIT = r"[0-9a-f]{32}\.parquet"
_FAILURES_FILE = "failures.parquet"


def finished_ids(folder: Folder) -> set[str]:
    """The runs that are committed, or that the tables hold whole. Needs no lock."""
    committed = _run_ids(rows for _, rows in _commits(folder, ["run_id"]))
    return committed | Tables.of(folder).whole_ids()  # read in the order that rows move


def stored_parameters(folder: Folder) -> dict[str, set[str]]:
    """The parameters with which each variant's runs were done, as JSON, by variant id. Needs no lock."""
    keys, found = ["variant_id", "parameters"], dict[str, set[str]]()
    for rows in [*(rows for _, rows in _commits(folder, keys)), *Tables.of(folder).runs.each(["run_id", *keys])]:
        for row in rows.group_by(keys).aggregate([]).drop_null().to_pylist():
            found.setdefault(row["variant_id"], set()).add(row["parameters"])
    return found


def _run_ids(tables: Iterable[pa.Table]) -> set[str]:
    return {run_id for rows in tables for run_id in rows["run_id"].to_pylist()}


def _commits(folder: Folder, columns: Sequence[str] | None = None) -> Iterator[tuple[str, pa.Table]]:
    for name in folder.names(_JOURNAL, _COMMIT):
        with suppress(FileNotFoundError):  # a driver has just moved it into the tables
            yield name, folder.read_file(name, columns)


class Results:
    """The writer of a folder. Hold the folder's lock for as long as it is used.

    `commit` makes runs safe in one small write. `publish` moves what is committed into the tables, and only then
    clears the journal, so it may be cut short anywhere and done again.
    """

    def __init__(self, folder: Folder) -> None:
        self.checkpoints = Checkpoints(folder)
        self._folder, self._tables = folder, Tables.of(folder)
        mend(folder, self._tables)
        self._journal = {name: conform(with_figures(rows, [rows]), JOURNAL) for name, rows in _commits(folder)}
        self._maybe_published = bool(self._journal)  # whether a table may already hold some of the journal
        # What is left of a run that lost its row in some table. It stays until the run has been done again.
        present = [table.run_ids() for table in self._tables]
        self._remnants = set.union(*present) - set.intersection(*present)
        self._failures: dict[str, Mapping[str, Any]] = {}
        with suppress(FileNotFoundError, DamagedFile):  # they are only a record: failed runs are tried again anyway
            failures = conform(folder.read_file(_FAILURES_FILE), FAILURES)
            self._failures = {row["run_id"]: row for row in failures.to_pylist()}

    def finished_ids(self) -> set[str]:
        return _run_ids(self._journal.values()) | self._tables.whole_ids()

    def adopt(self, objective: str, labels: Mapping[str, str]) -> None:
        """Finish what an earlier driver left half done, and give stored rows the `labels` of this job's variants."""
        self._move_journal()
        self.checkpoints.discard(self.finished_ids())
        for table in (self._tables.history, self._tables.runs):
            table.revise(partial(relabel, objective=objective, labels=labels))
        # This job tries its own failures again, or has changed the table that failed.
        ours = {(objective, label) for label in labels.values()}
        self._failures = {
            key: row for key, row in self._failures.items() if (row["objective"], row["label"]) not in ours
        }
        self.publish()

    def commit(self, entries: Sequence[Mapping[str, Any]]) -> None:
        """Make finished runs safe, all or none. Each entry has the columns of `JOURNAL`."""
        name = f"{_JOURNAL}/{uuid.uuid4().hex}.parquet"
        table = conform(pa.Table.from_pylist(entries, JOURNAL), JOURNAL)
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
        for directory in (_JOURNAL, CHECKPOINTS, ""):
            self._folder.tidy(directory)

    def _move_journal(self) -> None:
        if not self._journal:
            return
        entries = pa.concat_tables(self._journal.values()).combine_chunks()
        ids = _run_ids([entries])
        redone = ids & self._remnants
        for table in reversed(self._tables):
            table.remove(redone)
        self._remnants -= redone
        check, self._maybe_published = self._maybe_published, True
        for table, rows in zip(self._tables, (entries, _curves(entries), entries), strict=True):
            table.append(rows.filter(among(rows, ids - table.run_ids())) if check else rows)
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
