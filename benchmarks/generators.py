"""Codes that a generator makes.

python benchmarks/generators.py design [NAME ...]   # design the published tables again: all take a quarter of an hour
python benchmarks/generators.py measure             # their peaks, at rest and under Doppler
python benchmarks/generators.py lengths             # plain designs beside every built-in family, at 40 lengths
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from spreadsearch import Objective, design, evaluate, generate
from spreadsearch.codes.constructions.registry import CONSTRUCTIONS, variants
from spreadsearch.metrics.exact.score import score

TABLES = Path(__file__).parents[1] / "results/published/generators"
MOVING = "--chip-rate 1.023MHz --doppler"
DESIGNS = {
    "gold-32x1023": "--generator gold --seconds 30",
    "gold-beside-gps-36x1023": "--generator gold --keep gps-l1ca --seconds 20",
    "z4-210x2046": "--generator z4 --no-balanced --seconds 30",
    "sidelnikov-100x4092": "--generator sidelnikov --seconds 60",
    "kasami-100x4095": "--generator kasami --seconds 30",
    "weil-126x10230": "--generator weil --seconds 60",
    "p6-63x1023": "--generator any --objective p6 --seconds 10",
    "p6-100x4092": "--generator any --objective p6 --seconds 20",
    "p6-210x10230": "--generator any --objective p6 --seconds 60",
    "doppler-32x1023": f"--generator any {MOVING} 8.8kHz --seconds 30",
    "doppler-120x1023": f"--generator any {MOVING} 80kHz --seconds 60",
    "doppler-100x4092": f"--generator any {MOVING} 8.8kHz --seconds 90",
    "doppler-126x10230": f"--generator any {MOVING} 8.8kHz --seconds 180",
}
# Lengths of Gold, Kasami, Z4, Sidelnikov and Weil codes, and others drawn at random.
LENGTHS = [31, 63, 127, 255, 511, 1023, 2047, 4095, 62, 126, 254, 510, 1022, 2046, 4094, 100, 330, 1800, 4092, 4998]
LENGTHS += [67, 257, 1031, 4999, *np.random.default_rng(0).integers(40, 5000, 16).tolist()]
OBJECTIVES = [Objective(kind="p6"), Objective(odd=False, balanced=False), Objective(odd=False), Objective()]


def design_tables(names):
    TABLES.mkdir(exist_ok=True)
    for name in names or DESIGNS:
        size, length = name.rpartition("-")[2].split("x")
        options = ["--length", length, "--size", size, *DESIGNS[name].split(), "--out", f"{name}.toml"]
        began = time.perf_counter()
        subprocess.run([sys.executable, "-m", "spreadsearch", "design", *options, "--force"], cwd=TABLES, check=True)
        print(f"{name}: {time.perf_counter() - began:.0f} s in all\n", flush=True)


def measure_tables(names):
    for name in names or DESIGNS:
        hertz = 80_000 if "80kHz" in DESIGNS[name] else 8800
        figures = evaluate(TABLES / f"{name}.toml", doppler=hertz, chip_rate=1.023e6)
        even, odd, moving = (
            max(figures[f"{key}_{part}"] for key in keys for part in ("auto", "cross"))
            for keys in (["peak_even"], ["peak_odd"], ["doppler_peak_even", "doppler_peak_odd"])
        )
        print(f"{name}: even {even}, odd {odd}, p6 {figures['p6']:.4g}; ±{hertz} Hz {moving:.1f}", flush=True)


def compare_lengths(_):
    worse, random = 0, np.random.default_rng(1)
    for place, length in enumerate(LENGTHS):
        size, objective = int(random.integers(2, min(length // 3, 60))), OBJECTIVES[place % len(OBJECTIVES)]
        result, rivals = design(length, size, objective, seconds=3), {}
        for name in CONSTRUCTIONS:
            if variants(name, length) and variants(name, length)[0].count >= size:
                codes = generate(name, length, min(variants(name, length)[0].count, 8 * size))
                if len(fitting := codes[result.problem.violation(codes) == 0]) >= size:
                    rivals[name] = score(result.problem, fitting[:size])
        best = min(rivals, key=rivals.get, default=None)
        worse += best is not None and result.score > rivals[best]
        line = f"{size} × {length}, {objective.name}: {result.method} {result.score:.4g}"
        print(line + (f", {best} {rivals[best]:.4g}" if best else ""), flush=True)
    print(f"{worse} of {len(LENGTHS)} designs are worse than a built-in family that meets their constraints")


if __name__ == "__main__":
    parts = {"design": design_tables, "measure": measure_tables, "lengths": compare_lengths}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    parts[arguments.part](arguments.names)
