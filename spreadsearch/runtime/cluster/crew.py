"""The actors that work on one design's blocks. Ray places them, and one that is lost is replaced."""

import logging
import math
import pickle
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayError, RayTaskError

from spreadsearch.errors import InputError, describe
from spreadsearch.metrics.problem import Problem
from spreadsearch.plugins import KNOWN
from spreadsearch.search.devices import gpu_fault

HIRING_SECONDS = 2.0  # between looks at the cluster, which may have grown
PATIENCE_SECONDS = 60.0
_log = logging.getLogger(__name__)


class Answer(NamedTuple):
    results: bytes
    seconds: float
    preparing_seconds: float


class _Worker:
    def __init__(self, device: str) -> None:
        self._device = device
        self._function: Callable[[Any], Any] | None = None

    def warm_up(self, problem: Problem, classes: bytes) -> bool:
        from spreadsearch.metrics.fast import derivatives, scan

        KNOWN.update(pickle.loads(classes))
        if self._device != "cpu" and (fault := gpu_fault(0)):
            raise InputError(fault)
        if problem.norm.takes_greatest:
            scan.warm_up_lanes(problem)
            derivatives.warm_up(bool(problem.neighbours))
        return True

    def run(self, content: bytes | None, blocks: list[Any]) -> Answer:
        """`content` is a pickled `Portable`, or None to go on with the last one."""
        began = time.process_time()
        if content is not None:
            self._function, work = None, pickle.loads(content)
            self._function = (
                work.prepare_gpu(self._device) if work.prepare_gpu and self._device != "cpu" else work.prepare()
            )
        assert self._function
        prepared, results = time.process_time(), pickle.dumps([self._function(block) for block in blocks])
        return Answer(results, time.process_time() - prepared, prepared - began)


class Crew:
    """Nothing here waits for a worker: those that are starting, or that Ray has no room for, just get no blocks."""

    def __init__(self, problem: Problem, classes: bytes, workers: int | None, gpus: bool) -> None:
        self._problem, self._classes, self._asked, self._gpus = problem, classes, workers, gpus
        self._devices: dict[Any, str] = {}  # of every worker, up or not
        self._starting: dict[Any, Any] = {}
        self._faulty = Counter[
            str
        ]()  # workers that raised an error or could not start, and whose successors would do the same
        self._hired, self._alone_since = -math.inf, time.monotonic()
        self.ready()

    def __len__(self) -> int:
        return len(self._devices)

    def ready(self) -> list[Any]:
        """The workers that are up, those with a card first."""
        if time.monotonic() > self._hired + HIRING_SECONDS:
            self._hire()
        if self._starting:
            started = set(ray.wait([*self._starting.values()], num_returns=len(self._starting), timeout=0)[0])
            for worker in [worker for worker, call in self._starting.items() if call in started]:
                self.answer(worker, self._starting[worker])
                del self._starting[worker]
        up = [worker for worker in self._devices if worker not in self._starting]
        if up:
            self._alone_since = time.monotonic()
        elif time.monotonic() > self._alone_since + PATIENCE_SECONDS:
            _log.warning("no worker is up yet, for want of a free core or because they are compiling: working here")
            self._alone_since = math.inf
        return sorted(up, key=lambda worker: self._devices[worker] == "cpu")

    def answer(self, worker: Any, call: Any) -> Any:
        """The result of a call that has ended, or None if the worker failed, which is then dismissed."""
        try:
            return ray.get(call)
        except RayError as error:
            if device := self._devices.pop(worker, None):
                self._faulty[device] += isinstance(error, RayTaskError) or worker in self._starting
                _log.warning("going on without a worker: %s", describe(getattr(error, "cause", None) or error))
                ray.kill(worker)
            return None

    def close(self) -> None:
        for worker in self._devices:
            ray.kill(worker)

    def _missing(self) -> dict[str, int]:
        """How many more workers of each device. Each takes a core."""
        if self._asked:
            taken = Counter(self._devices.values()) + self._faulty
            cores, cards = self._asked - len(self), ray.cluster_resources().get("GPU", 0) - taken["cuda"]
        else:  # only what is free, since actors that wait would have an autoscaler add nodes without end
            free = {} if self._starting else ray.available_resources()
            cores, cards = int(free.get("CPU", 0)), free.get("GPU", 0) - self._faulty["cuda"]
        cards = max(0, min(cores, int(cards))) * self._gpus
        return {"cuda": cards, "cpu": cores - cards - self._faulty["cpu"]}

    def _hire(self) -> None:
        self._hired = time.monotonic()
        for device, count in self._missing().items():
            for _ in range(count):
                worker = _ACTOR.options(num_cpus=1, num_gpus=int(device == "cuda")).remote(device)
                self._devices[worker], self._starting[worker] = (
                    device,
                    worker.warm_up.remote(self._problem, self._classes),
                )


_ACTOR: Any = ray.remote(_Worker)
