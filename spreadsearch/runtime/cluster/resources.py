"""What a run's worker declares to Ray, and whether a node could ever hold it. No Ray."""

import math
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from spreadsearch.search.devices import count_gpus, gpu_fault
from spreadsearch.store.checkpoints import Position

if TYPE_CHECKING:  # it loads Numba, which a study does without
    from spreadsearch.runtime.jobs.grid import Cell

MIB = 1 << 20
LIBRARY_BYTES = 384 * MIB  # a worker process with torch and Numba loaded
CUDA_BYTES = 640 * MIB  # a process's CUDA context and FFT plans, on the card
CUDA_HOST_BYTES = 1536 * MIB  # and such a process in the node's own memory
LEAST_RUN_BYTES = 256 * MIB
MOST_TO_A_CARD = 8
MOST_AUTOMATIC_THREADS = 16
LONG_SECONDS = 5.0
THREADED_METHODS = ("relax", "watch")  # those that gain from more cores


class Node(NamedTuple):
    """A machine, or a kind of machine that the autoscaler could add."""

    id: str
    cpus: int
    memory: float
    gpus: int = 0
    card_bytes: float = 0


class Resources(NamedTuple):
    """A kind of worker. Runs that need the same can follow each other in one process."""

    threads: int
    gpu: bool
    run_bytes: int
    workers: int = 0  # one-core actors that it starts for its blocks. It waits for them, so it reserves no core itself

    def __str__(self) -> str:
        return f"{self.threads} core{'s' * (self.threads > 1)}{', a GPU' * self.gpu} and {gigabytes(self.memory)}"

    @property
    def memory(self) -> int:
        return CUDA_HOST_BYTES if self.gpu else LIBRARY_BYTES + self.run_bytes

    def places(self, node: Node) -> int:
        """How many such workers the node holds when it is empty."""
        on_cards = node.gpus * min(MOST_TO_A_CARD, node.card_bytes // (self.run_bytes + CUDA_BYTES))
        return int(min(node.cpus // self.threads, node.memory // self.memory, on_cards if self.gpu else math.inf))

    def card_share(self, nodes: Iterable[Node], gpu_runs: int) -> float:
        """Cards are shared only as far as there are more runs than cards, and by halves, which pack without gaps."""
        if not self.gpu or not (able := [node for node in nodes if self.places(node)]):
            return float(self.gpu)
        sharers = min(gpu_runs / sum(node.gpus for node in able), *(self.places(node) / node.gpus for node in able))
        return 2.0 ** -math.floor(math.log2(max(1, sharers)))


def resources_of(cell: "Cell", position: Position | None, nodes: Sequence[Node], spare_threads: int = 1) -> Resources:
    """A run that has begun keeps its threads and its device, since both change its arithmetic."""
    # Rounded up, in steps of an eighth, so that runs of like size share workers.
    steps = math.ceil(math.log(max(1, cell.memory_bytes / LEAST_RUN_BYTES), 1.125))
    run_bytes, keys, seconds = round(LEAST_RUN_BYTES * 1.125**steps), cell.table.keys, cell.table.budget.seconds or 0
    workers = keys.workers or 0
    if position:
        # Rounding is of no account under a time budget, so there the run may go on with fewer cores than it had.
        most = max((node.cpus for node in nodes), default=0) if seconds else 0
        return Resources(min(position.threads, most or position.threads), position.device == "cuda", run_bytes, workers)
    on_gpu = Resources(keys.threads or 1, True, run_bytes)
    if keys.device == "cuda" or (cell.table.may_use_gpu and any(map(on_gpu.places, nodes))):
        return on_gpu
    # Never under a step budget, whose chips must not depend on the size of the cluster.
    widen = keys.method in THREADED_METHODS and seconds >= LONG_SECONDS and not workers
    return Resources(keys.threads or (spare_threads if widen else 1), False, run_bytes, workers)


def threads_to_spare(seconds: Iterable[float], nodes: Sequence[Node], most_cpus: float) -> int:
    """The cores that each long run can have, when there are fewer of them than cores."""
    long_runs = max(1, sum(length >= LONG_SECONDS for length in seconds))
    widths = range(MOST_AUTOMATIC_THREADS, 1, -1)
    return next((w for w in widths if min(sum(node.cpus // w for node in nodes), most_cpus / w) >= long_runs), 1)


def why_not(cell: "Cell", needs: Resources, nodes: Sequence[Node]) -> str:
    """Why none of `nodes` can hold such a worker, and what to do."""
    cores = max((node.cpus for node in nodes), default=0)
    if not cores:
        return "the cluster has no CPUs: add a worker node, or set SPREADSEARCH_NODE_KINDS to what its autoscaler adds"
    if needs.threads > cores:
        return f"it needs {needs.threads} cores on one node, and the most on offer is {cores}: lower threads"
    able = [node for node in nodes if node.cpus >= needs.threads and (node.gpus or not needs.gpu)]
    if not able:
        return 'it needs a GPU, and no node has one that torch can use: add one, or set device = "auto"'
    what, cure = cell.table.searcher.memory_advice(cell.problem, cell.table.parameters)
    card, most = max(node.card_bytes for node in able), max(node.memory for node in able)
    if needs.gpu and (needed := needs.run_bytes + CUDA_BYTES) > card:
        return f"{what} needs {gigabytes(needed)} on a GPU, and the largest has {gigabytes(card)}: {cure}"
    return f"{what} needs {gigabytes(needs.memory)} of memory, and the most on offer is {gigabytes(most)}: {cure}"


def gigabytes(count: float) -> str:
    return f"{count / 1e9:,.1f} GB"


def probe_cards(most: int | None = None) -> tuple[int, str]:
    """The memory of the smallest of this node's first `most` cards; or 0, and why, if it has one that is of no use."""
    import torch

    cards = range(count_gpus())[:most]
    if not cards and (sys.platform == "darwin" or torch.backends.mps.is_available()):
        return 0, "searches do not run on Apple's GPUs"
    if fault := next(filter(None, map(gpu_fault, cards)), ""):
        return 0, fault
    return min((torch.cuda.get_device_properties(card).total_memory for card in cards), default=0), ""
