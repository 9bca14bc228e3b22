import math
import signal
import statistics
import tomllib
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
import ray

from spreadsearch import InputError, run
from spreadsearch.learning.models import load_model
from spreadsearch.predict.task import NextBitTask
from spreadsearch.runtime.study import worker
from spreadsearch.runtime.study.asha import falls_behind
from spreadsearch.runtime.study.optuna_search import offers
from spreadsearch.runtime.study.plan import plan_study
from spreadsearch.runtime.watching import Watcher
from spreadsearch.store import trials as store
from spreadsearch.store.folder import Folder

JOB = """
name = "small"
[study]
task = "next-bit"
grace = 1
concurrency = 1
[settings]
taps = [3, 10]
inputs = 20
epochs = 4
facts = 300
validation_facts = 300
test_facts = 300
every_window = true
activation = "relu"
rate = 0.02
"""
SAMPLED = (
    "[variants.sampled]\ntrials = 6\nrate = { low = 1e-4, high = 0.1, log = true }\nwidth = { low = 8, high = 9 }\n"
)
GUIDED = SAMPLED.replace("= 6", "= 3") + 'search = "optuna"\nactivation = { choice = ["relu", "tanh"] }\n'
GRID = "[variants.grid]\nwidth = [1, 32]\n"


def plan(text):
    return plan_study(tomllib.loads(text))


def train(*arguments):
    return (result for result in worker.train(*arguments) if "progress" not in result)


def test_a_larger_study_keeps_the_trials_of_a_smaller_one():
    small, large = plan(JOB + SAMPLED), plan(JOB + GRID + SAMPLED.replace("= 6", "= 30"))
    assert small.trials.keys() < large.trials.keys()
    assert len(large.trials) == 32
    assert {trial.settings.width for trial in large.trials.values()} == {1, 8, 9, 32}
    assert {trial.settings.taps for trial in large.trials.values()} == {(3, 10)}


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ("[variants.a]\nwidht = 3", "use width"),
        ("[variants.a]\nnoise = [0, 0.1]", "different noise"),
        ("[variants.a]\ntaps = [[3, 10], [4, 9]]", "different taps"),
        ("[variants.a]\ntaps = [3, 3]", "different positive"),
        ("[variants.a]\nrate = { low = 0.1, high = 1 }", "trials = N"),
        ("[variants.a]\ntrials = 2\nrate = { low = 0, high = 1, log = true }", "above 0"),
        ("[variants.a]\ntrials = 2\nrate = { low = 0.1 }", "either low and high"),
        ("[variants.a]\nsearch = 'optuna'", "needs ranges"),
        (f"[variants.a]\ntrials = 2\nseed = {{ choice = {list(range(1001))} }}", "at most 1000"),
        ("[variants.a]\ntrials = 2\nseed = { low = 0, high = 1e300 }", "seed.high"),
        ("[variants.a]\nwidth = []", "empty"),
        (f"[variants.a]\nseed = {list(range(99))}\nwidth = {list(range(1, 99))}", "2000 trials"),
        ('[variants."../a"]', "names a file"),
    ],
)
def test_mistakes_in_a_job_file_are_named(variant, message):
    with pytest.raises(InputError, match=message):
        plan(JOB + variant)


@pytest.mark.parametrize("name", ["next-bit", "next-bit-article", "next-bit-article-tuned"])
def test_the_shipped_jobs_plan(name, tmp_path):
    listing = run(Path(__file__).parents[2] / f"jobs/{name}.toml", tmp_path / "out", dry_run=True).listings[0]
    assert len(listing.rows) >= 4
    assert not (tmp_path / "out").exists()


def test_asha_keeps_the_best_third_at_each_rung():
    def curve(*accuracies):
        return [{"epoch": float(epoch), "validation_accuracy": value} for epoch, value in enumerate(accuracies, 1)]

    keys, rivals = plan(JOB).keys, [curve(0.5), curve(0.6), curve(0.7), curve(0.8, 0.9, 0.9)]
    assert [falls_behind(curve(first), rivals, keys) for first in (0.69, 0.71)] == [True, False]
    assert not falls_behind(curve(0.8, 0.1), rivals, keys)  # epoch 2 is no rung
    assert falls_behind(curve(0.8, 0.9, 0.85), rivals, keys)
    assert not falls_behind(curve(0.1), [], keys)


def test_a_trial_goes_on_from_its_checkpoint(tmp_path):
    study = plan(JOB + SAMPLED)
    trial = next(iter(study.trials.values()))
    whole, broken = Folder(tmp_path / "whole"), Folder(tmp_path / "broken")
    with pytest.raises(InputError, match="cannot see"):
        next(train(trial, study, whole))
    for folder in (whole, broken):
        store.claim(folder, "small", "next-bit")
    assert [result["finished"] for result in train(trial, study, whole)] == [False, False, True]
    next(train(trial, study, broken))
    assert [result["finished"] for result in train(trial, study, broken)] == [False, True]
    assert broken.read_bytes(store.model_name(trial.id)) == whole.read_bytes(store.model_name(trial.id))


