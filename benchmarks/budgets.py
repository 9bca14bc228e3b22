"""How closely `design` keeps to its time budget, over odd shapes, every objective and every method.

python benchmarks/budgets.py [--device cuda]     # about four minutes
"""

import argparse
import time

from spreadsearch import design

SHAPES = [(1, 2), (2, 7), (1, 1009), (2, 2046), (12, 509), (400, 30), (300, 1000), (2000, 61), (2, 100_003), (40, 8000)]
DOPPLER = {"doppler": 2000, "chip_rate": 1e6}
CASES = [
    *((*shape, {"objective": kind}) for shape in SHAPES for kind in ("peak", "p6", "mean-square")),
    *(
        (*shape, {"objective": kind, "method": method})
        for shape in ((1, 10), (24, 1009), (200, 250))
        for kind in ("peak", "p6", "mean-square")
        for method in ("nes", "ga")
    ),
    (12, 509, DOPPLER),
    (8, 4000, DOPPLER),
    (12, 509, {"method": "nes", **DOPPLER}),
    (4, 1023, {"keep": "gold:size=1000"}),
    (12, 131_071, {"odd": False}),
    (12, 2047, {"generator": "any"}),
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--device", default="cpu")
parser.add_argument("--seconds", type=float, default=3)
arguments = parser.parse_args()

for options in ({}, {"objective": "mean-square"}, {"method": "nes"}):  # imports belong to start-up
    design(31, 3, steps=2, device=arguments.device, **options)
shares = []
for size, length, options in CASES:
    start = time.perf_counter()
    result = design(length, size, seconds=arguments.seconds, device=arguments.device, **options)
    shares.append((time.perf_counter() - start) / arguments.seconds)
    print(f"{shares[-1]:6.0%} {size} × {length} {options}: {result.method}, {result.score:.4g}", flush=True)
print(f"{sum(share <= 1.1 for share in shares)} of {len(shares)} within 10%; the longest took {max(shares):.0%}")
