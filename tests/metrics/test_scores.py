import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from spreadsearch import InputError, Objective, generate, measure
from spreadsearch.metrics.blocks import Threads
from spreadsearch.metrics.correlations.even import Even
from spreadsearch.metrics.exact import histogram
from spreadsearch.metrics.exact.bounds import mean_square_bound
from spreadsearch.metrics.exact.doppler import doppler_peaks
from spreadsearch.metrics.exact.pairs import Pairs
from spreadsearch.metrics.exact.score import score
from spreadsearch.metrics.fast import batch
from spreadsearch.metrics.fast.batch import BatchScorer
from spreadsearch.metrics.fast.popcount import autocorrelation_energies
from spreadsearch.metrics.problem import Problem
from spreadsearch.metrics.sidelobes import Sidelobes
from tests.problems import keeping

seeds = st.integers(0, 2**32)
objectives = st.builds(
    lambda norm, doppler, correlation, **rest: Objective(**norm, **doppler, **correlation, **rest),
    st.sampled_from([{"kind": "peak"}, {"kind": "mean-square"}, {"kind": "p6"}, {"p": 3.5}, {"p": 32}]),
    st.sampled_from([{}, {}, {"doppler": 30, "chip_rate": 1000}]),
    st.sampled_from([{"odd": False}, {"odd": True}, {"aperiodic": True}]),
    lags=st.none() | st.integers(0, 14),
    auto_weight=st.sampled_from([1, 0.5, 3]),
)


@settings(max_examples=200)
@given(objectives, st.integers(1, 11), st.integers(2, 24), st.sampled_from([0, 0, 2]), seeds)
def test_exact_and_batched_scores_equal_plain_sums(plain_score, random_codes, objective, size, length, kept, seed):
    problem = keeping(length, size, objective, random_codes(kept, length, seed + 2))
    families = np.stack([random_codes(size, length, seed + index) for index in range(2)])
    expected = [plain_score(problem, family) for family in families]
    assert score(problem, families[0]) == pytest.approx(expected[0], rel=1e-9, abs=1e-12)
    scorer = BatchScorer(problem)
    assert scorer(torch.tensor(families < 0)) == pytest.approx(expected, rel=1e-4, abs=1e-6)
    scorer.correlator.block_rows = 4  # several tiles
    assert problem.norm.score(*scorer.family_totals(families[1])) == pytest.approx(expected[1], rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("length", [2, 3, 63, 64, 65, 127, 128, 129, 192, 255, 256, 257, 449, 1023, 1031])
def test_popcount_energies_equal_plain_sums(random_codes, length):
    family = random_codes(3, length).astype(int)
    sidelobes = np.array([(family * np.roll(family, lag, 1)).sum(1) for lag in range(1, length)])
    energies = autocorrelation_energies(family[None] < 0)[:, 0]
    assert energies.tolist() == [(sidelobes**2).sum(), (sidelobes.sum(1) ** 2).sum()]


@pytest.mark.parametrize("length", [2, 131, 4096])
@pytest.mark.parametrize("weight", [0.7, 3])
def test_long_codes_score_alike_by_fft(random_codes, monkeypatch, length, weight):
    problem = Problem(length, 5, Objective(kind="mean-square", auto_weight=weight))
    bits = torch.tensor(random_codes(20, length) < 0).view(4, 5, length)
    by_popcount = BatchScorer(problem)(bits)
    monkeypatch.setattr(batch, "LONGEST_FOR_POPCOUNT", 0)
    assert BatchScorer(problem)(bits) == pytest.approx(by_popcount, rel=1e-6)


@given(st.integers(2, 6), st.integers(2, 12), st.sampled_from([0.2, 1, 5]), seeds)
def test_no_family_beats_the_bound(random_codes, size, length, weight, seed):
    problem = Problem(length, size, Objective(kind="mean-square", auto_weight=weight))
    assert score(problem, random_codes(size, length, seed)) >= mean_square_bound(size, length, weight) - 1e-12


def test_the_longest_codes_are_counted_exactly():
    length = 1 << 17
    figures = measure(np.ones((2, length)))
    assert (figures["peak_even_cross"], figures["peak_odd_auto"]) == (length, length - 2)
    assert figures["mean_square_cross"] == 1


def test_figures_equal_the_reference_implementation(oracle, random_codes):
    for shape in [(1, 31), (2, 2), (19, 64), (7, 1031)]:
        expected = oracle.measure(random_codes(*shape))
        assert {key: measure(random_codes(*shape))[key] for key in expected} == pytest.approx(expected, rel=1e-9)


def test_doppler_raises_the_cross_peak_of_gps_codes():
    sidelobes = Sidelobes.of(1023, [Even()], np.array([0, 600, 1000]) / 1.023e6)
    peaks = doppler_peaks(Pairs.of(generate("gps-l1ca")), sidelobes, Threads())[:, 0, 1]
    assert (20 * np.log10(peaks / 1023)).round(1).tolist() == [-23.9, -19.1, -21.1]


def test_the_doppler_grid_is_fine_and_reaches_its_end():
    shifts = Objective(doppler=4400, chip_rate=1.023e6).shifts(1023)
    assert shifts[0] == 0
    assert shifts[-1] == pytest.approx(4400 / 1.023e6)
    assert np.diff(shifts).max() <= 1 / (4 * 1023)


def test_each_kind_has_its_own_defaults():
    assert [(o.odd, o.balanced) for o in (Objective(), Objective(kind="p6"), Objective(kind="mean-square"))] == [
        (True, True),
        (False, False),
        (False, False),
    ]
    assert Objective(p=4, odd=True).name == "p4 odd"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"kind": "peaks"}, "kind"),
        ({"ballanced": True}, "ballanced: unknown key; use balanced"),
        ({"kind": "peak", "p": 4}, "p belongs"),
        ({"aperiodic": True, "odd": True}, "aperiodic takes the place of odd"),
        ({"lags": -1}, "lags"),
        ({"kind": "json:JSONDecoder"}, "subclass of spreadsearch.Norm"),
        ({"doppler": 100}, "chip_rate"),
        ({"auto_weight": float("nan")}, "auto_weight"),
    ],
)
def test_a_bad_objective_names_its_key(values, message):
    with pytest.raises(InputError, match=message):
        Objective.parse(values)


@pytest.mark.gpu
@given(objectives, st.integers(1, 9), st.integers(2, 300), seeds)
def test_gpu_scores_agree_with_the_cpu(random_codes, objective, size, length, seed):
    problem = Problem(length, size, objective)
    bits = torch.tensor(random_codes(3 * size, length, seed) < 0).view(3, size, length)
    assert BatchScorer(problem, "cuda")(bits.cuda()) == pytest.approx(BatchScorer(problem)(bits), rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("kind", ["peak", "p6"])
def test_threads_do_not_change_an_exact_score(random_codes, monkeypatch, kind):
    problem = keeping(40, 19, Objective(kind=kind, doppler=10, chip_rate=1000), random_codes(3, 40, 1))
    monkeypatch.setattr(histogram, "CHIPS_WORTH_THREADS", 1)
    assert score(problem, random_codes(19, 40), Threads(3)) == score(problem, random_codes(19, 40), Threads(1))
