"""What Ray runs in each worker process. It imports nothing numerical, so that thread counts can be set first."""

import os
import pickle
from typing import Any

import ray

from spreadsearch.plugins import KNOWN

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")


class SearchActor:
    def node(self) -> str:
        """Its answer tells the driver that Ray has placed the actor."""
        return str(ray.get_runtime_context().get_node_id())

    def load(self, threads: int, card_share: float, users_classes: bytes) -> None:
        os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(threads)))
        KNOWN.update(pickle.loads(users_classes))  # before any run arrives, whose problem and method may name them
        from spreadsearch.runtime.sweep.worker import Worker

        self.worker = Worker(threads, ",".join(map(str, ray.get_gpu_ids())) or None, card_share)

    def work(self, *arguments: Any) -> Any:
        return self.worker.work(*arguments)
