"""What a released version stored still opens. Each folder of `released` was written at that format version."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from spreadsearch import generate, leaderboard, load_family, measure, run, stored_family
from spreadsearch.learning.models import load_model
from spreadsearch.learning.training import Training
from spreadsearch.period.networks.task import PeriodTask
from spreadsearch.predict.task import NextBitTask
from spreadsearch.runtime.jobs.grid import expand
from spreadsearch.runtime.jobs.identity import generator_seed, run_id
from spreadsearch.runtime.jobs.job import read_job
from spreadsearch.runtime.study.plan import plan_study
from spreadsearch.runtime.sweep.worker import Worker
from spreadsearch.search.registry import searcher_class
from spreadsearch.search.search import Search
from spreadsearch.store.checkpoints import Checkpoints
from spreadsearch.store.folder import Folder
from spreadsearch.store.results import finished_ids
from spreadsearch.store.schema import RUNS

TESTS = Path(__file__).parent
every_version = pytest.mark.parametrize("folder", sorted(TESTS.glob("released/*")), ids=lambda path: path.name)


@every_version
@pytest.mark.parametrize("suffix", ["txt", "bits", "csv", "mat", "parquet", "npy"])
def test_family_files(folder, suffix):
    assert np.array_equal(load_family(folder / f"gold.{suffix}"), generate("gold", 31, 4))


def released_runs(folder):
    """The job's runs, by the ids that they had when the folder was written, at every method's first revision."""
    runs = expand(read_job(folder / "job.toml"), folder).runs
    return {run_id(run.cell.problem_id, run.cell.variant.id_at(1), run.seed): run for run in runs}


@every_version
def test_a_search_keeps_its_finished_run_and_its_checkpoints_open(folder):
    results = Folder(folder / "results")
    (row,) = leaderboard(results).to_dict("records")
    assert (row["revision"], row["aperiodic"]) == (1, False)
    assert measure(stored_family(results, row["run_id"]))["mean_square"] == pytest.approx(row["score"])
    checkpoints, runs = Checkpoints(results), released_runs(folder)
    assert runs.keys() == finished_ids(results) | checkpoints.ids()
    for old_id in checkpoints.ids():
        run, snapshot = runs[old_id], checkpoints.snapshot(old_id)
        table = run.cell.table
        search = Search(run.cell.problem, table.keys.method, table.parameters, table.budget, generator_seed(old_id))
        search.restore(snapshot)
        assert search.steps == checkpoints.position(old_id).steps == 1
        assert (run.id == old_id) == (run.columns["revision"] == 1)
        if run.id == old_id:
            ((columns,),) = Worker(1).work([[(run, snapshot)]], 1e9, 1e9).ended
            assert columns["resumed_at"] == 1 < columns["steps"]


@pytest.mark.ray
@every_version
def test_the_job_goes_on_in_its_folder_and_starts_revised_methods_afresh(folder, tmp_path, monkeypatch):
    out = shutil.copytree(folder / "results", tmp_path / "results")
    before = pd.read_parquet(out / "runs").set_index("run_id")
    begun = Checkpoints(Folder(out)).ids()
    monkeypatch.setattr(searcher_class("ga"), "revision", searcher_class("ga").revision + 1)
    today = {each.id for each in released_runs(folder).values()}
    summary = run(folder / "job.toml", out, "local", cpus=1)
    assert (summary.finished, summary.failures) == (len(today - set(before.index)), {})
    after = pd.read_parquet(out / "runs").set_index("run_id")
    assert {"run_id", *after.columns} == set(RUNS.names)
    same = before.columns.drop("label")
    pd.testing.assert_frame_equal(after.loc[before.index, same], before[same], check_dtype=False)
    assert set(after.index[after["resumed_at"] > 0]) == today & begun != begun
    assert after.loc[after["method"] == "ga", "revision"].item() > 1
    assert not (out / "_checkpoints").exists()


@every_version
def test_a_trial_keeps_its_id_and_goes_on(folder):
    plan = plan_study(read_job(folder / "study.toml"))
    (trial,) = plan.trials.values()
    training = Training(plan.task(trial.settings))
    training.restore((folder / f"{trial.id}.checkpoint").read_bytes())
    assert training.epoch == 1
    assert training.advance()["epoch"] == 2


def test_the_published_models_score_as_their_tables_say():
    published = TESTS.parent / "results/published"
    task, network = load_model(published / "next-bit/best.safetensors", NextBitTask)
    accuracy = task.assess(network, task.examples("validation"))[1]
    assert accuracy == pytest.approx(leaderboard(published / "next-bit")["validation_accuracy"][0], abs=1e-3)
    task, network = load_model(published / "period/best.safetensors", PeriodTask)
    accuracy = task.assess(network, task.examples("validation"))[1]
    assert accuracy == pytest.approx(leaderboard(published / "period")["validation_accuracy"][0], abs=5e-3)
