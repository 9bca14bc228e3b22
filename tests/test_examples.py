import os

from spreadsearch import run


def test_every_example_job_is_valid_and_none_is_replaced_unasked(cli, tmp_path):
    status, listing, _ = cli("examples", tmp_path)
    assert status == 0
    assert str(tmp_path / "demo.toml") in listing.splitlines()
    for job in listing.splitlines():
        assert run(job, tmp_path / "results", dry_run=True).listings

    (tmp_path / "demo.toml").write_text("mine")
    assert cli("examples", tmp_path)[0] == 2
    assert (tmp_path / "demo.toml").read_text() == "mine"


def test_a_head_can_be_started_without_a_clone(cli, tmp_path):
    assert cli("examples", tmp_path, "--cluster")[0] == 0
    assert os.access(tmp_path / "cluster/head.sh", os.X_OK)
    assert "env_vars" in (tmp_path / "cluster/runtime-env.yaml").read_text()
