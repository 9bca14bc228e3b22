"""The method `generator` in a job, and its table on the way through the results folder."""

import tomllib

import numpy as np
import pytest

from spreadsearch import load_family, read_runs, run, stored_family
from spreadsearch.runtime.sweep import running

GENERATOR = '[methods.generator]\nsteps = 3\nfamily = "gold"\n'


@pytest.fixture(autouse=True)
def _no_ray(monkeypatch):
    monkeypatch.setattr(running, "starts_private", lambda _: True)
    monkeypatch.setattr(running, "connect", None)


def test_export_writes_the_generator_s_table_of_a_run_that_has_one(cli, write_job, tmp_path):
    job, out = write_job(GENERATOR + 'delays = "2,5 2,3,4,5"\n[methods.random]\nsteps = 1'), tmp_path / "out"
    assert run(job, out, report=False).finished == 2
    ids = read_runs(out).set_index("method")["run_id"]

    assert cli("export", out, "--run", ids["generator"], "--out", tmp_path / "x.toml", "--first-prn", 64)[0] == 0
    table, chips = tomllib.loads((tmp_path / "x.toml").read_text()), stored_family(out, ids["generator"])
    assert (table["generator"], table["delays"]) == ("gold", [[2, 5], [2, 3, 4, 5]])
    assert [code["prn"] for code in table["codes"]] == [64, 65, 66]
    assert np.array_equal(load_family(tmp_path / "x.toml"), chips)

    status, _, error = cli("export", out, "--run", ids["random"], "--out", tmp_path / "y.toml")
    assert (status, "these codes have none" in error, len(error.splitlines())) == (2, True, 1)
    assert not (tmp_path / "y.toml").exists()
