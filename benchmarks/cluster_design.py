"""One Doppler design on one and on two one-core nodes, with its traffic and serial share, and estimates for 100.

python benchmarks/cluster_design.py [SIZE LENGTH STEPS HERTZ] [--address HOST:PORT]

By default it does a design under a medium orbit's Doppler, one under a low orbit's, and a step of a large family.
With an address, it all runs on that cluster: on one core, on all of them, and with its GPUs too.
"""

import argparse
import math
import os
import pickle
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field

import ray
from ray import cloudpickle
from ray.cluster_utils import Cluster

from spreadsearch import Objective
from spreadsearch.metrics.blocks import Portable
from spreadsearch.metrics.problem import Problem
from spreadsearch.runtime.cluster.blocks import ClusterMap, cluster_map
from spreadsearch.runtime.cluster.connection import connect, private_settings
from spreadsearch.runtime.environment import environment
from spreadsearch.search.design import carry_out
from spreadsearch.search.methods.relax.searcher import Relax
from spreadsearch.search.plan import Plan
from spreadsearch.search.search import Budget, Search

WORKERS, NODES, LINK_BYTES_A_SECOND = 100, 7, 10e9 / 8
DESIGNS = [(128, 1023, 60, 8800), (120, 1023, 30, 80_000)]
LARGE = Problem(10230, 210, Objective(doppler=8800, chip_rate=10.23e6))


@contextmanager
def two_nodes():
    with private_settings() as home:
        with environment(home):
            cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False})
        try:
            with environment(home):
                for _ in range(2):
                    cluster.add_node(num_cpus=1, num_gpus=0)
            ray.init(cluster.address, logging_level="ERROR")
            yield
        finally:
            ray.shutdown()
            cluster.shutdown()


def timed(prepare):
    """`prepare` for blocks whose results come with their cost: the process, seconds on spectra, seconds, and bytes."""

    def timed_prepare(*device):
        began = time.process_time()
        function = prepare(*device)
        preparing = [time.process_time() - began]

        def timed_block(block):
            began = time.process_time()
            result = function(block)
            seconds, preparing[0], spectra = time.process_time() - began, 0.0, preparing[0]
            return result, os.getpid(), spectra, seconds, len(pickle.dumps(result))

        return timed_block

    return prepare and timed_prepare


@dataclass(frozen=True, kw_only=True)
class Counted(ClusterMap):
    """Adds up the traffic and the workers' CPU time, and how long the blocks would take on WORKERS workers."""

    totals: Counter = field(default_factory=Counter)

    def __call__(self, work, blocks):
        if not isinstance(work, Portable):
            yield from super().__call__(work, blocks)
            return
        began, own = time.perf_counter(), Counter()
        measured = Portable(timed(work.prepare), work.seconds, timed(work.prepare_gpu))
        answers = list(super().__call__(measured, blocks))
        for _, process, preparing, seconds, size in answers:
            if process != os.getpid():
                own.update(preparing=preparing, blocks=seconds, received=size)
        if own:
            own.update(shared=time.perf_counter() - began, sent=len(cloudpickle.dumps(work)))
            self.totals.update(own, rounds=own["blocks"] * math.ceil(len(blocks) / WORKERS) / len(blocks))
        yield from (answer[0] for answer in answers)


def measure(problem, work, workers=None, gpus=False):
    """The seconds that `work(problem, map)` takes once the workers are up, and its result."""
    with cluster_map(problem, 1, workers, gpus) as plain:
        map = Counted(crew=plain.crew)
        while len(map.crew.ready()) < len(map.crew):
            time.sleep(0.1)
        began, own = time.perf_counter(), time.thread_time()
        result = work(problem, map)
        seconds, own, totals, count = time.perf_counter() - began, time.thread_time() - own, map.totals, len(map.crew)
    # Amdahl's law. Every worker computes the spectra, and all traffic passes the driver's link.
    serial, blocks = own + totals["preparing"] / count, totals["blocks"]
    link = (NODES * totals["sent"] + totals["received"]) / LINK_BYTES_A_SECOND
    print(
        f"{problem.size} × {problem.length} on {count} workers{' with GPUs' * gpus}: {seconds:.1f} s, "
        f"{totals['shared']:.1f} s of it shared; "
        f"{totals['sent'] / 1e6:.0f} MB out, {totals['received'] / 1e6:.0f} MB back"
    )
    if not gpus:
        print(
            f"  CPU seconds: {serial:.2f} serial ({serial / (serial + blocks):.1%}), {blocks:.2f} in blocks. "
            f"Estimate for {WORKERS} workers on {NODES} nodes: "
            f"{(serial + blocks) / (serial + link + totals['rounds']):.1f} times one"
        )
    time.sleep(1)  # until Ray counts the cores as free
    return seconds, result


def one_step(problem, map):
    Search(problem, "relax", Relax.Parameters(), Budget(steps=1000), 0, map=map).advance(0)


def compare(size, length, steps, hertz, gpus):
    problem = Problem(length, size, Objective(doppler=hertz, chip_rate=1.023e6))

    def design(problem, map):
        return carry_out(Plan(problem, "relax", {}, Budget(steps=steps), None, 0, "cpu", 1, map)).family

    print(f"{steps} steps over ±{hertz} Hz")
    Relax.warm_up(problem)
    (alone, family), (shared, again) = measure(problem, design, 1), measure(problem, design)
    print(f"{alone / shared:.2f} times as quick, with {'the same' if (family == again).all() else 'OTHER'} chips")
    if gpus:
        print(f"{alone / measure(problem, design, gpus=True)[0]:.2f} times as quick as on one core")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("shape", type=int, nargs="*")
    parser.add_argument("--address")
    arguments = parser.parse_args()
    with connect(arguments.address) if arguments.address else two_nodes():
        gpus = bool(ray.cluster_resources().get("GPU"))
        for shape in [arguments.shape] if arguments.shape else DESIGNS:
            compare(*shape, gpus)
        for with_gpus in [] if arguments.shape else [False, True][: 1 + gpus]:
            measure(LARGE, one_step, gpus=with_gpus)


if __name__ == "__main__":
    main()
