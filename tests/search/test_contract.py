"""What every method promises."""

import weakref

import numpy as np
import pytest

from spreadsearch import InputError, Objective
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.registry import METHODS, searcher_class
from spreadsearch.search.search import Budget, Search

OBJECTIVES = {
    "mean-square": {"kind": "mean-square"},
    "weighted": {"kind": "mean-square", "auto_weight": 2},
    "peak": {},
    "peak-asz": {"asz": True, "auto_weight": 1.3},
    "p4-odd": {"p": 4, "odd": True},
    "doppler": {"doppler": 10, "chip_rate": 1000},
    "doppler-square": {"kind": "mean-square", "doppler": 10, "chip_rate": 1000, "balanced": True},
    "keep": {"kind": "p6"},
}
every_method = pytest.mark.parametrize("method", METHODS)


@pytest.fixture
def build(random_codes):
    def build(method, name="mean-square", steps=12, seed=1, size=4, length=None, **options):
        length = length or (34 if "-" in method else 31)
        kept = random_codes(2, length, 9) if name == "keep" else None
        problem = Problem.keeping(length, size, Objective(**OBJECTIVES[name]), kept)
        return Search(problem, method, searcher_class(method).Parameters(), Budget(steps=steps), seed, **options)

    return build


def finish(search):
    search.advance()
    return search.outcome()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("name", OBJECTIVES)
@every_method
def test_the_result_is_valid_scored_truly_and_resumable(build, plain_score, method, name, device):
    if method == "anneal" and name not in ("mean-square", "weighted"):
        with pytest.raises(InputError, match="use relax"):
            build(method, name)
        return
    whole = build(method, name, device=device)
    outcome, objective = finish(whole), whole.problem.objective
    family, length = outcome.family, whole.problem.length
    assert family.dtype == np.int8
    assert family.shape == (4, length)
    assert set(family.ravel()) == {-1, 1}
    assert outcome.score == pytest.approx(plain_score(whole.problem, family))
    assert outcome.score == pytest.approx(whole.best_score, rel=1e-4)
    curve = [score for _, _, score in whole.history]
    assert curve == sorted(curve, reverse=True)
    if objective.balanced:
        assert np.abs(family.sum(1)).max() == length % 2
    if objective.asz:
        assert np.abs((family * np.roll(family, 1, 1)).sum(1)).max() == (1 if length % 2 else 2)

    broken = build(method, name, device=device)
    while not broken.done:
        broken.advance(0)
        if broken.steps % 5 == 1:
            broken.outcome()  # looking must not disturb
            content, broken = broken.snapshot(), build(method, name, device=device)
            broken.restore(content)
    assert broken.steps == whole.steps
    if device == "cpu":
        assert np.array_equal(broken.outcome().family, family)
        assert broken.outcome().detail == outcome.detail


@every_method
def test_seeds_differ(build, method):
    assert not np.array_equal(*(finish(build(method, steps=2, seed=seed)).family for seed in (1, 2)))


@pytest.mark.parametrize("method", ["nes", "ga", "anneal", "relax", "subset"])
def test_a_start_is_never_lost(build, method):
    good = finish(build("anneal", steps=20))
    assert finish(build(method, steps=3, start=good.family)).score <= good.score


@pytest.mark.parametrize(("size", "length"), [(1, 2), (2, 2), (1, 3), (3, 4), (9, 5), (1, 40)])
@pytest.mark.parametrize("method", ["nes", "ga", "anneal", "relax", "random"])
def test_tiny_problems(build, plain_score, method, size, length):
    for name in ["mean-square"] if method == "anneal" else ["mean-square", "peak-asz", "p4-odd"]:
        search = build(method, name, steps=4, size=size, length=length)
        outcome = finish(search)
        assert outcome.score == pytest.approx(plain_score(search.problem, outcome.family), abs=1e-9)
        assert outcome.score == pytest.approx(search.best_score, rel=1e-4, abs=1e-9)


def test_a_search_needs_a_budget_unless_it_ends_by_itself():
    problem = Problem(31, 3, Objective(kind="mean-square"))
    with pytest.raises(InputError, match="needs a budget"):
        Search(problem, "ga", searcher_class("ga").Parameters(), Budget(), 0)
    assert "best of 10,000" in finish(Search(problem, "gold", searcher_class("gold").Parameters(), Budget(), 0)).detail


@pytest.mark.parametrize("method", ["nes", "ga", "random"])
def test_a_stop_cuts_a_step_short(build, plain_score, method):
    search = build(method, "peak")
    scorer, scored = search.searcher.scorer, []
    scorer.correlator.block_rows = 8  # two families at a time
    totals = scorer.correlator.totals
    scorer.correlator.totals = lambda codes: scored.append(codes.shape[1]) or totals(codes)
    search.stop.set()
    outcome = finish(search)
    assert (search.steps, scored) == (1, [2])
    assert outcome.score == search.best_score == plain_score(search.problem, outcome.family)
    assert method != "random" or "best of 2:" in outcome.detail


@every_method
def test_a_search_that_is_dropped_gives_its_memory_back_at_once(build, method):
    search = build(method, steps=2)
    search.advance()
    searcher = weakref.ref(search.searcher)
    del search
    assert searcher() is None
