"""Incremental updates and hand-written gradients, against recomputation and autograd."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from spreadsearch import Objective
from spreadsearch.metrics.blocks import Threads
from spreadsearch.metrics.fast.correlator import Correlator
from spreadsearch.metrics.fast.lane_scan import LaneScanner
from spreadsearch.metrics.fast.sparse import tables_of
from spreadsearch.metrics.norms.hinge import Hinge
from spreadsearch.metrics.norms.power import PowerPenalty
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.methods.anneal.flip_walk import NEVER, build_tables, padded, walk
from spreadsearch.search.methods.relax import gradient as gradient_module
from spreadsearch.search.methods.relax.gradient import dense_gradient, listed_gradient
from spreadsearch.search.methods.watch.rules import WatchParameters
from spreadsearch.search.methods.watch.watch_list import WatchList
from spreadsearch.search.repair import repaired
from tests.problems import keeping

seeds = st.integers(0, 2**32)


@given(st.integers(1, 5), st.integers(4, 70), seeds)
def test_the_walk_keeps_its_tables_exact(random_codes, size, length, seed):
    family, group = random_codes(size + 1, length, seed), np.arange(size)
    tables = build_tables(family, group)
    free_at, tenures = padded(np.zeros((size, length)), np.int32, NEVER), np.full(40, 2, np.int32)
    walk(tables, free_at, tenures, (0.0, 0.5, 1.0), (1.0, 0.2, 0.1), 0.0, family[:size].copy())
    family[:size] = tables.forward[:, :length]
    fresh = build_tables(family, group)
    for name in ("correlations", "summed", "summed_fields", "own_fields", "curvatures", "energies"):
        assert np.array_equal(getattr(tables, name)[..., :length], getattr(fresh, name)[..., :length]), name


@settings(max_examples=200)
@given(st.lists(st.sampled_from([-1, 1]), min_size=2, max_size=40), st.booleans(), st.booleans())
def test_repair_meets_the_constraints_from_any_code(chips, balanced, asz):
    problem, length = Problem(len(chips), 1, Objective(balanced=balanced, asz=asz)), len(chips)
    code = repaired(problem, np.int8([chips]), np.random.default_rng(0))
    assert not balanced or abs(code.sum()) == length % 2
    assert not asz or abs((code * np.roll(code, 1)).sum()) == [0, 1, 2, 1][length % 4]
    assert np.array_equal(repaired(problem, code, np.random.default_rng(1)), code)


def autograd_gradient(problem, codes, penalty):
    codes, objective = codes.double().requires_grad_(), problem.objective
    everything, length = torch.cat([codes, torch.tensor(problem.kept).double()]), problem.length
    chip = torch.arange(length)
    lag, total, reach = chip[:, None], 0, length if objective.lags is None else objective.lags
    ahead, behind = chip <= reach, length - chip <= reach
    kinds = [(1, 1, ahead | behind), (1, -1, ahead | behind)][: 1 + objective.odd]
    for shift in {sign * shift for shift in objective.shifts(length) for sign in (1, -1)}:
        for straight, wrapped, counted in (
            [(1, 0, ahead), (0, 1, behind & (chip > 0))] if objective.aperiodic else kinds
        ):
            delayed = everything[:, (chip - lag) % length] * torch.where(chip < lag, wrapped, straight) + 0j
            values = torch.einsum("jn,kdn->jkd", everything * torch.exp(2j * torch.pi * shift * chip), delayed).abs()
            own = torch.eye(len(everything), dtype=torch.bool)
            total = total + penalty(values[own][:, counted & (chip > 0)], 0).sum()
            total = total + penalty(values[~own][:, counted], 1).sum() / 2
    return torch.autograd.grad(total, codes)[0].float()


sidelobe_settings = st.builds(
    lambda correlation, doppler, lags: {**correlation, **doppler, "lags": lags},
    st.sampled_from([{"odd": False}, {"odd": True}, {"aperiodic": True}]),
    st.sampled_from([{}, {"doppler": 14, "chip_rate": 1000}]),
    st.none() | st.integers(1, 20),
)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@settings(max_examples=50)
@given(st.integers(1, 11), st.integers(5, 80), st.integers(0, 2), sidelobe_settings, seeds)
def test_gradients_equal_autograd(random_codes, device, size, length, kept, settings, seed):
    problem = keeping(length, size, Objective(p=4, auto_weight=1.5, **settings), random_codes(kept, length, seed))
    codes = torch.randint(-64, 65, (size, length), generator=torch.Generator().manual_seed(seed)) / 64
    correlator = Correlator(problem, device)
    correlator.block_rows = 8

    def hinge(magnitudes, part):
        return (0.25, 1)[part] * (magnitudes - (1, 1.5)[part]).relu() ** 2 / 2

    def power(magnitudes, part):
        return (1.5, 1)[part] * (magnitudes**2 + 1) ** 2 / (4 * (9 * length + 1))

    for penalty, plain in ((PowerPenalty(problem, 0, []), power), (Hinge(problem, 0, [1.5]), hinge)):
        expected = autograd_gradient(problem, codes, plain)
        found, tallies = dense_gradient(correlator, codes.to(device), penalty)
        assert torch.allclose(found.cpu(), expected, atol=1e-4 * (1 + expected.abs().max()))
    scanner = LaneScanner(problem.sidelobes, size, 1.5, Threads(), reach=0.01)
    everything = correlator.with_kept(codes.to(device)).cpu()
    found, listed_tallies = listed_gradient(scanner, tables_of(problem), everything, penalty, 10**6)
    assert torch.allclose(found, expected, atol=2e-3 * (1 + expected.abs().max()))
    assert listed_tallies[:, 1] == pytest.approx(tallies[:, 1], rel=2e-3, abs=0.01)


def test_threads_share_out_the_same_gradient(random_codes, monkeypatch):
    problem, codes = Problem(50, 20, Objective()), torch.tensor(random_codes(20, 50)).float()
    monkeypatch.setattr(gradient_module, "LEAST_SHARED_VALUES", 1)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 1)
    results = [dense_gradient(Correlator(problem, "cpu", Threads(n)), codes, Hinge(problem, 0, [12.5])) for n in (3, 1)]
    assert torch.allclose(results[0][0], results[1][0], atol=1e-2)
    assert results[0][1] == pytest.approx(results[1][1], rel=1e-4)


@settings(max_examples=50)
@given(st.integers(1, 7), st.integers(6, 40), sidelobe_settings, seeds)
def test_flips_keep_the_watch_list_exact(random_codes, size, length, settings, seed):
    problem = keeping(length, size, Objective(kind="p6", **settings), random_codes(1, length, seed + 1))
    watch_list, family = WatchList(problem, WatchParameters(), "cpu", Threads()), random_codes(size, length, seed)
    listing = watch_list._listing(family)
    improved = watch_list.improved(family, 1, (0, 1), np.random.default_rng(seed), lambda: False)
    assert listing.values == pytest.approx(watch_list._listing(improved).values, abs=1e-3)


@given(st.integers(1, 4), st.integers(6, 30), st.booleans(), st.booleans(), seeds)
def test_flips_only_ever_lower_a_p_norm(random_codes, plain_score, size, length, odd, constrained, seed):
    objective, random = Objective(kind="p6", odd=odd, auto_weight=2, balanced=constrained), np.random.default_rng(seed)
    problem = keeping(length, size, objective, random_codes(1, length, seed + 1))
    family = repaired(problem, random_codes(size, length, seed), random)
    watch_list = WatchList(problem, WatchParameters(sweeps=1), "cpu", Threads())
    for _ in range(4):
        before, family = plain_score(problem, family), watch_list.improved(family, 2, (0, 1), random, lambda: False)
        assert plain_score(problem, family) <= before * (1 + 1e-5)
        assert problem.norm.score(*watch_list.totals(family)) == pytest.approx(plain_score(problem, family))
        assert not constrained or np.abs(family.sum(1)).max() == length % 2


@given(st.integers(2, 3000), st.floats(0.3, 0.7), seeds)
def test_balancing_flips_the_cheapest_chips_of_the_commoner_sign(length, share, seed):
    random = np.random.default_rng(seed)
    codes = np.where(random.random((3, length)) < share, 1, -1).astype(np.int8)
    costs = random.permutation(3 * length).reshape(3, length).astype(np.float32)
    for code, cost, mended in zip(codes, costs, repaired(Problem(length, 3, Objective()), codes, costs), strict=True):
        cheapest = [n for n in cost.argsort() if code[n] == np.sign(code.sum())][: abs(code.sum()) // 2]
        assert np.flatnonzero(code != mended).tolist() == sorted(cheapest)
