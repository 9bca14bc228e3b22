import re
from pathlib import Path

import numpy as np
import pytest

from spreadsearch.metrics.objective import Objective
from spreadsearch.metrics.problem import Problem
from spreadsearch.runtime.jobs import identity
from spreadsearch.runtime.jobs.grid import expand
from spreadsearch.runtime.jobs.job import grid_axis, read_job

ANNEAL = "[methods.anneal]\nsteps = 5\n"
JOBS = sorted((Path(__file__).parents[2] / "jobs").glob("*.toml"))


def runs_of(job):
    return expand(read_job(job), job.parent).runs


def ids_of(job):
    return {run.id for run in runs_of(job)}


@pytest.mark.parametrize("job", [job for job in JOBS if "study" not in read_job(job)], ids=lambda job: job.name)
def test_the_shipped_searches_are_valid(job):
    assert len(ids_of(job)) == len(runs_of(job)) > 0


def test_ids_are_those_of_every_earlier_release():
    problem = Problem(63, 5, Objective(kind="mean-square"))
    goal = identity.goal(problem)
    variant = identity.variant_id(goal, "nes", {"parameters": {"batch": 100}, "steps": 10}, b"")
    assert identity.run_id(identity.problem_id(problem, goal), variant, 1) == "2b3ef4d6cb715594"


def test_ids_follow_what_decides_the_result_and_nothing_else(write_job):
    ids = ids_of(write_job(ANNEAL))
    assert ids == ids_of(write_job('[methods.other]\nmethod = "anneal"\nsteps = 5\nthreads = 2', name="other"))
    assert ids < ids_of(write_job(ANNEAL, lengths=[63, 31], sizes=[2, 3], seeds=3, baselines=True))
    for methods, top in [(ANNEAL.replace("5", "6"), {}), (ANNEAL, {"seeds": [1]}), (ANNEAL, {"lengths": 32})]:
        assert not ids & ids_of(write_job(methods, **top))
    timed = "[methods.anneal]\nseconds = 1\n"
    assert ids_of(write_job(timed)) == ids_of(write_job(timed.replace("1", "1.0")))
    assert ids_of(write_job(timed)) != ids_of(write_job(timed + "threads = 2"))


def test_lists_are_a_grid_of_the_runs_that_single_tables_give(write_job):
    runs = runs_of(
        write_job('[methods.nes]\nsteps = [5]\nnetwork = ["direct", "paper"]\nbaseline = [true, false, true]')
    )
    labels = [f"nes network={network} baseline={flag}" for network in ("direct", "paper") for flag in ("true", "false")]
    assert [run.cell.table.label for run in runs] == labels
    assert {runs[3].id} == ids_of(write_job('[methods.nes]\nsteps = 5\nnetwork = "paper"\nbaseline = false'))
    runs = runs_of(write_job('[methods.x]\nmethod = ["nes", "GA"]\nsteps = [1, 2]\nsizes = [2, 3]', sizes=[2, 3, 4]))
    assert (len(runs), runs[3].cell.table.label) == (8, "x method=ga steps=2")


def test_a_list_is_one_value_of_a_parameter_that_takes_a_list():
    assert grid_axis([1, 2], tuple[int, ...] | None) == [[1, 2]]
    assert grid_axis([[1], [2]], list[int]) == [[1], [2]]


def test_a_dry_run_promises_no_less_than_one_step(cli, write_job, tmp_path):
    job = write_job('[methods.nes]\nseconds = 10\n[objective]\nkind = "p6"\nodd = true', lengths=10230, sizes=420)
    job.write_text(job.read_text().replace('objective = "mean-square"\n', ""))
    assert re.search(r"to do .* 0:\d\d:\d\d", cli("run", job, "--results", tmp_path / "out", "--dry-run")[1])


def test_kept_codes_are_found_beside_the_job_and_their_chips_enter_the_id(write_job, tmp_path):
    found = []
    for seed in (0, 1):
        np.save(tmp_path / "kept.npy", np.random.default_rng(seed).choice([-1, 1], (2, 31)))
        (run,) = runs_of(write_job("[methods.ga]\nsteps = 1", keep="kept.npy"))
        assert (run.columns["keep"], run.columns["kept"]) == ("kept.npy", 2)
        found.append(run.id)
    assert found[0] != found[1]


def test_baselines_run_unasked_where_they_exist_and_a_table_can_cover_part_of_the_grid(write_job):
    runs = runs_of(write_job(ANNEAL + "lengths = [67]", lengths=[63, 67, 127], baselines=True))
    lengths = {label: [] for label in ("anneal", "gold", "weil")}
    for run in runs:
        lengths.get(run.cell.table.label, []).append(run.cell.problem.length)
    assert lengths == {"anneal": [67], "gold": [63, 127], "weil": [67, 127]}


