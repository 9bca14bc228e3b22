"""The public functions, without start-up, on a usual input and on one with ten times the codes, samples or bits.

Then a step of NES and of the GA under every objective. `run` and what reads its results are timed in commands.py.

python benchmarks/functions.py     # about a minute
"""

import tempfile
import time
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np

import spreadsearch as api
from spreadsearch.codes.registers import register_bits
from spreadsearch.metrics.problem import Problem
from spreadsearch.period.simulate import Scenario, simulate
from spreadsearch.search.registry import searcher_class
from spreadsearch.search.search import Budget, Search

PUBLISHED = Path(__file__).resolve().parents[1] / "results/published"


def calls(scale):
    family, random = api.generate("random", 1009, 24 * scale), np.random.default_rng(0)
    api.write_family(family, f"{scale}.txt")
    scenario = Scenario(lengths=(511,), snrs_db=(-8,), samples=20_000 * scale)
    samples = simulate(scenario, 1).samples[0]
    bits = register_bits((3, 31), random.integers(2, size=31), 10_000 * scale) ^ (random.random(10_000 * scale) < 0.1)
    period = partial(api.estimate_period, samples)
    return {
        "generate": lambda: api.generate("gold", 2047, 24 * scale),
        "write_family": lambda: api.write_family(family, "out.csv", overwrite=True),
        "load_family": lambda: api.load_family(f"{scale}.txt"),
        "measure": lambda: api.measure(family),
        "evaluate": lambda: api.evaluate(family),
        "evaluate, Doppler": lambda: api.evaluate(family, doppler=1000, chip_rate=1e6),
        "write_report": lambda: api.write_report(family, "out.html", overwrite=True),
        "design, 20 steps": lambda: api.design(1009, 24 * scale, steps=20, device="cpu"),
        "simulate": lambda: simulate(scenario, 10),
        "estimate_period": period,
        "estimate_period, candidates": lambda: period(candidates=[127, 255, 511, 1023]),
        "estimate_period, bank": lambda: period(method="bank"),
        "estimate_period, cepstrum": lambda: period(method="cepstrum"),
        "estimate_period, model": lambda: period(method=PUBLISHED / "period/best.safetensors"),
        "predict_bits": lambda: api.predict_bits(bits),
        "predict_bits, model": lambda: api.predict_bits(
            bits, 100 * scale, model=PUBLISHED / "next-bit/best.safetensors"
        ),
    }


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def step_seconds(method, objective, size):
    search = Search(Problem(1009, size, objective), method, searcher_class(method).Parameters(), Budget(steps=99), 0)
    search.advance(0)
    return seconds(lambda: search.advance(0))


with tempfile.TemporaryDirectory() as folder, chdir(folder):
    for (name, small), large in zip(calls(1).items(), calls(10).values(), strict=True):
        small()
        print(f"{name}: {seconds(small) * 1e3:,.1f} ms, {seconds(large) * 1e3:,.1f} ms", flush=True)

for settings in ({"kind": "mean-square"}, {"kind": "mean-square", "balanced": True}, {"kind": "p6"}, {}, {"asz": True}):
    for method in ("nes", "ga"):
        times = (f"{step_seconds(method, api.Objective(**settings), size) * 1e3:,.1f} ms" for size in (6, 60))
        print(f"{method} step, {api.Objective(**settings).name}, 6 and 60 codes:", *times, flush=True)
