"""A GPU beside one core of the same machine, and whole jobs on it under Ray.

python benchmarks/gpu.py all [FOLDER]        # every part below, into results/gpu; run it again to resume
python benchmarks/gpu.py PART [FOLDER]       # job, resnet, paper, network, learners or steps
python benchmarks/gpu.py rehearse            # the same code, cut short and on the CPU: its figures mean nothing
"""

import itertools
import re
import sys
import tempfile
import time
import traceback
from pathlib import Path

import pandas as pd
import torch

from spreadsearch import Objective, run
from spreadsearch.learning.training import Training
from spreadsearch.metrics.problem import Problem
from spreadsearch.runtime.jobs.job import read_job
from spreadsearch.runtime.study.plan import plan_study
from spreadsearch.search.registry import searcher_class
from spreadsearch.search.search import Budget, Search, advance_together
from spreadsearch.store.leaderboard import read_runs

JOBS = Path(__file__).parents[1] / "jobs"
REHEARSAL = sys.argv[1:] == ["rehearse"]
DEVICE, STEPS = ("cpu", 3) if REHEARSAL else ("cuda", 10_000)
SQUARE = Objective(kind="mean-square")
SQUARE_JOB = 'baselines = false\nobjective = "mean-square"\n'
SEARCHES = [
    ("relax", "peak", 32, 1023),
    ("relax", "peak", 100, 4092),
    ("relax", "peak", 420, 10230),
    ("nes", "mean-square", 5, 127),
    ("nes", "mean-square", 31, 1023),
    ("nes", "peak", 31, 1023),
    ("nes", "mean-square", 420, 10230),
    ("ga", "mean-square", 31, 1023),
]


def shipped(name, **rehearsed):
    """The text of a job file. A rehearsal gives these keys other values."""
    text = (JOBS / f"{name}.toml").read_text()
    for key, value in rehearsed.items() if REHEARSAL else ():
        text = re.sub(f"(?m)^{key} = .*", f"{key} = {value}", text)
    return text


def run_text(text, results):
    """Gives the seconds that the job took, start-up included."""
    results.parent.mkdir(parents=True, exist_ok=True)
    results.with_suffix(".toml").write_text(text)
    began = time.perf_counter()
    summary = run(results.with_suffix(".toml"), results, "local", report=False)
    assert not summary.failures, summary.failures
    if summary.skipped:
        print(f"{summary.skipped} were done earlier: for a whole time, remove {results}")
    return time.perf_counter() - began


def runs_on_device(results):
    runs = read_runs(results)
    assert set(runs["device"]) == {DEVICE}, runs["device"].value_counts()
    return runs


def job(folder):
    """`run` under Ray: every method that can use a card, under constraints."""
    methods = '["nes", "ga", "relax", "watch"]'
    seconds = run_text(
        f"lengths = 127\nsizes = 5\nseeds = {1 if REHEARSAL else 4}\nbaselines = false\n"
        f'[methods.each]\nmethod = {methods}\nsteps = {min(STEPS, 50)}\ndevice = "{DEVICE}"',
        folder / "job",
    )
    runs = runs_on_device(folder / "job")
    print(f"{len(runs)} runs under Ray on {runs['processor'][0]} in {seconds:.0f} s")


def resnet(folder):
    """A study under Ray: the paper's ResNet, for its 200 epochs."""
    small = {"gpus": 0, "epochs": 1, "width": 2, "depth": 1, "train_records": 1, "test_records": 1}
    seconds = run_text(shipped("period-paper", validation_records=1, **small), folder / "resnet")
    print(f"The paper's ResNet in {seconds / 60:.1f} min:\n{pd.read_parquet(folder / 'resnet/trials').iloc[0]}")


def paper(folder):
    text = shipped("paper", lengths=[63], sizes=[3], steps=STEPS).partition("[methods.anneal]")[0]
    seconds = run_text(f"baselines = false\n{text}", folder / "paper")
    count = len(runs_on_device(folder / "paper"))
    print(f"The {count} NES and GA runs of jobs/paper.toml: {seconds / 60:.1f} min (target: under 8)")