def test_a_trial_that_is_stopped_between_checkpoints_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "SLICE_SECONDS", 0)
    study, whole, broken = plan(JOB), Folder(tmp_path / "whole"), Folder(tmp_path / "broken")
    (trial,) = study.trials.values()
    for folder in (whole, broken):
        store.claim(folder, "small", "next-bit")
    undisturbed = [result.get("progress") for result in worker.train(trial, study, whole)]
    with closing(worker.train(trial, study, broken)) as results:
        before = [next(results)["progress"] for _ in range(7)]
    assert before + [result.get("progress") for result in worker.train(trial, study, broken)] == undisturbed
    assert broken.read_bytes(store.model_name(trial.id)) == whole.read_bytes(store.model_name(trial.id))


@pytest.mark.parametrize("damage", ["cut", "bit", "state without a checksum"])
def test_a_trial_with_a_damaged_checkpoint_starts_afresh(tmp_path, damage):
    study, folder = plan(JOB), Folder(tmp_path)
    ((trial_id, trial),) = study.trials.items()
    store.claim(folder, "small", "next-bit")
    list(train(trial, study, folder))
    model, saved = (folder.read_bytes(name(trial_id)) for name in (store.model_name, store.checkpoint_name))
    damaged = {
        "cut": saved[:-9],
        "bit": saved[:9000] + bytes([saved[9000] ^ 1]) + saved[9001:],
        "state without a checksum": saved.replace(b"crc32", b"none.").replace(b"network/", b"netwOrk/", 1),
    }
    folder.write_bytes(store.checkpoint_name(trial_id), damaged[damage])
    list(train(trial, study, folder))
    assert folder.read_bytes(store.model_name(trial_id)) == model
    assert folder.read_bytes(store.checkpoint_name(trial_id)) != damaged[damage]


def test_a_trial_whose_default_has_changed_is_another_trial():
    study = plan(JOB)
    (trial,) = study.trials.values()
    settings = trial.settings.model_dump(mode="json")
    assert study.resumed({trial.id: store.Record(trial.id, trial.label, settings)}).trials.keys() == {trial.id}
    changed = store.Record(trial.id, trial.label, settings | {"momentum": 0.5})
    assert trial.id not in study.resumed({trial.id: changed}).trials


def test_optuna_closes_in_on_the_best_values():
    study = plan(JOB + GUIDED.replace("= 3", "= 40"))
    tried = []
    for planned in study.trials.values():
        trial = study.varied(planned, next(offers(planned, tried)), {})
        accuracy = 1 - abs(math.log10(trial.settings.rate) + 3) / 3 - 0.3 * (trial.settings.activation != "tanh")
        settings = trial.settings.model_dump(mode="json")
        tried.append(store.Record(trial.id, trial.label, settings, kept={"validation_accuracy": accuracy}))
    assert {record.settings["width"] for record in tried} == {8, 9}
    assert statistics.median(record.accuracy for record in tried[20:]) > 0.75  # random draws have about 0.5

    stored = {record.trial_id: record for record in tried}
    assert study.resumed(stored).trials.keys() == stored.keys()
    assert not plan(JOB + GUIDED + "batch = 7").resumed(stored).trials.keys() & stored.keys()
    narrower = plan(JOB + GUIDED.replace("1e-4", "0.002")).resumed(stored).trials
    assert [trial.settings.rate >= 0.002 and trial.id in stored for trial in narrower.values()] == [True] * 3


@pytest.mark.ray
@pytest.mark.usefixtures("private_ray")
def test_a_search_by_optuna_resumes_and_grows(tmp_path):
    job, out, tables = tmp_path / "job.toml", tmp_path / "out", []
    for trials, counts in [(3, (3, 0)), (3, (0, 3)), (4, (1, 3))]:
        job.write_text(JOB + GUIDED.replace("= 3", f"= {trials}"))
        summary = run(job, out, report=False)
        assert (summary.finished, summary.skipped, summary.failures) == (*counts, {})
        tables.append(set(pd.read_parquet(out / "trials")["trial_id"]))
    assert tables[0] == tables[1] < tables[2]
    assert not tables[0] & plan(job.read_text()).trials.keys()


