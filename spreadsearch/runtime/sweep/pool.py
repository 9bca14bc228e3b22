"""How many actors to ask Ray for. Ray places them, and those that it cannot place are what its autoscaler sees."""

import math
import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import ray

from spreadsearch.runtime.cluster.nodes import Nodes
from spreadsearch.runtime.cluster.resources import Resources
from spreadsearch.runtime.sweep.actor import SearchActor
from spreadsearch.runtime.sweep.backlog import Backlog, Task, fused
from spreadsearch.runtime.watching import PLACING_SECONDS, Running

ATTEMPTS = 3  # of a run with no new checkpoint in between, and of starting a worker on a node
RESTART_SECONDS = 10.0  # a generous price for swapping one worker for another
WORTH_A_WORKER_SECONDS = 60.0  # an actor beyond what the cluster holds must have this much to do
MOST_PENDING = 1000


@dataclass(eq=False)
class Slot:
    """An actor. It is given no run until it has loaded, so one that Ray cannot place holds nothing up."""

    actor: Any
    needs: Resources
    card_share: float
    call: Any  # the call in flight, or None
    asked: float = field(default_factory=time.monotonic)
    node: str = ""  # once it is placed
    ready: bool = False
    tasks: list[Task] = field(default_factory=list)  # in hand, or on offer
    running: Running | None = None

    @property
    def pending(self) -> bool:
        return not self.node and time.monotonic() - self.asked > PLACING_SECONDS


class Pool:
    def __init__(self, backlog: Backlog, nodes: Nodes, most_cpus: float) -> None:
        self.slots: list[Slot] = []
        self.failed_starts: Counter[str] = Counter()  # by node, or under "" if it is not known where
        self._backlog, self._nodes, self._most_cpus = backlog, nodes, most_cpus
        self._actor_class: Any = ray.remote(SearchActor)
        self._lacking_cores: dict[Resources, float] = {}  # for each such kind, the seconds of its longest waiting run

    def resize(self) -> None:
        """Share the cluster's cores out, to GPU runs first and then the longest. Call off actors that lack work."""
        usable = [node for node in self._nodes.alive.values() if self.failed_starts[node.id] < ATTEMPTS]
        total = int(min(self._most_cpus, sum(node.cpus for node in usable)))
        cores = total - sum(slot.needs.workers or slot.needs.threads for slot in self.slots if not slot.pending)
        backlog, self._lacking_cores = self._backlog, {}
        gpu_runs = sum(len(backlog[needs]) for needs in backlog if needs.gpu)
        gpu_runs += sum(slot.needs.gpu for slot in self.slots if slot.tasks)
        for needs in sorted(backlog, key=lambda n: (n.gpu, backlog[n][0].seconds if backlog[n] else 0), reverse=True):
            queue, alike = backlog[needs], [slot for slot in self.slots if slot.needs == needs]
            starting = sorted((slot for slot in alike if not slot.ready), key=lambda slot: not slot.node)
            for slot in starting[len(queue) :]:
                self.release(slot)
            unclaimed, places = len(queue) - len(starting), sum(map(needs.places, usable))
            vacant = 0 if any(slot.pending for slot in alike) else min(unclaimed, places - len(alike))
            cores_each = min(needs.workers, total) or needs.threads
            to_grow = min(self._worth(needs) - len(alike), MOST_PENDING - len(starting))
            first_of_its_kind = not (places or alike)  # only an actor that waits makes the autoscaler add its node
            count = max(0, min(unclaimed, max(min(vacant, cores // cores_each), to_grow, first_of_its_kind)))
            for _ in range(count):
                self._start(needs, needs.card_share(usable if places else self._nodes.expected, gpu_runs))
            cores -= cores_each * max(0, min(count, vacant))
            if count < vacant:
                self._lacking_cores[needs] = queue[len(starting) + count].seconds

    def _worth(self, needs: Resources) -> int:
        """How many workers the waiting runs are worth, if the autoscaler has to add them."""
        if needs.workers or self._most_cpus < math.inf:  # one that reserves no core would be placed at once
            return 0
        seconds = sum(task.seconds for task in islice(self._backlog[needs], 10 * MOST_PENDING))
        return int(seconds / WORTH_A_WORKER_SECONDS)

    def keeps(self, slot: Slot) -> bool:
        """Whether an idle worker should take another task of its kind, and not make way for a much longer one."""
        queue, node = self._backlog[slot.needs], self._nodes.alive[slot.node]
        if not queue or not slot.needs.places(node):
            return False
        if slot.running is None:  # it is new, and may have been placed after its cores had gone to another kind
            return sum(other.needs.threads for other in self.slots if other.ready) <= self._most_cpus
        for needs, seconds in self._lacking_cores.items():
            fits = needs != slot.needs and needs.places(node) and needs.threads <= slot.needs.threads
            if fits and (needs.gpu, seconds / 2 - RESTART_SECONDS) > (slot.needs.gpu, queue[0].seconds):
                del self._lacking_cores[needs]
                return False
        return True

    def release(self, slot: Slot) -> None:
        ray.kill(slot.actor)
        self.slots.remove(slot)

    def unplaced(self) -> set[Resources]:
        """The kinds of worker of which Ray has placed none."""
        return {slot.needs for slot in self.slots if slot.pending} - {slot.needs for slot in self.slots if slot.node}

    def fall_back(self) -> None:
        """Move runs whose nodes are busy to lesser workers, but only as fast as those turn out to be had."""
        for needs in self.unplaced():
            queue, nodes = self._backlog[needs], list(self._nodes.alive.values())
            if queue and any(map(needs.places, nodes)):
                lesser = queue[-1].fallback(needs)
                count = 0 if self._backlog[lesser] else 1 + sum(slot.needs == lesser for slot in self.slots)
                while queue and (count := count - 1) >= 0 and queue[-1].fallback(needs) == lesser:
                    self._backlog[lesser].extendleft(fused([queue.pop()], lesser, nodes, self._most_cpus))

    def _start(self, needs: Resources, card_share: float) -> None:
        # Ray cannot know where workers fail to start, which cards are of no use, or that a head has no cores to lend.
        unfit = [
            node.id for node in self._nodes.alive.values() if (needs.gpu or needs.workers) and not needs.places(node)
        ]
        unfit += [node for node, count in self.failed_starts.items() if node and count >= ATTEMPTS]
        selector = {"ray.io/node-id": f"!in({','.join(unfit)})"} if unfit else None
        declared = {"num_cpus": 0 if needs.workers else needs.threads, "num_gpus": card_share, "memory": needs.memory}
        actor = self._actor_class.options(**declared, label_selector=selector).remote()
        self.slots.append(Slot(actor, needs, card_share, actor.node.remote()))
