"""A table that grows while people read it."""

from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from spreadsearch.store.folder import Folder

PART_BYTES = 1 << 23  # in memory; bounds the cost of an append, and the driver's memory


class Parts:
    """A directory of Parquet files, of which only the last one grows, by being replaced whole.

    A row never moves from one file to another, so a reader cannot meet it twice, whenever it opens each file.
    """

    def __init__(self, folder: Folder, name: str, schema: pa.Schema) -> None:
        self._folder, self._name, self._schema = folder, name, schema

    def create(self) -> None:
        """Make the table readable, though it may have no rows yet."""
        self._folder.tidy(self._name)
        if not self._folder.names(self._name):
            self._folder.write_table(self._part(0), self._schema.empty_table())

    def each(self, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        for name in self._folder.names(self._name):
            yield self._folder.read_table(name, columns)

    def append(self, rows: pa.Table) -> None:
        """Add `rows`, all of them or none."""
        if not len(rows):
            return
        rows = rows.select(self._schema.names).cast(self._schema)
        names = self._folder.names(self._name)
        last = self._folder.read_table(names[-1])
        if last.nbytes < PART_BYTES:
            self._folder.write_table(names[-1], pa.concat_tables([last, rows]))
        else:
            free = next(part for part in map(self._part, range(len(names) + 1)) if part not in names)
            self._folder.write_table(free, rows)

    def without_present(self, rows: pa.Table) -> pa.Table:
        """Those of `rows` whose runs the table does not have yet."""
        for part in self.each(["run_id"]):
            rows = rows.filter(pc.invert(pc.is_in(rows["run_id"], part["run_id"].unique())))
        return rows

    def revise(self, change: Callable[[pa.Table], pa.Table]) -> None:
        """Pass each file through `change`, which gives back the very same table to leave it as it is."""
        for name in self._folder.names(self._name):
            part = self._folder.read_table(name)
            if (changed := change(part)) is not part:
                self._folder.write_table(name, changed)

    def _part(self, index: int) -> str:
        return f"{self._name}/part-{index:05d}.parquet"
