"""Whole jobs, on one private Ray."""

import errno
import json
import os
import signal
import time

import numpy as np
import pandas as pd
import psutil
import pytest

from spreadsearch import measure, run, stored_family
from spreadsearch.runtime.sweep import pool
from spreadsearch.runtime.sweep.actor import SearchActor
from spreadsearch.runtime.sweep.recorder import Recorder
from spreadsearch.store.folder import Folder
from spreadsearch.store.leaderboard import read_runs

pytestmark = [pytest.mark.ray, pytest.mark.usefixtures("private_ray")]

ANNEAL = "[methods.anneal]\nsteps = 20\n"


def sabotage(monkeypatch, mischief):
    """Have every worker call `mischief(offers)` before it works."""

    class Sabotaged(SearchActor):
        def work(self, offers, *times):
            mischief(offers)
            return super().work(offers, *times)

    monkeypatch.setattr(pool, "SearchActor", Sabotaged)


def test_a_private_ray_listens_on_loopback_only_and_probes_nothing():
    processes = psutil.Process().children(recursive=True)
    (gcs,) = (process for process in processes if process.name() == "gcs_server")
    settings = gcs.environ()
    assert (settings["RAY_USAGE_STATS_ENABLED"], settings["RAY_USAGE_STATS_REPORT_URL"]) == ("0", "disabled")
    assert settings["HOME"] != os.environ["HOME"]
    assert Folder(settings["HOME"]).exists("ray_bootstrap_config.yaml")
    ours = {process.pid for process in processes} | {os.getpid()}
    bound = {socket.laddr.ip for socket in psutil.net_connections() if socket.pid in ours}
    assert bound
    assert bound <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_a_job_gives_the_same_tables_on_one_worker_as_on_two(cli, write_full_job, stored_chips, tmp_path):
    job = write_full_job()
    status, board, log = cli("run", job, "--results", tmp_path / "two")
    assert status == 0
    assert f"Results: {tmp_path}/two" in log
    assert "3 × 31, mean-square" in board
    assert (tmp_path / "two/report.html").exists()
    run(job, tmp_path / "one", cpus=1, report=False)
    assert stored_chips(tmp_path / "one") == stored_chips(tmp_path / "two")

    runs = pd.read_parquet(tmp_path / "two/runs").set_index("run_id")
    for run_id, row in runs.iterrows():
        figures = measure(stored_family(tmp_path / "two", run_id))
        assert row[list(figures)].to_dict() == figures
        assert row["score"] == pytest.approx(figures["mean_square"])
    assert json.loads(runs.set_index("label").loc["nes", "parameters"])["learning_rate"] == 0.02
    assert read_runs(tmp_path / "two")["processor"].notna().all()
    assert run(job, tmp_path / "two", dry_run=True).skipped == len(runs)
    curves = pd.read_parquet(tmp_path / "two/history").groupby("run_id").last()
    assert np.array_equal(curves.loc[runs.index, ["step", "score"]], runs[["steps", "score"]])


def test_only_what_is_missing_runs_and_changed_tables_are_kept_apart(cli, write_job, tmp_path):
    def counts(*job, **top):
        summary = run(write_job(*job, **top), tmp_path / "out", report=False)
        return summary.finished, summary.skipped

    assert counts(ANNEAL) == (1, 0)
    assert counts(ANNEAL) == (0, 1)
    listing = cli("run", write_job(ANNEAL, seeds=3), "--results", tmp_path / "out", "--dry-run")[1]
    assert [line.split()[5] for line in listing.splitlines() if " anneal " in line] == ["done", "to", "to"]
    assert counts(ANNEAL + '[methods.long]\nmethod = "anneal"\nsteps = 30', seeds=2) == (3, 1)
    assert counts(ANNEAL.replace("20", "30"), seeds=2) == (0, 2)
    board = pd.read_parquet(tmp_path / "out/leaderboard.parquet").sort_values("label")
    assert board[["budget_steps", "seeds"]].to_numpy().tolist() == [[30, 2], [20, 2]]
    assert board["label"].str.partition("@")[0].tolist() == ["anneal", "anneal"]