@pytest.mark.parametrize(
    ("methods", "top", "named"),
    [
        (ANNEAL, {"lenghts": [3]}, "lenghts: unknown key; use lengths"),
        (ANNEAL, {"lengths": [31, 0]}, "lengths"),
        (ANNEAL, {"lengths": []}, "lengths"),
        (ANNEAL, {"sizes": [True]}, "sizes"),
        (ANNEAL, {"seeds": 0}, "seeds"),
        (ANNEAL, {"seeds": 10**12}, "seeds"),
        (ANNEAL, {"seeds": 1000, "lengths": list(range(2, 1000))}, "more than 250,000 runs"),
        (ANNEAL, {"objective": "best"}, "objective.kind"),
        (ANNEAL, {"keep": "absent.npy"}, "keep: absent.npy"),
        (ANNEAL, {"keep": "gold", "lengths": [31, 63]}, "keep"),
        (ANNEAL, {"start": "gold"}, "start"),
        (ANNEAL + "stpes = 3", {}, "methods.anneal.stpes: unknown key; use steps"),
        (ANNEAL + "seconds = 3", {}, "methods.anneal: give steps or seconds"),
        (ANNEAL + "sizes = [4]", {}, "methods.anneal.sizes"),
        (ANNEAL + 'device = "cuda"', {}, "methods.anneal.device"),
        (ANNEAL + '[methods.again]\nmethod = "anneal"\nsteps = 5', {}, "same as methods.anneal"),
        ("[methods.anneal]\nsteps = -1", {}, "methods.anneal.steps"),
        ("[methods.anneal]", {}, "methods.anneal: anneal needs a budget"),
        ("[methods.nes]\nsteps = 1\nbatch = 0", {}, "methods.nes.batch"),
        ("[methods.magic]\nsteps = 1", {}, "methods.magic: there is no method"),
        ('[methods.gold]\nmethod = "anneal"\nsteps = 1', {}, "methods.gold"),
        ("[methods.weil]", {"lengths": [32]}, "methods.weil at 3 × 32"),
        (ANNEAL + "threads = 1000", {}, "methods.anneal: it needs 1000 cores"),
        ('[methods.nes]\nsteps = 1\nnetwork = "paper"', {"lengths": 10230, "sizes": 63}, 'network = "direct" needs'),
        ("[methods.nes]\nsteps = 1\nbatch = []", {}, "methods.nes.batch: the list is empty"),
        ("[methods.nes]\nsteps = 1\nbatch = [10, 0]", {}, "methods.nes.batch"),
        (f"[methods.nes]\nsteps = {[*range(1, 600)]}\nbatch = {[*range(2, 600)]}", {}, "10,000 combinations"),
        (f"[methods.anneal]\nsteps = {[*range(1, 600)]}", {"seeds": 600}, "more than 250,000 runs"),
        (ANNEAL + "workers = 1001", {}, "methods.anneal.workers: Input should be less than or equal to 1000"),
        (ANNEAL + "threads = [1, 2]", {}, "same as methods.anneal threads=1"),
        (ANNEAL + "workers = 1000", {}, "methods.anneal.workers: the job may use only"),
        ('[methods.relax]\nsteps = 1\nworkers = 2\ndevice = "cuda"', {}, "methods.relax.device"),
        ("", {}, "nothing to run"),
        ("[methods.anneal", {}, "not valid TOML"),
    ],
)
def test_a_bad_job_is_refused_by_key_before_anything_is_made(cli, write_job, tmp_path, methods, top, named):
    status, _, error = cli("run", write_job(methods, **top), "--results", tmp_path / "out")
    assert status == 2
    assert named in error
    assert len(error.splitlines()) <= 2
    assert not (tmp_path / "out").exists()


def test_a_job_saved_on_windows_is_the_same_job(write_job):
    job = write_job(ANNEAL)
    ids = ids_of(job)
    job.write_text(job.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert ids_of(job) == ids


def test_a_job_keeps_signals_of_other_lengths_and_each_of_them_enters_the_id(write_job):
    jobs = [{"keep": keep, "objective": "peak"} for keep in ("weil:length=13", ["weil:length=13", "gold:size=2"])]
    (one,), (both,) = (runs_of(write_job("[methods.relax]\nsteps = 1", **job)) for job in jobs)
    assert (one.columns["kept"], both.columns["kept"], len(both.cell.problem.kept)) == (6, 8, 2)
    assert len({one.id, both.id, *ids_of(write_job("[methods.relax]\nsteps = 1", objective="peak"))}) == 3
