"""`relax` beside decor's adaptive optimiser (github.com/Stanford-NavLab/decor): p6 at 31 × 1023, on every core.

    python benchmarks/decor_race.py DECOR_FOLDER [--python ITS_PYTHON] [--seconds 600]

Neither side is charged for imports or compilation. Both final families are scored by `measure`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from spreadsearch import Objective, design, measure
from spreadsearch.cores import usable_cores
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.methods.relax.parameters import RelaxParameters
from spreadsearch.search.search import Budget, Search

SIZE, LENGTH = 31, 1023
PEER = f"""
import sys, time, numpy, decor

class Timed(decor.AdaptiveKGreedyCodeOptimizer):
    def early_stop(self):
        return time.perf_counter() > deadline or super().early_stop()

deadline = time.perf_counter() + 1e6
Timed().optimize(decor.random_code_family(4, 31, p=6, seed=0), 5000)  # compiles every path
codes = decor.random_code_family({SIZE}, {LENGTH}, p=6, seed=0)
began = time.perf_counter()
deadline = began + float(sys.argv[1])
optimiser = Timed()
optimiser.optimize(codes, 10**9)
numpy.savez(sys.argv[2], codes=codes.value, seconds=time.perf_counter() - began, values=optimiser.objective_values)
"""


def relax(seconds, seed=0):
    problem = Problem(LENGTH, SIZE, Objective(kind="p6"))
    search = Search(problem, "relax", RelaxParameters(), Budget(seconds=seconds), seed, threads=usable_cores())
    search.advance()
    return search.outcome().score, search.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--python", default=sys.executable, help="an interpreter with decor's requirements")
    parser.add_argument("--seconds", type=float, default=600)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.npz")
        command = [arguments.python, "-c", PEER, str(arguments.seconds), result]
        subprocess.run(command, cwd=arguments.folder, env=os.environ | {"TQDM_DISABLE": "1"}, check=True)
        with np.load(result) as peer:
            target, elapsed = min(measure(peer["codes"])["p6"], peer["values"].min()), float(peer["seconds"])
    print(f"decor: {target:.6f} after {elapsed:.0f} s", flush=True)

    relax(0.5)
    budget = 0.05
    while max(runs := [relax(budget, seed) for seed in range(5)])[0] > target and budget < elapsed:
        budget *= 1.2
    slowest = max(seconds for _, seconds in runs)
    print(f"relax: five seeds of five reach it within {slowest:.2f} s, {elapsed / slowest:.0f}× sooner", flush=True)
    score, seconds = relax(arguments.seconds)
    print(f"relax: {score:.6f} after {seconds:.0f} s, {1 - score / target:.1%} lower")
    chosen = design(LENGTH, SIZE, "p6", seconds=1.0)
    print(f"design: {chosen.score:.6f} in 1 s, by {chosen.method} ({chosen.outcomes[chosen.method].detail})")


if __name__ == "__main__":
    main()
