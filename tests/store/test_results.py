import errno
import itertools

import pandas as pd
import pytest

from spreadsearch.store import parts
from spreadsearch.store.checkpoints import Checkpoints, Position
from spreadsearch.store.folder import Folder
from spreadsearch.store.results import Results, finished_ids
from spreadsearch.store.schema import RUNS


def seeds(folder, table="runs"):
    return sorted(int(run_id, 16) for run_id in pd.read_parquet(f"{folder}/{table}")["run_id"])


class FillingFolder(Folder):
    """A disk that takes so many changes, and then no more."""

    def __init__(self, location, changes):
        super().__init__(location)
        self.changes = changes

    def spend(self):
        self.changes -= 1
        if self.changes < 0:
            raise OSError(errno.ENOSPC, "No space left on device")

    def write_bytes(self, name, content):
        self.spend()
        super().write_bytes(name, content)

    def delete(self, name):
        self.spend()
        super().delete(name)


def test_tables_open_before_any_run_has_finished(folder, results):
    results.publish()
    assert list(pd.read_parquet(f"{folder}/runs").columns) == RUNS.names
    assert pd.read_parquet(f"{folder}/history").empty
    assert pd.read_parquet(f"{folder}/leaderboard.parquet").empty


def test_a_closed_folder_holds_only_the_tables(tmp_path, results, entry):
    results.checkpoints.save({entry(1)["run_id"]: (Position(1, "cpu", 0.5, 7), b"state")})
    results.commit([entry(1)])
    results.commit([entry(2)])
    results.close()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["chips", "history", "leaderboard.parquet", "runs"]
    history = pd.read_parquet(tmp_path / "history")
    assert history[["seed", "step", "score"]].to_numpy().tolist() == [[1, 1, 99], [1, 2, 1], [2, 1, 99], [2, 2, 2]]


@pytest.mark.parametrize("same_driver", [False, True])
def test_stopping_at_any_write_loses_and_doubles_nothing(tmp_path, entry, monkeypatch, same_driver):
    monkeypatch.setattr(parts, "PART_BYTES", 300)
    for changes in itertools.count():
        Results(Folder(tmp_path / str(changes))).publish()
        folder = FillingFolder(tmp_path / str(changes), changes)
        results, committed = Results(folder), []
        try:
            for batch in ([1, 2], [3], [4]):
                results.commit([entry(number) for number in batch])
                committed += batch
                if batch != [3]:
                    results.publish()
        except OSError:
            pass
        else:
            break
        shown = seeds(folder)
        assert len(set(shown)) == len(shown)
        assert set(shown) <= set(seeds(folder, "chips"))
        assert sorted(int(run_id, 16) for run_id in finished_ids(folder)) == committed
        folder.changes = 100
        results.publish() if same_driver else Results(folder).adopt("p6", {"aaaaaaaa": "nes"})
        assert seeds(folder) == seeds(folder, "chips") == committed
        assert seeds(folder, "history") == sorted(2 * committed)
    assert changes > 10


def test_a_reader_never_meets_a_row_twice_or_a_torn_file(folder, results, entry, monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 3000)

    def then_read(change):
        def changing(self, *arguments):
            change(self, *arguments)
            shown = seeds(folder)
            assert shown == list(range(len(shown)))
            assert len(pd.read_parquet(f"{folder}/leaderboard.parquet")) <= 1

        return changing

    results.publish()
    for name in ("write_bytes", "delete"):  # a reader looks after every change
        monkeypatch.setattr(Folder, name, then_read(getattr(Folder, name)))
    for number in range(0, 48, 4):
        results.commit([entry(number + offset) for offset in range(4)])
        results.publish()
    assert seeds(folder) == list(range(48))
    assert len(folder.names("runs")) > 2


def test_a_label_keeps_one_meaning(folder, results, entry):
    def labels_after(adopted):
        results.adopt("p6", adopted)
        runs, history = (pd.read_parquet(f"{folder}/{table}") for table in ("runs", "history"))
        assert history["label"].tolist()[::2] == runs["label"].tolist()
        return runs["label"].tolist()

    results.commit([entry(1), entry(2, objective="peak", variant_id="cccccccc")])
    assert labels_after({"bbbbbbbb": "nes"}) == ["nes@aaaaaa", "nes"]
    results.commit([entry(3, variant_id="bbbbbbbb")])
    assert labels_after({"aaaaaaaa": "nes"}) == ["nes", "nes", "nes@bbbbbb"]
    assert labels_after({"aaaaaaaa": "short", "bbbbbbbb": "long"}) == ["short", "nes", "long"]


def test_a_failure_is_kept_until_its_table_is_run_again(folder, results, entry):
    results.record_failure({**entry(1), "error": "no memory"})
    results.close()
    Results(folder).adopt("p6", {"bbbbbbbb": "ga"})
    assert pd.read_parquet(f"{folder}/failures.parquet")["error"].tolist() == ["no memory"]
    Results(folder).adopt("p6", {"aaaaaaaa": "nes"})
    assert not folder.exists("failures.parquet")


def test_checkpoints_come_back_and_damaged_ones_are_passed_over(folder):
    position, snapshot = Position(2, "cuda", 0.25, 9), b"\n\0" * 5000
    Checkpoints(folder).save({"a": (position, snapshot)})
    folder.write_bytes("_checkpoints/b", b"\xff\xfe")
    again = Checkpoints(folder)
    assert (again.position("a"), again.snapshot("a")) == (position, snapshot)
    assert again.position("b") is None
    assert again.position("c") is None
