"""What a released version stored still opens. Each folder of `released` was written at that format version."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from spreadsearch import export, generate, leaderboard, load_family, measure, read_runs, run, stored_family
from spreadsearch.learning.models import load_model
from spreadsearch.learning.training import Training
from spreadsearch.period.networks.task import PeriodTask
from spreadsearch.predict.task import NextBitTask
from spreadsearch.runtime.cluster.connection import connect
from spreadsearch.runtime.jobs.grid import expand
from spreadsearch.runtime.jobs.identity import generator_seed, run_id
from spreadsearch.runtime.jobs.job import read_job
from spreadsearch.runtime.study.plan import plan_study
from spreadsearch.runtime.sweep.worker import Worker
from spreadsearch.search.registry import searcher_class
from spreadsearch.search.search import Search
from spreadsearch.store import trials
from spreadsearch.store.checkpoints import Checkpoints
from spreadsearch.store.folder import Folder
from spreadsearch.store.results import finished_ids
from spreadsearch.store.schema import RUNS

TESTS = Path(__file__).parent
every_version = pytest.mark.parametrize("folder", sorted(TESTS.glob("released/*")), ids=lambda path: path.name)
FIRST, SECOND = TESTS / "released/1", TESTS / "released/2"


@pytest.mark.parametrize(
    "file", sorted(TESTS.glob("released/*/gold.*")), ids=lambda path: path.parent.name + path.suffix
)
def test_family_files(file):
    assert np.array_equal(load_family(file), generate("gold", 31, 4))


def released_runs(folder):
    """The job's runs, by every id that they have had under the revisions of their methods."""
    return {
        run_id(run.cell.problem_id, run.cell.variant.id_at(revision), run.seed): run
        for run in expand(read_job(folder / "job.toml"), folder).runs
        for revision in range(1, run.columns["revision"] + 1)
    }


@every_version
def test_a_search_keeps_its_finished_runs_and_its_checkpoints_open(folder):
    results = Folder(folder / "results")
    board = leaderboard(results)
    assert len(board) == {FIRST: 1, SECOND: 3}[folder]
    for row in board.to_dict("records"):
        assert (row["aperiodic"], row["paired"], row["fused"]) == (False, False, 1)
        assert measure(stored_family(results, row["run_id"]))["mean_square"] == pytest.approx(row["score"])
    checkpoints, runs = Checkpoints(results), released_runs(folder)
    failed = pd.read_parquet(folder / "results/failures.parquet")["run_id"] if folder == SECOND else []
    assert {runs[id] for id in {*finished_ids(results), *checkpoints.ids(), *failed}} == set(runs.values())
    for old_id in checkpoints.ids():
        run, snapshot = runs[old_id], checkpoints.snapshot(old_id)
        table = run.cell.table
        search = Search(run.cell.problem, table.keys.method, table.parameters, table.budget, generator_seed(old_id))
        search.restore(snapshot)
        assert search.steps == checkpoints.position(old_id).steps == 1
        if run.id == old_id:
            ((columns,),) = Worker(1).work([[(run, snapshot)]], 1e9, 1e9).ended
            assert columns["resumed_at"] == 1 < columns["steps"]


def test_the_second_format_keeps_revisions_curves_and_a_generator_s_table(tmp_path):
    assert leaderboard(FIRST / "results")["revision"].item() == 1
    runs = read_runs(SECOND / "results").set_index("method")
    assert runs.loc["nes", ["revision", "batch", "learning_rate"]].tolist() == [2, 8, 0.02]
    curve = Folder(SECOND / "results").read_table("history").to_pandas().query("method == 'nes'")
    assert (curve["step"].tolist(), curve["batch_mean"].notna().all()) == ([1, 2, 3], True)
    chips = export(SECOND / "results", runs.loc["generator", "run_id"], tmp_path / "table.toml")
    assert np.array_equal(load_family(tmp_path / "table.toml"), chips)


@pytest.fixture(scope="module")
def one_ray():
    with connect("local", num_cpus=1, num_gpus=0):
        yield


@pytest.mark.ray
@pytest.mark.usefixtures("one_ray")
@every_version
def test_the_job_goes_on_in_its_folder_and_starts_revised_methods_afresh(folder, tmp_path, monkeypatch):
    out = shutil.copytree(folder / "results", tmp_path / "results")
    before = pd.read_parquet(out / "runs").set_index("run_id")
    done, begun = finished_ids(Folder(out)), Checkpoints(Folder(out)).ids()
    monkeypatch.setattr(searcher_class("ga"), "revision", searcher_class("ga").revision + 1)
    today = {each.id for each in released_runs(folder).values()}
    summary = run(folder / "job.toml", out, "local", cpus=1)
    assert (summary.finished, summary.failures) == (len(today - done), {})
    after = pd.read_parquet(out / "runs").set_index("run_id")
    assert ({"run_id", *after.columns}, set(after.index)) == (set(RUNS.names), today | done)
    same = before.columns.drop("label")
    pd.testing.assert_frame_equal(after.loc[before.index, same], before[same], check_dtype=False)
    assert set(after.index[after["resumed_at"] > 0]) == today & begun != begun
    assert after.loc[after["method"] == "ga", "revision"].item() > 1
    assert not any((out / name).exists() for name in ("_checkpoints", "_journal", "failures.parquet"))


def test_a_trial_keeps_its_id_and_goes_on():
    plan = plan_study(read_job(FIRST / "study.toml"))
    (trial,) = plan.trials.values()
    training = Training(plan.task(trial.settings))
    training.restore((FIRST / f"{trial.id}.checkpoint").read_bytes())
    assert training.epoch == 1
    assert training.advance()["epoch"] == 2


def test_a_study_keeps_its_finished_trial_and_its_models_and_the_other_goes_on():
    folder, plan = Folder(SECOND / "study"), plan_study(read_job(SECOND / "study.toml"))
    assert run(SECOND / "study.toml", folder.path, dry_run=True).listings[0].rows == [("ended", 1, 0), ("begun", 1, 1)]
    records = trials.read_records(folder)
    assert set(records) == set(plan.trials) == set(folder.read_table("trials")["trial_id"].to_pylist())
    assert len(folder.read_table("curves")) == sum(len(record.curve) for record in records.values()) == 3
    for row in leaderboard(folder).itertuples():
        task, network = load_model(SECOND / f"study/models/{row.label}.safetensors", NextBitTask)
        assert task.assess(network, task.examples("test"))[1] == pytest.approx(row.test_accuracy)
    (begun,) = (trial for trial in plan.trials.values() if trial.label == "begun")
    training = Training(plan.task(begun.settings))
    training.restore(folder.read_bytes(trials.checkpoint_name(begun.id)))
    assert training.progress.curve == records[begun.id].curve
    assert training.advance()["epoch"] == 2


def test_the_published_models_score_as_their_tables_say():
    published = TESTS.parent / "results/published"
    task, network = load_model(published / "next-bit/best.safetensors", NextBitTask)
    accuracy = task.assess(network, task.examples("validation"))[1]
    assert accuracy == pytest.approx(leaderboard(published / "next-bit")["validation_accuracy"][0], abs=1e-3)
    task, network = load_model(published / "period/best.safetensors", PeriodTask)
    accuracy = task.assess(network, task.examples("validation"))[1]
    assert accuracy == pytest.approx(leaderboard(published / "period")["validation_accuracy"][0], abs=5e-3)