def test_a_killed_worker_costs_only_the_work_since_its_checkpoint(
    write_job, undisturbed, stored_chips, tmp_path, monkeypatch
):
    def die_once_saved(_, saved=tmp_path / "out/_checkpoints", died=tmp_path / "died"):
        if list(saved.glob("[!.]*")) and not died.exists():
            died.touch()
            os.kill(os.getpid(), signal.SIGKILL)

    sabotage(monkeypatch, die_once_saved)
    job = write_job("[methods.anneal]\nsteps = 100", checkpoint_seconds=1e-6)
    run(job, tmp_path / "out", report=False)
    assert stored_chips(tmp_path / "out") == undisturbed(job)
    assert pd.read_parquet(tmp_path / "out/runs")["resumed_at"].item() > 0


def test_runs_that_keep_failing_or_fit_nowhere_are_recorded_while_the_others_finish(
    cli, write_job, tmp_path, monkeypatch
):
    def poison(offers):
        from spreadsearch.search.search import Search

        if any(run.seed == 25 for offer in offers for run, _ in offer):
            os.kill(os.getpid(), signal.SIGKILL)
        outcome = vars(Search).get("real_outcome", Search.outcome)
        Search.real_outcome = outcome
        Search.outcome = lambda search, _: outcome(search) if search.steps != 3 else np.empty(2**62, np.int8)

    sabotage(monkeypatch, poison)
    tables = {"anneal": "steps = 1", "greedy": "steps = 3\nsizes = [2]", "wide": "steps = 2\nthreads = 64\nsizes = [2]"}
    methods = "".join(f'[methods.{label}]\nmethod = "anneal"\n{keys}\n' for label, keys in tables.items())
    job = write_job(methods.replace("steps = 1", "steps = 1\nsizes = [3]"), sizes=[2, 3], seeds=30)
    status, _, log = cli("run", job, "--results", tmp_path / "out", "--no-report")
    assert status == 1
    assert "61 failed" in log
    assert sorted(pd.read_parquet(tmp_path / "out/runs")["seed"]) == [seed for seed in range(30) if seed != 25]
    errors = pd.read_parquet(tmp_path / "out/failures.parquet").set_index(["label", "seed"])["error"]
    assert "its worker died" in errors["anneal", 25]
    assert "out of memory" in errors["greedy", 0]
    assert "needs 64 cores" in errors["wide", 0]


def test_workers_that_cannot_start_fail_the_job_instead_of_hanging_it(write_job, tmp_path, monkeypatch):
    class Broken(SearchActor):
        def load(self, *_):
            raise ModuleNotFoundError("No module named 'numba'")

    monkeypatch.setattr(pool, "SearchActor", Broken)
    (error,) = run(write_job(ANNEAL), tmp_path / "out").failures.values()
    assert "No module named 'numba'" in error


def test_a_full_disk_leaves_tables_that_can_be_read_and_finished(
    cli, write_job, undisturbed, stored_chips, tmp_path, monkeypatch
):
    job = write_job(ANNEAL, seeds=6)
    flush = Recorder.flush

    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:

        def fill_the_disk(recorder):
            flush(recorder)
            if recorder.finished:
                patch.setattr(os, "fsync", refuse)

        patch.setattr(Recorder, "flush", fill_the_disk)
        status, _, log = cli("run", job, "--results", tmp_path / "out")
    assert status == 2
    assert "No space left" in log
    assert 0 < len(stored_chips(tmp_path / "out")) < 6
    run(job, tmp_path / "out", report=False)
    assert stored_chips(tmp_path / "out") == undisturbed(job)


def test_a_folder_that_is_moved_mid_run_is_a_message_and_goes_on_in_its_new_place(
    cli, write_job, undisturbed, stored_chips, tmp_path, monkeypatch
):
    job, flush = write_job(ANNEAL, seeds=6), Recorder.flush

    def move(recorder):
        flush(recorder)
        if recorder.finished and not (tmp_path / "moved").exists():
            (tmp_path / "out").rename(tmp_path / "moved")

    monkeypatch.setattr(Recorder, "flush", move)
    status, _, log = cli("run", job, "--results", tmp_path / "out")
    assert (status, "out was moved" in log, (tmp_path / "out").exists()) == (2, True, False)
    assert run(job, tmp_path / "moved", report=False).skipped
    assert stored_chips(tmp_path / "moved") == undisturbed(job)


