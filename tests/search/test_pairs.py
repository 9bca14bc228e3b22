import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spreadsearch import InputError, Objective, design
from spreadsearch.metrics.constraints.base import Constraint
from spreadsearch.metrics.constraints.paired import Paired
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.repair import repaired


class StartsHigh(Constraint):
    def violation(self, codes):
        return (codes[..., :3] < 0).sum(-1)


def lag0(family):
    return np.abs((family[..., ::2, :].astype(int) * family[..., 1::2, :]).sum(-1))


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("length", range(4, 11))
def test_the_limit_is_the_least_that_any_two_codes_reach(length, balanced):
    codes = np.array(list(itertools.product([1, -1], repeat=length)))
    codes = codes[np.abs(codes.sum(1)) <= (1 if balanced else length)]
    assert np.abs(codes @ codes.T).min() == Paired(balanced).limit(length)


@settings(max_examples=150)
@given(st.integers(16, 70), st.booleans(), st.booleans(), st.booleans(), st.integers(0, 999))
def test_repair_meets_every_constraint_at_once(random_codes, length, balanced, asz, own, seed):
    objective = Objective(paired=True, balanced=balanced, asz=asz, constraints=[StartsHigh] * own)
    problem, codes = Problem(length, 4, objective), random_codes(12, length, seed).reshape(3, 4, length)
    codes[0, 1] = codes[0, 0]
    families = repaired(problem, codes, np.random.default_rng(seed))
    assert lag0(families).max() == (length % 2 or length % 4 * balanced)
    assert not problem.violation(families).any()


@pytest.mark.parametrize(("length", "least"), [(100, 0), (102, 2), (127, 1)])
def test_a_design_and_its_baselines_are_paired_at_little_cost(length, least):
    paired, free = (design(length, 6, paired=each, asz=True, steps=150, threads=1) for each in (True, False))
    for outcome in paired.outcomes.values():
        assert set(lag0(outcome.family)) == {least}
    assert paired.score <= free.score + 4


def test_an_odd_size_is_refused():
    with pytest.raises(InputError, match="even"):
        design(31, 3, paired=True)


def test_chains_that_are_found_together_keep_the_pairs_and_ignore_the_threads():
    options = {"method": "watch", "parameters": {"together": True}, "paired": True, "steps": 6}
    alone, shared = (design(1200, 30, threads=threads, **options) for threads in (1, 3))
    assert np.array_equal(alone.family, shared.family)
    assert not lag0(alone.family).any()
    assert alone.score < 0.8 * alone.outcomes["random"].score