@pytest.mark.ray
@pytest.mark.usefixtures("private_ray")
def test_a_study_survives_damage_strays_and_a_move(cli, tmp_path, monkeypatch, caplog):
    job, out, moved = tmp_path / "job.toml", tmp_path / "out", tmp_path / "moved"
    job.write_text(JOB + GRID)
    write_record = store.write_record
    with monkeypatch.context() as patch:

        def move(*arguments):
            patch.undo()
            write_record(*arguments)
            out.rename(moved)

        patch.setattr(store, "write_record", move)
        status, _, log = cli("run", job, "--results", out)
    assert (status, "out was moved" in log, "Traceback" in log, out.exists()) == (2, True, False, False)
    assert run(job, moved, report=False).finished == 1

    first, second = pd.read_parquet(moved / "trials")["trial_id"]
    record, model = moved / f"_study/records/{first}.json", moved / store.model_name(second)
    sound = model.read_bytes()
    model.write_bytes(sound[:-1] + bytes([sound[-1] ^ 1]))
    record.write_text(record.read_text().replace('"epoch": 1', '"epoch": 3'))
    with pytest.raises(InputError, match=f"{first}.json is damaged"):
        run(job, moved)
    record.rename(record.with_suffix(".bad"))
    (moved / store.IDENTITY).unlink()
    (moved / "curves/Thumbs.db").write_text("pictures")
    (moved / "trials/part-00000 (1).parquet").write_bytes((moved / "trials/part-00000.parquet").read_bytes())
    with caplog.at_level("INFO", "spreadsearch"):
        assert run(job, moved).finished == 2
    assert "Ignoring trials/part-00000 (1).parquet, curves/Thumbs.db." in caplog.text
    assert model.read_bytes() == sound
    assert "2 of 2 trials" in (moved / "report.html").read_text()


@pytest.mark.ray
@pytest.mark.usefixtures("private_ray")
def test_a_study_from_job_file_to_report(cli, tmp_path):
    job, out = tmp_path / "job.toml", tmp_path / "out"
    job.write_text(JOB + SAMPLED + '[variants.wild]\noptimiser = "sgd"\nrate = 1e30\n')
    status, _, errors = cli("run", job, "--results", out, "--no-report")
    first = pd.read_parquet(out / "trials")
    assert (status, "diverged" in errors) == (1, True)
    assert set(first["status"]) == {"finished", "stopped", "failed"}
    assert first[first["status"] == "stopped"]["epochs_run"].isin([1, 3]).all()

    job.write_text(JOB + SAMPLED + GRID)
    summary = run(job, out)
    trials, board = pd.read_parquet(out / "trials"), pd.read_parquet(out / "leaderboard.parquet")
    assert (summary.finished, summary.skipped, summary.failures) == (2, 6, {})
    assert trials["seconds"][:6].tolist() == first["seconds"][:6].tolist()
    best = trials.groupby("label")["validation_accuracy"].max()
    assert board.set_index("label")["validation_accuracy"].to_dict() == best.to_dict()
    task, network = load_model(out / "best.safetensors", NextBitTask)
    assert task.assess(network, task.examples("test"))[1] == board["test_accuracy"][0] > 0.95
    assert set(pd.read_parquet(out / "accuracy.parquet")["predictor"]) == {"network", "algebraic"}
    assert all(title in (out / "report.html").read_text() for title in ("Training curves", "Next-bit accuracy"))
    assert not [path for path in out.rglob("*.*") if path.suffix not in (".json", ".parquet", ".safetensors", ".html")]

    job.write_text(JOB.replace("small", "other"))
    with pytest.raises(InputError, match="holds the next-bit study 'small'"):
        run(job, out)


@pytest.mark.ray
@pytest.mark.usefixtures("private_ray")
def test_a_trial_that_no_node_can_hold_is_refused(tmp_path):
    (tmp_path / "job.toml").write_text(JOB.replace("grace = 1", "gpus = 0.25"))
    with pytest.raises(InputError, match="no node has"):
        run(tmp_path / "job.toml", tmp_path / "out")


@pytest.mark.ray
@pytest.mark.usefixtures("private_ray")
def test_a_study_says_what_it_waits_for_and_is_saved_by_ctrl_c_and_at_the_end_of_its_time(tmp_path, monkeypatch):
    monkeypatch.setattr("spreadsearch.runtime.study.tuner.PLACING_SECONDS", 0.5)
    job, out, notes = tmp_path / "job.toml", tmp_path / "out", []
    job.write_text(endless := JOB.replace("epochs = 4", "epochs = 100000"))
    tenant = ray.remote(num_cpus=2)(type("Tenant", (), {})).remote()
    ray.get(tenant.__ray_ready__.remote())

    class Meddler(Watcher):
        note, stopped = notes.append, False

        def update(self, status):
            if status.waiting_for:
                ray.kill(tenant)
            if status.running and not self.stopped:
                self.stopped = True
                signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        run(job, out, watcher=Meddler())
    assert notes.count("Waiting for a node that has 1 core free.") == 1
    assert list(out.glob("_study/checkpoints/*.safetensors"))

    job.write_text(endless.replace("grace = 1", "seconds = 1"))
    assert not run(job, out, report=False).failures
    (row,) = pd.read_parquet(out / "trials").itertuples()
    assert (row.status, row.test_accuracy > 0.5) == ("unfinished", True)
