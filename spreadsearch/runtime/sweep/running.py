"""A search job from end to end: what is missing from the results folder is run, and nothing else."""

import json
import math
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import takewhile
from threading import Event

from spreadsearch.cores import free_memory, usable_cores
from spreadsearch.errors import InputError
from spreadsearch.runtime.cluster.connection import connect, starts_private
from spreadsearch.runtime.cluster.resources import Node, probe_cards, resources_of, why_not
from spreadsearch.runtime.cluster.shipping import users_classes
from spreadsearch.runtime.jobs.grid import Grid, Run
from spreadsearch.runtime.jobs.identity import differing_keys
from spreadsearch.runtime.summary import Summary
from spreadsearch.runtime.sweep.backlog import Task
from spreadsearch.runtime.sweep.dry_run import dry_run_listings
from spreadsearch.runtime.sweep.recorder import Recorder
from spreadsearch.runtime.sweep.standings import standings
from spreadsearch.runtime.watching import Watcher
from spreadsearch.stopping import stop_request
from spreadsearch.store.checkpoints import Checkpoints, Position
from spreadsearch.store.folder import Folder
from spreadsearch.store.leaderboard import leaderboard
from spreadsearch.store.results import Results, finished_ids, stored_parameters

RAY_START_SECONDS = 3.0  # less work than this is done before a private Ray would be up
LEAST_RUN_SECONDS = 0.005  # for setting a run up and storing it


def run_search(
    grid: Grid, folder: Folder, address: str | None, dry_run: bool, watcher: Watcher, cpus: int | None
) -> Summary:
    if folder.exists("trials"):
        raise InputError(f"{folder} holds a study: give this search other --results")
    grid.set_apart(stored_parameters(folder))
    tasks = _missing(grid, finished_ids(folder), Checkpoints(folder))
    if dry_run:
        listings = dry_run_listings(grid, tasks, cpus or usable_cores())
        return Summary(folder.location, skipped=len(grid.runs) - len(tasks), listings=listings)
    machine, resources = None, dict[str, int]()
    if starts_private(address):
        machine, resources = _check_machine(tasks, cpus, watcher)
        cpus = machine.cpus  # with a limit, the autoscaler is asked for nothing
    if cpus and (wide := [each.table for each in grid.variants if (each.table.keys.workers or 0) > cpus]):
        raise InputError(f"methods.{wide[0].label}.workers: the job may use only {cpus} cores, so lower it")
    with folder.lock(), ExitStack() as stack:
        results = Results(folder)
        results.adopt(grid.objective.name, {variant.id: variant.table.label for variant in grid.variants})
        if results.checkpoints.ids():
            results.checkpoints.discard(grid.superseded_ids())
        tasks = _missing(grid, results.finished_ids(), results.checkpoints)  # again, now that the folder is mended
        recorder = Recorder(results, watcher)
        skipped, begun = len(grid.runs) - len(tasks), sum(task.position is not None for task in tasks)
        watcher.note(f"{len(grid.runs)} runs: {skipped} done, {begun} begun, {len(tasks) - begun} new.")
        stopped = False
        if machine and not grid.users_classes and _is_brief(tasks, machine, grid.job.checkpoint_seconds):
            with stop_request() as stop:
                tasks, stopped = _run_here(tasks, recorder, stop), stop.is_set()
        if tasks and not stopped:
            from spreadsearch.runtime.sweep.scheduler import Scheduler

            classes = stack.enter_context(users_classes(grid.users_classes))
            stack.enter_context(connect(address, **resources))
            scheduler = Scheduler(tasks, recorder, grid.job.checkpoint_seconds, cpus, classes)
            stopped = not scheduler.drive(stack.enter_context(stop_request()), len(grid.runs), skipped)
        results.close()  # before Ray is shut down, for which a stopped job may have no time
    if stopped:
        raise KeyboardInterrupt
    return Summary(folder.location, recorder.finished, skipped, recorder.failures, standings(leaderboard(folder)))


def _check_machine(tasks: Sequence[Task], cpus: int | None, watcher: Watcher) -> tuple[Node, dict[str, int]]:
    """This machine as a node, and what to tell a private Ray of it.

    With no other node to hope for, a run that it cannot hold is refused before Ray starts.
    """
    card, fault = probe_cards(1) if any(task.cell.table.may_use_gpu for task in tasks) else (0, "")
    cores = usable_cores()
    machine = Node("", min(cores, cpus or cores), free_memory(), int(card > 0), card)
    for cell in dict.fromkeys(task.cell for task in tasks):
        if not (needs := resources_of(cell, None, [machine])).places(machine):
            also = f"; {fault}" if needs.gpu and fault else ""
            raise InputError(f"methods.{cell.table.label}: {why_not(cell, needs, [machine])}{also}")
    if fault:
        watcher.note(f"Using the CPU: {fault}.")
    return machine, {"num_cpus": machine.cpus} | ({"num_gpus": 0} if fault else {})


def _is_brief(tasks: Sequence[Task], machine: Node, checkpoint_seconds: float) -> bool:
    """Whether they are new runs for one core, that all end before Ray would be up, or a checkpoint due."""
    if sum(task.seconds + LEAST_RUN_SECONDS for task in tasks) > min(RAY_START_SECONDS, checkpoint_seconds):
        return False
    needs = (resources_of(task.cell, None, [machine]) for task in tasks)
    return not any(task.position for task in tasks) and not any(n.threads > 1 or n.gpu or n.workers for n in needs)


def _run_here(tasks: Sequence[Task], recorder: Recorder, stop: Event) -> list[Task]:
    """Be the one worker. Gives back the tasks that failed, which Ray's workers then try as they would any other."""
    from spreadsearch.runtime.sweep.worker import Failure, Worker

    worker, failed = Worker(1), []
    for task in takewhile(lambda _: not stop.is_set(), tasks):
        (end,) = worker.work([[(task.runs[0], None)]], math.inf, math.inf).ended
        if isinstance(end, Failure):
            failed.append(task)
        else:
            recorder.finish(task.runs, end, "driver")
    recorder.flush()
    return failed


def _missing(grid: Grid, done: set[str], checkpoints: Checkpoints) -> list[Task]:
    if not (done or checkpoints.ids()):  # a new job's runs need no ids yet
        return [Task([run]) for run in grid.runs]
    return [Task([run], _position(run, id, checkpoints)) for run in grid.runs if (id := run.id) not in done]


def _position(run: Run, run_id: str, checkpoints: Checkpoints) -> Position | None:
    """None too if the run began with a default that has since changed."""
    position = checkpoints.position(run_id)
    if position and differing_keys(json.loads(run.columns["parameters"]), json.loads(position.parameters)):
        return None
    return position