def test_a_job_stops_and_goes_on_in_s3(cli, write_job, undisturbed, stored_chips, s3, tmp_path, monkeypatch):
    job = write_job("[methods.anneal]\nsteps = 20", checkpoint_seconds=1e-6)
    checkpoint = Recorder.checkpoint
    with monkeypatch.context() as patch:

        def interrupt(*arguments):
            patch.undo()
            checkpoint(*arguments)
            signal.raise_signal(signal.SIGINT)

        patch.setattr(Recorder, "checkpoint", interrupt)
        assert cli("run", job, "--results", s3("job"))[0] == 130
    assert "% done" in cli("run", job, "--results", s3("job"), "--dry-run")[1]
    assert cli("run", job, "--results", s3("job"))[0] == 0
    assert stored_chips(s3("job")) == undisturbed(job)
    (row,) = pd.read_parquet(s3("job/runs")).itertuples()
    assert row.resumed_at > 0
    assert cli("export", s3("job"), "--run", row.run_id, "--out", tmp_path / "family.npy")[0] == 0
    assert measure(np.load(tmp_path / "family.npy"))["mean_square"] == row.mean_square
    assert Folder(s3("job")).exists("report.html")


def test_fused_runs_keep_their_own_rows_and_checkpoints_and_one_that_fails_spares_the_others(
    write_job, undisturbed, stored_chips, tmp_path, monkeypatch
):
    def mischief(offers, saved=tmp_path / "out/_checkpoints", died=tmp_path / "died"):
        from spreadsearch.search.methods.ga import Genetic

        if len(list(saved.glob("[!.]*"))) == 4 and not died.exists():
            died.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        Genetic.detail = property(lambda self: "" if self.parameters.mutation_rate else 1 / 0)

    job = write_job(
        "[methods.nes]\nsteps = 60\nvariance = [0.1, 0.2]\n[methods.ga]\nsteps = 2\nmutation_rate = [0, 0.1]",
        seeds=2,
        checkpoint_seconds=1e-6,
    )
    sabotage(monkeypatch, mischief)
    summary = run(job, tmp_path / "out", cpus=1, report=False)
    assert len(summary.failures) == 2
    assert stored_chips(tmp_path / "out") == {k: v for k, v in undisturbed(job).items() if k not in summary.failures}
    runs = read_runs(tmp_path / "out").query("method == 'nes'")
    assert (runs["fused"].tolist(), runs["resumed_at"].min() > 0) == ([4] * 4, True)


def test_a_run_with_workers_finds_the_same_chips_and_gives_their_cores_back(
    write_job, undisturbed, stored_chips, tmp_path, monkeypatch
):
    def share_everything(_, used=tmp_path / "used"):
        from spreadsearch.runtime.cluster import blocks

        class Patient(blocks.Crew):
            def __init__(self, *arguments):
                super().__init__(*arguments)
                while len(self.ready()) < 2:
                    time.sleep(0.1)

            def answer(self, worker, call):
                if answer := super().answer(worker, call):
                    used.touch()
                return answer

        blocks.Crew, blocks.WORTH_SENDING = Patient, 0

    sabotage(monkeypatch, share_everything)
    watch = "[methods.watch]\nsteps = 2\nworkers = 2\n[methods.random]\nsteps = 1\nsamples = 1\nthreads = 2\n"
    job = write_job(watch, lengths=1000, sizes=24, objective="peak")
    job.write_text(job.read_text().replace('objective = "peak"', "objective = {doppler = 2, chip_rate = 1000}"))
    assert not run(job, tmp_path / "out", report=False).failures
    assert stored_chips(tmp_path / "out") == undisturbed(job)
    assert read_runs(tmp_path / "out")["workers"].dropna().tolist() == [2]
    assert (tmp_path / "used").exists()
