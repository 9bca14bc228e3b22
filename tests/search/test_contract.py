"""What every method promises."""

import threading
import weakref

import numpy as np
import pytest

from spreadsearch import InputError, Objective, check_contract
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.contract import OBJECTIVES
from spreadsearch.search.registry import METHODS, searcher_class
from spreadsearch.search.search import Budget, Search
from tests.problems import keeping

SPECIAL = ("zero-zone", "barker", "legendre", "sidelnikov", "z4", "subset")  # for few problems, or another's other name
GENERAL = [method for method in METHODS if method not in SPECIAL]
every_method = pytest.mark.parametrize("method", GENERAL)


@pytest.fixture
def build(random_codes):
    def build(method, name="mean-square", steps=12, seed=1, size=4, length=None, **options):
        length = length or (34 if "-" in method else 31)
        kept = random_codes(2, length, 9) if name == "keep" else None
        problem = keeping(length, size, Objective(**OBJECTIVES[name]), kept)
        return Search(problem, method, searcher_class(method).Parameters(), Budget(steps=steps), seed, **options)

    return build


def finish(search):
    search.advance()
    return search.outcome()


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@every_method
def test_a_method_keeps_the_contract(method, device):
    checked = check_contract(method, length=34 if "-" in method else 31, device=device)
    assert len(checked) == (2 if method == "anneal" else len(OBJECTIVES))


@pytest.mark.parametrize("name", OBJECTIVES)
@every_method
def test_the_result_is_valid_and_scores_as_plain_sums_say(build, plain_score, method, name):
    if method == "anneal" and name not in ("mean-square", "weighted"):
        with pytest.raises(InputError, match="use relax"):
            build(method, name)
        return
    search = build(method, name, steps=6)
    outcome, objective = finish(search), search.problem.objective
    family, length = outcome.family, search.problem.length
    assert family.dtype == np.int8
    assert family.shape == (4, length)
    assert set(family.ravel()) == {-1, 1}
    assert outcome.score == pytest.approx(plain_score(search.problem, family))
    curve = [score for _, _, score in search.history]
    assert curve == sorted(curve, reverse=True)
    if objective.balanced:
        assert np.abs(family.sum(1)).max() == length % 2
    if objective.asz:
        assert np.abs((family * np.roll(family, 1, 1)).sum(1)).max() == (1 if length % 2 else 2)


@every_method
def test_seeds_differ(build, method):
    assert not np.array_equal(*(finish(build(method, steps=2, seed=seed)).family for seed in (1, 2)))


@pytest.mark.parametrize("method", ["nes", "ga", "anneal", "relax", "watch"])
def test_a_start_is_never_lost(build, method):
    good = finish(build("anneal", steps=20))
    assert finish(build(method, steps=3, start=good.family)).score <= good.score


@pytest.mark.parametrize(("size", "length"), [(1, 2), (1, 3), (2, 6), (3, 7), (6, 9), (1, 40)])
@pytest.mark.parametrize("method", ["nes", "ga", "anneal", "relax", "watch", "random"])
def test_tiny_problems(build, plain_score, method, size, length):
    for name in ["mean-square"] if method == "anneal" else ["mean-square", "peak-asz", "p4-odd", "aperiodic"]:
        search = build(method, name, steps=4, size=size, length=length)
        outcome = finish(search)
        assert outcome.score == pytest.approx(plain_score(search.problem, outcome.family), abs=1e-9)
        assert outcome.score <= search.best_score * (1 + 1e-4) + 1e-9
        assert (
            len(
                {
                    min(tuple(sign * np.roll(code, lag)) for sign in (1, -1) for lag in range(length))
                    for code in outcome.family
                }
            )
            == size
        )


def test_a_search_needs_a_budget_unless_it_ends_by_itself():
    problem = Problem(31, 3, Objective(kind="mean-square"))
    with pytest.raises(InputError, match="needs a budget"):
        Search(problem, "ga", searcher_class("ga").Parameters(), Budget(), 0)
    assert "best of 10,000" in finish(Search(problem, "gold", searcher_class("gold").Parameters(), Budget(), 0)).detail


@pytest.mark.parametrize("method", ["nes", "ga", "random"])
def test_a_stop_cuts_a_step_short(build, plain_score, method):
    stop = threading.Event()
    search = build(method, "peak", stop=stop)
    scorer, scored = search.searcher.scorer, []
    scorer.correlator.block_rows = 8  # two families at a time
    totals = scorer.correlator.totals
    scorer.correlator.totals = lambda codes: scored.append(codes.shape[1]) or (totals(codes), stop.set())[0]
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
