"""What a dry run shows."""

from collections.abc import Sequence
from datetime import timedelta

from spreadsearch.runtime.cluster.resources import LIBRARY_BYTES, gigabytes
from spreadsearch.runtime.jobs.grid import Grid
from spreadsearch.runtime.summary import Listing
from spreadsearch.runtime.sweep.backlog import Task

MOST_LISTED = 1000


def dry_run_listings(grid: Grid, tasks: Sequence[Task], cpus: int) -> list[Listing]:
    """Each run with its state and its needs, then the totals. Times are for CPU cores, and rough."""
    left = {task.runs[0]: task for task in tasks[:MOST_LISTED]}
    rows = []
    for run in grid.runs[:MOST_LISTED]:
        task, problem = left.get(run), run.cell.problem
        state = "done" if not task else f"{task.position.progress:.0%} done" if task.position else "to do"
        needs = (gigabytes(LIBRARY_BYTES + run.cell.memory_bytes), _duration(task.seconds)) if task else (None, None)
        rows.append((run.id, run.cell.table.label, problem.length, problem.size, run.seed, state, *needs))
    title = f"{grid.job.name}: {grid.objective.name}"
    if len(grid.runs) > MOST_LISTED:
        title += f", the first {MOST_LISTED} runs"
    work = sum(task.seconds * (task.cell.table.keys.workers or task.cell.table.keys.threads or 1) for task in tasks)
    longest = max((task.seconds for task in tasks), default=0)
    memory = max((LIBRARY_BYTES + task.cell.memory_bytes for task in tasks), default=0)
    totals = (len(grid.runs), len(grid.runs) - len(tasks), len(tasks), gigabytes(memory), _duration(work))
    return [
        Listing(title, ("run_id", "label", "length", "size", "seed", "state", "memory", "time"), rows),
        Listing(
            "In all",
            ("runs", "done", "to do", "largest run", "core time", f"time on {cpus} cores"),
            [(*totals, _duration(max(longest, work / cpus)))],
        ),
    ]


def _duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    return str(timedelta(seconds=round(seconds))) if seconds < 1e9 else "decades"
