"""The runs that are waiting for a worker: a queue for each kind of worker, longest first."""

import math
from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from spreadsearch.runtime.cluster.resources import Node, Resources
from spreadsearch.runtime.jobs.grid import Cell, Run
from spreadsearch.store.checkpoints import Position

BATCH_SECONDS = 2.0  # small tasks go to a worker several at a time, up to this much by their estimates
SHORT_SECONDS = 300.0  # on one core
MOST_FUSED = 256
MOST_FUSED_CPU_BYTES = 16 << 20  # a core gains nothing from more than its caches hold


@dataclass(slots=True)
class Task:
    runs: list[Run]  # one, or several that step together
    position: Position | None = None  # of its last checkpoint
    alone: bool = False  # it was among several when their worker died, so it may be the cause
    failed_attempts: list[str] = field(default_factory=list)  # since that checkpoint: the node, if its worker died

    def __str__(self) -> str:
        return str(self.runs[0]) + (f" and {len(self.runs) - 1} more" if self.runs[1:] else "")

    @property
    def cell(self) -> Cell:
        return self.runs[0].cell

    @property
    def seconds(self) -> float:
        return len(self.runs) * self.cell.seconds * (1 - self.position.progress if self.position else 1)

    def fallback(self, needs: Resources) -> Resources:
        """What it can do with while others hold what was chosen for it: one core, and if it is short, no GPU."""
        keys, timed = self.cell.table.keys, self.cell.table.budget.seconds
        on_gpu = needs.gpu and (keys.device == "cuda" or not (timed or self.cell.seconds <= SHORT_SECONDS))
        return needs if self.position else needs._replace(threads=keys.threads or 1, gpu=on_gpu)


Backlog = dict[Resources, deque[Task]]


def fused(tasks: Sequence[Task], needs: Resources, nodes: Sequence[Node], most_cpus: float) -> deque[Task]:
    """A queue of these runs, longest first. Like ones are joined, as far as that leaves no core or card idle."""
    queue, groups = list[Task](), defaultdict[Hashable, list[Task]](list)
    for task in tasks:
        table = task.cell.table
        shape = table.searcher.fused_shape(table.parameters, "cuda" if needs.gpu else "cpu")
        if shape is None or table.budget.seconds or needs.workers or task.alone or task.failed_attempts:
            queue.append(task)
        else:
            begun = task.position and task.position.steps
            groups[task.cell.problem, table.keys.method, table.keys.device, table.budget, shape, begun].append(task)
    places = sum(min(needs.places(node), node.gpus if needs.gpu else math.inf) for node in nodes)
    each_place = sum(task.seconds for task in tasks) / max(1, min(places, most_cpus // needs.threads))
    for group in groups.values():
        runs, cell = [run for task in group for run in task.runs], group[0].cell
        by_memory = (needs.run_bytes if needs.gpu else MOST_FUSED_CPU_BYTES) // cell.memory_bytes
        by_time = min(each_place, math.inf if needs.gpu else SHORT_SECONDS) / cell.seconds
        parts = math.ceil(len(runs) / max(1, min(MOST_FUSED, by_memory, math.ceil(by_time - 1e-6))))
        queue += [Task(runs[part::parts], group[0].position) for part in range(parts)]
    return deque(sorted(queue, key=lambda task: -task.seconds))


def take(queue: deque[Task], most: int) -> list[Task]:
    """The longest task, or up to `most` if they are small."""
    tasks = [queue.popleft()]
    seconds = tasks[0].seconds
    while queue and len(tasks) < most and not any(task.alone or task.position for task in (tasks[0], queue[0])):
        if (seconds := seconds + queue[0].seconds) > BATCH_SECONDS:
            break
        tasks.append(queue.popleft())
    return tasks
