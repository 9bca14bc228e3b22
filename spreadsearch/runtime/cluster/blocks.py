"""A map over blocks on a Ray cluster's CPUs and GPUs. Chips go out, lists come back, and no worker holds any state."""

import math
import pickle
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import ray
from ray import cloudpickle

from spreadsearch.metrics.blocks import Block, Portable, Result, Threads
from spreadsearch.metrics.problem import Problem
from spreadsearch.runtime.cluster.connection import answered
from spreadsearch.runtime.cluster.crew import Crew
from spreadsearch.runtime.cluster.shipping import users_classes

WORTH_SENDING = 0.02  # seconds on one core: less is done here sooner than it travels
PARCEL_SECONDS = 0.1  # small blocks travel together, up to this much work
PARCELS_AHEAD = 2  # for each worker, so that it does not idle while its results travel


@dataclass(frozen=True, kw_only=True)
class ClusterMap(Threads):
    """`workers` are the threads here. They do what cannot travel, and all the work for as long as no worker is up."""

    crew: Crew

    def __call__(
        self, work: Callable[[Block], Result] | Portable[Block, Result], blocks: Sequence[Block]
    ) -> Iterator[Result]:
        if not isinstance(work, Portable) or len(blocks) < 2 or work.seconds < WORTH_SENDING:
            yield from super().__call__(work, blocks)
            return
        sharing = _Sharing(self, work, blocks)
        for index in range(len(blocks)):
            while index not in sharing.results:
                sharing.advance()
                if self.between_blocks:
                    self.between_blocks((index + len(sharing.results)) / len(blocks))
            yield sharing.results.pop(index)


class _Sharing:
    """One call of the map."""

    def __init__(self, map: ClusterMap, work: Portable[Any, Any], blocks: Sequence[Any]) -> None:
        self.results: dict[int, Any] = {}
        self._crew, self._work, self._blocks = map.crew, work, blocks
        self._threads, self._waiting = Threads(map.workers), deque(range(len(blocks)))
        self._parcels: dict[Any, tuple[Any, list[int]]] = {}  # by the result to come: its worker and its blocks
        self._ahead: dict[Any, int] = {}  # how many parcels each worker has, if it has been sent the work

    @cached_property
    def _here(self) -> Callable[[Any], Any]:
        return self._work.prepare()

    @cached_property
    def _stored(self) -> Any:
        """As bytes, because Ray's own arrays arrive read-only, and Numba would compile again for those."""
        return ray.put(cloudpickle.dumps(self._work))

    def advance(self) -> None:
        self._send(self._crew.ready())
        if self._parcels:
            self._receive()
            return
        own = self._take(4 * self._threads.workers)
        self.results.update(zip(own, self._threads(self._here, [self._blocks[index] for index in own]), strict=True))

    def _take(self, most: int) -> list[int]:
        return [self._waiting.popleft() for _ in range(min(most, len(self._waiting)))]

    def _send(self, workers: list[Any]) -> None:
        largest = PARCEL_SECONDS * len(self._blocks) / self._work.seconds
        for level in range(PARCELS_AHEAD):
            for worker in workers:
                # The last blocks go to whoever is free first, and parcels shrink, so that all end together.
                if len(self._waiting) > level * len(workers) / 2 and self._ahead.get(worker, 0) <= level:
                    own = self._take(math.ceil(min(largest, len(self._waiting) / (3 * len(workers)))))
                    work = None if worker in self._ahead else self._stored
                    self._parcels[worker.run.remote(work, [self._blocks[index] for index in own])] = worker, own
                    self._ahead[worker] = self._ahead.get(worker, 0) + 1

    def _receive(self) -> None:
        for parcel in answered(self._parcels, 0.1):
            worker, own = self._parcels.pop(parcel)
            self._ahead[worker] -= 1
            if answer := self._crew.answer(worker, parcel):
                self.results.update(zip(own, pickle.loads(answer), strict=True))
            else:
                self._waiting.extendleft(own)


@contextmanager
def cluster_map(
    problem: Problem, threads: int = 1, workers: int | None = None, gpus: bool = False
) -> Iterator[ClusterMap]:
    """A map on the Ray that this process is connected to, with this many `workers`, or else one for each free core.

    With `gpus`, each card gets a worker too. Cards round differently, so the chips then vary from run to run.
    """
    with users_classes([problem.objective.kind]) as classes, closing(Crew(problem, classes, workers, gpus)) as crew:
        yield ClusterMap(threads, crew=crew)
