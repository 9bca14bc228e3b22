"""What each method must reach in a fixed number of steps, so that no change makes a search worse unseen.

Each floor is a little above the mean of the same three seeds in release 0.2.0, or in the method's first release.
"""

import numpy as np
import pytest

from spreadsearch import Objective
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.registry import searcher_class
from spreadsearch.search.search import Budget, Search

SQUARE = {"kind": "mean-square"}
DOPPLER = {"doppler": 4, "chip_rate": 1000}


@pytest.mark.parametrize(
    ("method", "size", "length", "steps", "settings", "floor"),
    [
        ("nes", 5, 127, 600, SQUARE, 0.00690),
        ("nes", 3, 64, 150, {}, 20),
        ("ga", 5, 127, 600, SQUARE, 0.00693),
        ("ga", 3, 64, 150, {}, 20),
        ("anneal", 7, 257, 100, SQUARE, 0.003342),
        ("generator", 12, 127, 100, {}, 33),
        ("generator", 12, 127, 100, {"kind": "p6"}, 0.0179),
        ("gold", 5, 127, 10, SQUARE, 0.00740),
        ("random", 5, 127, 10, SQUARE, 0.00725),
        ("relax", 16, 500, 200, {}, 57.4),
        ("relax", 8, 256, 200, {"asz": True}, 37.4),
        ("relax", 1, 1000, 200, {}, 36.7),
        ("relax", 8, 200, 200, {"kind": "p6"}, 0.00311),
        ("relax", 8, 200, 200, {"p": 4, "odd": True, "balanced": True}, 0.598),
        ("relax", 5, 127, 200, {**SQUARE, "odd": True}, 0.00641),
        ("relax", 8, 250, 100, DOPPLER, 40.7),
        ("relax", 1, 1024, 500, {"aperiodic": True}, 25.7),
        ("watch", 16, 500, 20, {}, 60),
        ("watch", 8, 250, 20, DOPPLER, 41),
        ("relax", 8, 250, 100, {**DOPPLER, "kind": "p6"}, 0.00200),
    ],
)
def test_a_method_reaches_its_floor(method, size, length, steps, settings, floor):
    problem, scores = Problem(length, size, Objective(**settings)), []
    for seed in range(3):
        search = Search(problem, method, searcher_class(method).Parameters(), Budget(steps=steps), seed)
        search.advance()
        scores.append(search.outcome().score)
    assert np.mean(scores) <= floor
