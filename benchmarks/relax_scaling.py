"""Time a step of `relax` against K² L log L, and the memory that it takes, up to 420 × 10230.

python benchmarks/relax_scaling.py     # about two minutes
"""

import math
import resource

from spreadsearch import Objective
from spreadsearch.cores import usable_cores
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.methods.relax.parameters import RelaxParameters
from spreadsearch.search.search import Budget, Search

for size, length in ((32, 1023), (128, 1023), (50, 4092), (100, 4092), (63, 10230), (126, 10230), (420, 10230)):
    figures = []
    for kind in ("peak", "p6"):
        problem, threads = Problem(length, size, Objective(kind=kind)), usable_cores()
        search = Search(problem, "relax", RelaxParameters(), Budget(steps=10_000), 0, "cpu", threads)
        search.advance(0.3)
        steps, seconds = search.steps, search.seconds
        search.advance(1)
        each = (search.seconds - seconds) / (search.steps - steps)
        figures.append(f"{kind} {each * 1e3:.1f} ms ({each * 1e12 / (size**2 * length * math.log2(length)):.0f} ps)")
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{size} × {length}: {', '.join(figures)} a step (and for each K² L log₂ L); {memory:.2f} GB", flush=True)
