"""Users' own methods in job files."""

import shutil
import sys

import pandas as pd
import pytest

from spreadsearch import plugins, run
from spreadsearch.runtime.jobs.grid import expand
from spreadsearch.runtime.jobs.job import read_job
from spreadsearch.runtime.watching import Watcher


@pytest.fixture(autouse=True)
def _forget_classes():
    yield
    plugins.KNOWN.clear()
    for name in ("MyMethods", "my_moves"):
        sys.modules.pop(name, None)


def table(method="MyMethods:Climb"):
    return f'[methods.climb]\nmethod = "{method}"\nsteps = 30\nflips = 2\n'


@pytest.mark.ray
def test_a_method_runs_on_workers_that_lack_its_files(
    cli, write_job, write_method, undisturbed, stored_chips, tmp_path
):
    files = write_method(tmp_path)
    job = write_job(table() + "[methods.anneal]\nsteps = 5", seeds=2, checkpoint_seconds=1e-6)

    class Remover(Watcher):
        def note(self, _):
            for file in files:
                file.unlink(missing_ok=True)

    assert run(job, tmp_path / "out", cpus=1, report=False, watcher=Remover()).failures == {}
    assert stored_chips(tmp_path / "out") == undisturbed(job)
    rows = pd.read_parquet(tmp_path / "out/runs").query("label == 'climb'")
    assert rows[["method", "parameters"]].to_numpy().tolist() == [["MyMethods:Climb", '{"flips":2}']] * 2

    plugins.KNOWN.clear()
    del sys.modules["MyMethods"]
    assert cli("leaderboard", tmp_path / "out")[0] == 0
    assert cli("export", tmp_path / "out", "--run", rows["run_id"].iloc[0], "--out", tmp_path / "a.npy")[0] == 0
    assert "MyMethods" not in sys.modules


def test_each_job_gets_the_file_beside_it_and_else_the_one_in_the_current_folder(
    write_job, write_method, tmp_path, monkeypatch
):
    tables, revisions = read_job(write_job(table())), []
    for revision, name in enumerate(["current", "one", "two"], 1):
        (tmp_path / name).mkdir()
        write_method(tmp_path / name, f"Climb.revision = {revision}")
    monkeypatch.chdir(tmp_path / "current")
    for name in ("one", "two", ".", "one"):
        revisions.append(expand(tables, tmp_path / name).runs[0].columns["revision"])
    assert revisions == [2, 3, 1, 2]


@pytest.mark.parametrize(
    ("method", "addition", "named"),
    [
        ("mymethods:Climb", "", "No module named 'mymethods'"),
        ("MyMethods:climb", "", "no attribute 'climb'"),
        ("MyMethods:Flips", "", "must be a subclass"),
        ("MyMethods:", "", "MyMethods:"),
        ("MyMethods:Climb", "1 / 0", "MyMethods.py raised ZeroDivisionError"),
        ("MyMethods:Climb", "def (", "MyMethods.py, line"),
        ("MyMethods:Climb", "Climb.revision = '2'", "whole number"),
        ("MyMethods:Climb", "import threading; Climb.lock = threading.Lock()", "cannot be sent to the workers"),
    ],
)
def test_a_class_that_cannot_be_used_is_named(cli, write_job, write_method, tmp_path, method, addition, named):
    write_method(tmp_path, addition)
    status, _, error = cli("run", write_job(table(method)), "--results", tmp_path / "out")
    assert status == 2
    assert named in error.splitlines()[-1]


@pytest.mark.parametrize(
    ("file", "old", "new", "same"),
    [
        ("MyMethods.py", "class Climb", "# a remark\ndef unused(): ...\nclass Climb", True),
        ("MyMethods.py", "if stage.spent else", "if stage.after else", False),
        ("MyMethods.py", "[0.5]", "[0.6]", False),
        ("MyMethods.py", "return 1000", "return 1001", False),
        ("MyMethods.py", "'first'", "'other'", False),
        ("my_moves.py", "*= -1", "*= 1", False),
    ],
)
def test_an_edit_of_the_code_that_a_method_runs_gives_other_ids(
    write_job, write_method, tmp_path, file, old, new, same
):
    def run_id():
        plugins.KNOWN.clear()
        for name in ("MyMethods", "my_moves"):
            sys.modules.pop(name, None)
        shutil.rmtree(tmp_path / "__pycache__", ignore_errors=True)
        return expand(read_job(write_job(table())), tmp_path).runs[0].id

    write_method(
        tmp_path, "SHARES = [0.5]\nClimb.detail = property(lambda self: ['first' * (SHARES[0] > n) for n in range(2)])"
    )
    before = run_id()
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    assert (run_id() == before) == same
