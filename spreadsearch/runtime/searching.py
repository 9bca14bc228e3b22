"""A search job from end to end: what is missing from the results folder is run, and nothing else."""

import os
from contextlib import suppress

from spreadsearch.errors import InputError
from spreadsearch.runtime.backlog import Task
from spreadsearch.runtime.connection import cluster_address, connect
from spreadsearch.runtime.grid import Grid
from spreadsearch.runtime.plan import plan
from spreadsearch.runtime.recorder import Recorder
from spreadsearch.runtime.standings import standings
from spreadsearch.runtime.stopping import stop_request
from spreadsearch.runtime.summary import Summary
from spreadsearch.runtime.watching import Watcher
from spreadsearch.store.checkpoints import Checkpoints
from spreadsearch.store.folder import Folder
from spreadsearch.store.leaderboard import leaderboard
from spreadsearch.store.results import Results, finished_ids


def plan_search(grid: Grid, folder: Folder, cpus: int | None) -> Summary:
    """Say what `run_search` would do. Writes nothing, and starts no Ray."""
    tasks = _missing(grid, folder, Checkpoints(folder))
    listings = plan(grid, tasks, cpus or os.cpu_count() or 1)
    return Summary(folder.location, skipped=len(grid.runs) - len(tasks), listings=listings)


def run_search(grid: Grid, folder: Folder, address: str | None, cpus: int | None, watcher: Watcher) -> Summary:
    if folder.exists("trials"):
        raise InputError(f"{folder} holds a study: give this search other --results")
    with folder.lock():
        results = Results(folder)
        recorder = Recorder(results, watcher)
        try:
            results.adopt(grid.objective.name, grid.labels)
            tasks = _missing(grid, folder, results.checkpoints)
            skipped = len(grid.runs) - len(tasks)
            begun = sum(task.position is not None for task in tasks)
            watcher.note(f"{len(grid.runs)} runs: {skipped} done, {begun} begun, {len(tasks) - begun} new.")
            complete = True
            if tasks:
                from spreadsearch.runtime.scheduler import Scheduler

                with connect(address, **({"num_cpus": cpus} if cpus and not cluster_address(address) else {})):
                    scheduler = Scheduler(tasks, skipped, recorder, watcher, grid.job.checkpoint_seconds, cpus)
                    with stop_request() as stop:
                        complete = scheduler.drive(stop)
                        results.close()  # before Ray is shut down, which a stopped job has no time for
        except BaseException:
            with suppress(OSError):  # the disk may be what failed, and the journal keeps what it has
                results.close()
            raise
        if not tasks:
            results.close()
    listings = standings(leaderboard(folder))
    return Summary(folder.location, recorder.finished, skipped, recorder.failures, not complete, listings)


def _missing(grid: Grid, folder: Folder, checkpoints: Checkpoints) -> list[Task]:
    done = finished_ids(folder)
    return [Task(run, checkpoints.position(run.id)) for run in grid.runs if run.id not in done]
