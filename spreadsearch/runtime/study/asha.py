"""Asynchronous successive halving (ASHA), from the stored curves, so that it remembers the trials of earlier calls."""

import numpy as np

from spreadsearch.runtime.study.plan import StudyKeys

Curve = list[dict[str, float]]


def falls_behind(points: Curve, rivals: list[Curve], keys: StudyKeys) -> bool:
    """Whether one of the points is on a rung, and outside the best `1 / reduction` of the rivals that got there."""
    for epoch in keys.rungs.intersection(point["epoch"] for point in points):
        own, *others = (
            at["validation_accuracy"] for curve in (points, *rivals) for at in curve if at["epoch"] == epoch
        )
        if others and own < np.quantile(others, 1 - 1 / keys.reduction):
            return True
    return False
