"""What each method should reach, against exhaustive search, bounds and the other methods."""

from itertools import product

import numpy as np
import pytest
import torch

from spreadsearch import InputError, Objective, generate
from spreadsearch.metrics.exact.bounds import mean_square_bound
from spreadsearch.metrics.fast.batch import BatchScorer
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.baselines import baseline_methods
from spreadsearch.search.methods.anneal import searcher as anneal
from spreadsearch.search.registry import searcher_class
from spreadsearch.search.search import Budget, Search
from spreadsearch.search.searcher import Stage

SQUARE = Objective(kind="mean-square")


def search(method, size, length, steps=None, objective=SQUARE, options=None, **parameters):
    parameters = searcher_class(method).Parameters(**parameters)
    found = Search(Problem(length, size, objective), method, parameters, Budget(steps=steps), 0, **options or {})
    found.advance()
    return found


def gap(*arguments, **parameters):
    return search(*arguments, **parameters).outcome().figures["gap"]


def test_the_learners_beat_sampling_and_the_baseline_helps():
    learnt, sampled = gap("nes", 5, 63, 1500), gap("random", 5, 63, 1500)
    assert learnt < 0.4 * sampled
    assert learnt < 0.7 * gap("nes", 5, 63, 1500, baseline=False)
    assert gap("ga", 5, 63, 1500) < 0.7 * sampled


def test_the_paper_network_follows_the_gradient_of_autograd():
    found = search("nes", 2, 7, 1, network="paper")
    learner = found.searcher
    assert found.outcome().detail == "paper network"
    network = torch.nn.Sequential(
        *(torch.nn.Linear(1, 28), torch.nn.ReLU(), torch.nn.Linear(28, 28), torch.nn.ReLU()),
        *(torch.nn.Linear(28, 14), torch.nn.Tanh()),
    )
    torch.nn.utils.vector_to_parameters(learner.weights.clone(), network.parameters())
    learner.step(Stage(0, 0))
    proposal = torch.distributions.Normal(network(torch.ones(1)), 0.1**0.5)
    samples = proposal.mean.detach() + 0.1**0.5 * learner.team.noise[0]
    returns = torch.tensor(learner.scorer(samples.view(-1, 2, 7) < 0))
    ((returns / returns.mean() - 1) * proposal.log_prob(samples).sum(1)).mean().backward()  # Eq. 18
    expected = torch.cat([parameter.grad.flatten() for parameter in network.parameters()])
    assert torch.allclose(
        torch.cat([part.flatten() for layer in learner.team.gradients for part in layer]), expected, atol=1e-5
    )
    assert (samples - proposal.mean).var().item() == pytest.approx(0.1, rel=0.15)


def test_a_network_that_cannot_fit_is_refused():
    with pytest.raises(InputError, match=r'needs [\d,.]+ GB.*network = "direct" needs'):
        search("nes", 420, 10230, 1, network="paper")


def test_anneal_stops_at_the_bound():
    found = search("anneal", 3, 12, 100)
    assert found.steps < 10
    assert found.outcome().score == pytest.approx(mean_square_bound(3, 12))


@pytest.mark.parametrize("weight", [0.5, 1, 3])
def test_anneal_comes_near_the_bound(weight):
    found = search("anneal", 5, 128, 60, Objective(kind="mean-square", auto_weight=weight))
    assert found.outcome().score < 1.02 * mean_square_bound(5, 128, weight)


def test_anneal_works_through_a_large_family_in_groups(monkeypatch):
    monkeypatch.setattr(anneal, "TABLE_VALUES", 36 * 100)
    found = search("anneal", 12, 100, 20)
    assert found.best_score == pytest.approx(found.outcome().score)
    assert found.outcome().figures["gap"] < 0.15 / 12


@pytest.mark.parametrize("kind", ["peak", "p6", "mean-square"])
def test_relax_finds_the_optimum_of_a_tiny_problem(kind):
    objective = Objective(kind=kind, odd=True, balanced=False)
    everything = torch.tensor(list(product([False, True], repeat=16))).view(-1, 2, 8)
    first, second = everything.unbind(1)
    repeated = torch.stack([(first ^ second.roll(lag, 1)).sum(1) % 8 == 0 for lag in range(8)]).any(0)
    optimum = BatchScorer(Problem(8, 2, objective))(everything[~repeated]).min()
    assert search("relax", 2, 8, 600, objective).outcome().score == pytest.approx(optimum, rel=1e-5)


@pytest.mark.parametrize(
    ("settings", "share"),
    [
        ({}, 0.75),
        ({"asz": True}, 0.75),
        ({"kind": "p6"}, 0.5),
        ({"p": 32}, 0.01),
        ({"kind": "p6", "auto_weight": 1000}, 0.2),
        ({"doppler": 2, "chip_rate": 1000}, 0.85),
    ],
)
def test_relax_is_far_below_random_codes(settings, share):
    objective = Objective(**settings)
    sampled = search("random", 8, 200, objective=objective, samples=20).outcome().score
    assert search("relax", 8, 200, 200, objective).outcome().score < share * sampled


def test_relax_builds_on_kasami_codes_when_asked():
    built, plain = (search("relax", 24, 255, 50, Objective(kind="p6"), first_chips=each) for each in ("weil", "auto"))
    assert built.best_score < 0.8 * plain.best_score


@pytest.mark.parametrize("p", [8, 10, 12, 16, 28, 32])
def test_relax_holds_at_high_powers(p):
    objective = Objective(p=p)
    found, sampled = search("relax", 4, 1000, 60, objective), search("random", 4, 1000, objective=objective, samples=20)
    assert found.outcome().score ** (1 / p) < 0.85 * sampled.outcome().score ** (1 / p)
    assert found.outcome().figures["peak_even_cross"] < sampled.outcome().figures["peak_even_cross"]


@pytest.mark.parametrize("kind", ["peak", "p6"])
def test_relax_recovers_from_the_worst_start(kind):
    objective = Objective(kind=kind)
    found = search("relax", 4, 100, 400, objective, {"start": np.ones((4, 100), np.int8)})
    assert found.outcome().score < search("random", 4, 100, objective=objective, samples=20).outcome().score


def test_subset_beats_ten_thousand_samples():
    assert gap("subset", 15, 127, 200, construction="gold") < 0.8 * gap("gold", 15, 127)


@pytest.mark.parametrize(
    ("size", "length", "names"),
    [
        (5, 127, ["gold", "weil"]),
        (64, 127, ["gold"]),
        (5, 1023, ["gold"]),
        (5, 1031, ["weil"]),
        (5, 255, ["truncated-gold", "padded-weil"]),
        (126, 10230, ["truncated-gold", "padded-weil"]),
    ],
)
def test_baselines_stand_where_they_exist(size, length, names):
    assert baseline_methods(Problem(length, size, SQUARE)) == names


def test_a_baseline_holds_distinct_members_of_its_construction():
    family = search("weil", 9, 67, samples=200).outcome().family
    assert len({code.tobytes() for code in family} & {code.tobytes() for code in generate("weil", length=67)}) == 9


@pytest.mark.gpu
@pytest.mark.parametrize("kind", ["peak", "p6"])
def test_relax_does_as_well_on_a_gpu(kind):
    cpu, gpu = (search("relax", 16, 511, 300, Objective(kind=kind), {"device": name}) for name in ("cpu", "cuda"))
    assert gpu.outcome().score == pytest.approx(cpu.outcome().score, rel=0.04)