def network(folder):
    """The paper's own network, at the largest of its cells that fits the card."""
    grid, nes = read_job(JOBS / "paper.toml"), searcher_class("nes")
    room = 1e7 if REHEARSAL else 0.9 * torch.cuda.mem_get_info()[0]
    cells = [Problem(length, size, SQUARE) for length, size in itertools.product(grid["lengths"], grid["sizes"])]
    fitting = [cell for cell in cells if 1.125 * nes.memory_bytes(cell, nes.Parameters(network="paper")) < room]
    cell = max(fitting, key=lambda cell: cell.size * cell.length)
    seconds = run_text(
        f"lengths = {cell.length}\nsizes = {cell.size}\n{SQUARE_JOB}"
        "checkpoint_seconds = 1e6\n"  # its state may be larger than the host's memory
        f'[methods.nes]\nnetwork = ["paper", "direct"]\nsteps = {STEPS}\ndevice = "{DEVICE}"',
        folder / "network",
    )
    gaps = runs_on_device(folder / "network").set_index("network")["gap"].round(4).to_dict()
    print(f"The paper's network at {cell.size} × {cell.length} in {seconds / 60:.1f} min. Gaps: {gaps}")


def learners(_):
    def steps_a_second(count, device):
        arguments = Problem(127, 5, SQUARE), "nes", searcher_class("nes").Parameters(), Budget(steps=STEPS)
        searches = [Search(*arguments, seed, device) for seed in range(count)]
        advance_together(searches)
        graph = getattr(searches[0].searcher.team.backend, "graph", None)
        return count * STEPS / sum(search.seconds for search in searches), "with" if graph else "without"

    (fused, graph), (alone, _) = steps_a_second(256, DEVICE), steps_a_second(1, "cpu")
    print(f"256 NES learners of 5 × 127, {graph} a CUDA graph: {fused:,.0f} steps a second")
    print(f"  {fused / alone:.3g} times the {alone:,.0f} of one run on one core (target: 100)")


def step_milliseconds(work, progress):
    work.advance(0.3)
    steps, seconds = progress.steps, progress.seconds
    work.advance(0.7)
    return 1e3 * (progress.seconds - seconds) / (progress.steps - steps)


def compare(name, begin):
    gpu, cpu = (step_milliseconds(*begin(device)) for device in (DEVICE, "cpu"))
    print(f"{name}: {gpu:.3g} ms a step on the GPU, {cpu:.4g} ms on one core, {cpu / gpu:.3g}×", flush=True)


def paper_training(device):
    plan = plan_study(read_job(JOBS / "period-paper.toml"))
    (trial,) = plan.trials.values()
    return Training(plan.task(trial.settings.model_copy(update={"train_records": 60})), device)


def steps(_):
    """A step of each search, and of training the paper's ResNet."""
    for method, kind, size, length in SEARCHES[3:4] if REHEARSAL else SEARCHES:
        arguments = Problem(length, size, Objective(kind=kind)), method, searcher_class(method).Parameters()
        name = f"{method}, {kind}, {size} × {length}"
        compare(name, lambda device: 2 * [Search(*arguments, Budget(steps=10**5), 0, device)])  # noqa: B023
    if not REHEARSAL:
        compare("ResNet", lambda device: (training := paper_training(device), training.progress))


# Ray's parts come first, while this process holds none of the card's memory.
PARTS = {part.__name__: part for part in (job, resnet, paper, network, learners, steps)}


def main(name, folder):
    """One part's failure does not stop the others. Gives the exit status."""
    if not (REHEARSAL or torch.cuda.is_available()):
        return "There is no GPU that torch can use. `rehearse` needs none."
    failed = []
    for part in [PARTS[name]] if name in PARTS else PARTS.values():
        try:
            part(Path(folder))
        except Exception:
            traceback.print_exc()
            failed.append(part.__name__)
    return f"Failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    if not sys.argv[1:] or sys.argv[1] not in (*PARTS, "all", "rehearse"):
        sys.exit(__doc__)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(sys.argv[1], scratch if REHEARSAL else [*sys.argv, "results/gpu"][2]))
