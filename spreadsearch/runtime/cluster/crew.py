"""The actors that work on one design's blocks. Ray places them, and one that is lost is replaced."""

import logging
import math
import pickle
import time
from collections import Counter
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from spreadsearch.errors import InputError, describe
from spreadsearch.metrics.problem import Problem
from spreadsearch.plugins import KNOWN
from spreadsearch.runtime.cluster.connection import answered
from spreadsearch.search.devices import gpu_fault

SURVEY_SECONDS = 2.0  # between looks at the cluster, which may have grown
PATIENCE_SECONDS = 60.0
_log = logging.getLogger(__name__)


@ray.remote(num_cpus=1)
class _Worker:
    def __init__(self, device: str) -> None:
        self._device = device

    def warm_up(self, problem: Problem, classes: bytes) -> None:
        from spreadsearch.metrics.fast import derivatives, scan
        from spreadsearch.search.methods.watch import proposals

        KNOWN.update(pickle.loads(classes))
        if self._device != "cpu" and (fault := gpu_fault(0)):
            raise InputError(fault)
        if problem.norm.takes_greatest:
            scan.warm_up_lanes(problem)
            derivatives.warm_up(bool(problem.neighbours))
            proposals.warm_up(bool(problem.neighbours), together=True)

    def run(self, content: bytes | None, blocks: list[Any]) -> bytes:
        """`content` is a pickled `Portable`, or None to go on with the last one."""
        if content is not None:
            self._function: Any = None  # its spectra must not be in memory beside the next ones
            work = pickle.loads(content)
            on_gpu = work.prepare_gpu and self._device != "cpu"
            self._function = work.prepare_gpu(self._device) if on_gpu else work.prepare()
        return pickle.dumps([self._function(block) for block in blocks])


class Crew:
    """Nothing here waits for a worker: those that are starting, or that Ray has no room for, just get no blocks."""

    def __init__(self, problem: Problem, classes: bytes, workers: int | None, gpus: bool) -> None:
        self._problem, self._classes, self._asked, self._gpus = problem, classes, workers, gpus
        self._devices: dict[Any, str] = {}  # of every worker, up or not
        self._starting: dict[Any, Any] = {}  # by worker, its call of `warm_up`
        self._faulty = Counter[str]()  # those that raised an error or could not start, as their successors would
        self._surveyed, self._alone_since = -math.inf, time.monotonic()
        self.ready()

    def __len__(self) -> int:
        return len(self._devices)

    def ready(self) -> list[Any]:
        """The workers that are up, those with a card first."""
        if time.monotonic() > self._surveyed + SURVEY_SECONDS:
            self._start_missing()
        started = set(answered(self._starting.values(), 0)) if self._starting else ()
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

    def _start_missing(self) -> None:
        self._surveyed = time.monotonic()
        for device, count in self._missing().items():
            for _ in range(count):
                worker = _Worker.options(num_gpus=int(device == "cuda")).remote(device)  # type: ignore[attr-defined]
                self._devices[worker] = device
                self._starting[worker] = worker.warm_up.remote(self._problem, self._classes)
