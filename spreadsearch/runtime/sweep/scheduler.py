"""The driver's loop: hand runs to workers, take what they report, and try again what was lost."""

import math
import threading
import time
from collections import defaultdict, deque
from collections.abc import Sequence

import ray
from ray.exceptions import RayError

from spreadsearch.runtime.cluster.connection import answered
from spreadsearch.runtime.cluster.nodes import Nodes
from spreadsearch.runtime.cluster.resources import Node, resources_of, threads_to_spare, why_not
from spreadsearch.runtime.sweep.backlog import Backlog, Task, fused, take
from spreadsearch.runtime.sweep.pool import ATTEMPTS, Pool, Slot
from spreadsearch.runtime.sweep.recorder import Recorder
from spreadsearch.runtime.sweep.worker import Failure, Report
from spreadsearch.runtime.watching import Announcer, Running, Status
from spreadsearch.store.checkpoints import CHECKPOINTS

SLICE_SECONDS = 0.5  # of work in one call: short enough to save everything in the 3 s that `ray job stop` allows
TICK_SECONDS = 0.25
GRACE_SECONDS = 10.0  # how long a stop waits for workers to end their steps
MOST_ON_OFFER = 256


class Scheduler:
    def __init__(
        self, tasks: Sequence[Task], recorder: Recorder, checkpoint_seconds: float, cpus: int | None, classes: bytes
    ) -> None:
        self._unqueued, self._recorder, self._watcher = list(tasks), recorder, recorder.watcher
        self._checkpoint_seconds, self._cpus, self._users_classes = checkpoint_seconds, cpus or math.inf, classes
        self._nodes = Nodes(any(task.cell.table.may_use_gpu for task in tasks), cpus, self._watcher.note)
        self._backlog: Backlog = defaultdict(deque)
        self._pool = Pool(self._backlog, self._nodes, self._cpus)
        self._queued_for: list[Node] | None = None
        self._announce = Announcer(self._watcher)

    def drive(self, stop: threading.Event, total: int, skipped: int) -> bool:
        """Work until every run has ended, or `stop` is set. Says whether they all have."""
        try:
            due = 0.0
            while self._unfinished and not stop.is_set():
                if time.monotonic() >= due:
                    self._survey()
                    self._pool.fall_back()
                    self._pool.resize()
                    self._show(total, skipped)
                    due = time.monotonic() + TICK_SECONDS
                self._dispatch()
                self._recorder.flush()  # after dispatching, so that workers need not wait for the store
                self._collect()
            self._save_all()
            self._show(total, skipped)
            return not self._unfinished
        finally:
            for slot in list(self._pool.slots):
                self._pool.release(slot)

    @property
    def _unfinished(self) -> bool:
        return any([self._unqueued, *self._backlog.values(), *(slot.tasks for slot in self._pool.slots)])

    def _survey(self) -> None:
        """Follow the cluster as it changes, and put each waiting run in the queue that now suits it."""
        self._nodes.survey()
        expected, possible = self._nodes.expected, self._nodes.possible
        for slot in [slot for slot in self._pool.slots if slot.ready and slot.node not in self._nodes.alive]:
            if slot.running or self._nodes.settled:  # else its node may be new, and still trying its cards
                self._lose(slot, "its node was lost")
        if not self._nodes.settled or expected == self._queued_for:
            return
        tasks = self._unqueued + [queue.popleft() for queue in self._backlog.values() for _ in range(len(queue))]
        self._unqueued, self._queued_for = [], expected
        in_hand = [task for slot in self._pool.slots for task in slot.tasks]
        ours = sum(slot.needs.threads for slot in self._pool.slots if slot.node)
        taken = sum(node.cpus for node in self._nodes.alive.values()) - ray.available_resources().get("CPU", 0) - ours
        free = min(self._cpus, sum(node.cpus for node in expected) - taken)
        spare = threads_to_spare((task.seconds for task in tasks + in_hand), expected, free)
        for task in tasks:
            needs = resources_of(task.cell, task.position, expected, spare)
            if self._backlog[needs] or any(map(needs.places, possible)):
                self._backlog[needs].append(task)
            else:
                afresh = f", and remove {CHECKPOINTS}/{task.runs[0].id}, as it began that way" if task.position else ""
                self._recorder.fail(task.runs, f"no node can hold it: {why_not(task.cell, needs, possible)}{afresh}")
        self._backlog.update({needs: fused(queue, needs, expected, free) for needs, queue in self._backlog.items()})

    def _dispatch(self) -> None:
        for slot in [slot for slot in self._pool.slots if slot.call is None and slot.node in self._nodes.alive]:
            offers, queue = [], self._backlog[slot.needs]
            if not slot.tasks:
                if not self._pool.keeps(slot):
                    self._pool.release(slot)
                    continue
                # It hands back what it has no time for. Meanwhile other workers must not find the queue empty.
                slot.tasks = take(queue, min(MOST_ON_OFFER, len(queue) // (2 * len(self._pool.slots))))
                slot.running = Running(f"{slot.tasks[0]} (starting)", 0.0, math.inf)  # it may first have to compile
                offers = [[(run, t.position and self._recorder.snapshot(run)) for run in t.runs] for t in slot.tasks]
            seconds = min(SLICE_SECONDS, self._checkpoint_seconds)
            slot.call = slot.actor.work.remote(offers, seconds, self._checkpoint_seconds)

    def _collect(self) -> None:
        """Wait for an answer, then take all that have come. An actor tells its node, then loads, then reports."""
        calls = {slot.call: slot for slot in self._pool.slots if slot.call is not None}
        if not calls:
            return time.sleep(TICK_SECONDS)
        for call in answered(calls, TICK_SECONDS):
            slot = calls[call]
            slot.call = None
            try:
                answer = ray.get(call)
            except RayError as error:
                if slot.ready:
                    self._lose(slot, f"its worker died, perhaps out of memory: {type(error).__name__}\n{error}")
                else:
                    self._failed_start(slot, str(error).strip())
                continue
            if slot.ready:
                self._take_report(slot, answer)
            elif slot.node:
                slot.ready = True
                self._pool.failed_starts[slot.node] = self._pool.failed_starts[""] = 0
            else:
                slot.node = answer
                slot.call = slot.actor.load.remote(slot.needs.threads, slot.card_share, self._users_classes)

    def _take_report(self, slot: Slot, report: Report) -> None:
        ended, rest = slot.tasks[: len(report.ended)], slot.tasks[len(report.ended) :]
        slot.tasks = rest[: bool(report.position)]
        self._backlog[slot.needs].extendleft(reversed(rest[len(slot.tasks) :]))
        if report.position:
            slot.running = Running(str(task := rest[0]), report.position.progress, report.best_score)
            for run, snapshot in zip(task.runs, report.snapshots, strict=False):
                task.position, task.failed_attempts = report.position, []
                self._recorder.checkpoint(run, report.position, snapshot)
        for task, end in zip(ended, report.ended, strict=True):
            if isinstance(end, Failure):
                self._retry(slot, task, end.error, [""] * (ATTEMPTS if end.certain else 1))
            else:
                self._recorder.finish(task.runs, end, slot.node)
        if slot.needs.gpu and not slot.tasks and any(isinstance(end, Failure) for end in report.ended):
            self._pool.release(slot)  # some CUDA errors spoil the process for good

    def _lose(self, slot: Slot, error: str) -> None:
        self._pool.release(slot)
        if slot.tasks:
            self._watcher.note(f"Lost the worker of {slot.tasks[0]}.")
        for task in reversed(slot.tasks):
            task.alone = True
            self._retry(slot, task, error, [slot.node] * (len(slot.tasks) == 1))

    def _retry(self, slot: Slot, task: Task, error: str, attempts: list[str]) -> None:
        """A death does not count against a run if the whole node turns out to have gone."""
        task.failed_attempts = [n for n in task.failed_attempts + attempts if not n or n in self._nodes.alive]
        if len(task.failed_attempts) < ATTEMPTS:
            self._backlog[slot.needs].appendleft(task)
        elif len(task.runs) > 1:  # one of them must not take the others with it
            self._backlog[slot.needs].extendleft(Task([run], task.position, True) for run in task.runs)
        else:
            self._recorder.fail(task.runs, error)

    def _failed_start(self, slot: Slot, error: str) -> None:
        """Give up on a node where workers cannot start, and on the runs that could go nowhere else."""
        self._pool.release(slot)
        self._nodes.survey()
        counts, queue = self._pool.failed_starts, self._backlog[slot.needs]
        counts[slot.node] += 1
        able = [node.id for node in self._nodes.possible if slot.needs.places(node)]
        hopeless = all(node in self._nodes.alive and counts[node] >= ATTEMPTS for node in able)
        # One lost node can take many actors that have not yet said where they are.
        while queue and (hopeless or counts[""] >= ATTEMPTS * sum(map(slot.needs.places, self._nodes.possible))):
            self._recorder.fail(queue.popleft().runs, f"workers cannot start: {error.splitlines()[-1]}\n{error}")

    def _save_all(self) -> None:
        """Take a last checkpoint of every run in hand."""
        self._recorder.flush()
        deadline, unasked = time.monotonic() + GRACE_SECONDS, set(self._pool.slots)
        while time.monotonic() < deadline:
            for slot in [slot for slot in self._pool.slots if slot.tasks and slot.call is None and slot in unasked]:
                unasked.remove(slot)
                slot.call = slot.actor.work.remote([], 0, 0)
            if not any(slot.tasks and slot.call is not None for slot in self._pool.slots):
                return
            self._collect()
            self._recorder.flush()

    def _show(self, total: int, skipped: int) -> None:
        slots, wanted = self._pool.slots, "; ".join(map(str, sorted(self._pool.unplaced())[:3]))
        running = [slot.running for slot in slots if slot.tasks and slot.running]
        counts = skipped + self._recorder.finished, len(self._recorder.failures), sum(slot.ready for slot in slots)
        self._announce(Status(total, *counts, running, wanted))
