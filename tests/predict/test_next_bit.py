from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from spreadsearch import InputError, leaderboard, predict_bits
from spreadsearch.codes.registers import register_bits
from spreadsearch.learning.models import load_model
from spreadsearch.learning.training import Training
from spreadsearch.predict.algebraic import Rule, learn_rule
from spreadsearch.predict.facts import draw_facts
from spreadsearch.predict.settings import NextBitSettings
from spreadsearch.predict.significance import judge
from spreadsearch.predict.streams.reading import bit_text
from spreadsearch.predict.task import NextBitTask


@pytest.mark.parametrize("correlated", [False, True])
def test_no_seed_is_in_two_splits_even_when_seeds_are_few(correlated):
    splits = [
        draw_facts((3, 10), 500, split, correlated=correlated and split == "train")
        for split in ("train", "validation", "test")
    ]
    seeds = [set(map(bytes, facts.true[:, :10])) for facts in splits]
    assert not any(first & second for first, second in combinations(seeds, 2))


def test_facts_follow_the_taps_and_the_noise_rate():
    true, noisy = draw_facts((3, 31), 1000, "train", noise=0.1, correlated=True)
    assert np.array_equal(true[:, 31:], true[:, 28:-3] ^ true[:, :-31])
    assert np.array_equal(true[4::5, :-4], true[::5, 4:])
    assert np.mean(true != noisy) == pytest.approx(0.1, abs=0.005)


def test_the_default_network_is_the_articles():
    shapes = [tuple(weights.shape) for weights in NextBitTask(NextBitSettings()).network().parameters()]
    assert shapes[::2] == [(10, 100), (10, 10), (1, 10)]


def test_training_sees_only_noisy_bits():
    task = NextBitTask(NextBitSettings(noise=0.2, facts=10, every_window=True))
    inputs, targets = task.examples("train")
    noisy = task.facts("train").noisy
    assert np.array_equal(targets.reshape(10, -1), noisy[:, 34:])
    assert np.array_equal(inputs[0], np.pad(1 - 2 * noisy[0, :34].astype(int), (66, 0)))


@given(st.integers(1, 600), st.floats(0, 1))
def test_significance_agrees_with_scipy(facts, share):
    verdict = judge(np.arange(facts) < share * facts)
    assert verdict.p_value == pytest.approx(stats.binomtest(verdict.correct, facts, alternative="greater").pvalue)
    assert (verdict.low, verdict.high) == pytest.approx(stats.binomtest(verdict.correct, facts).proportion_ci())
    assert (verdict.p_value <= 0.01) == (verdict.accuracy >= verdict.threshold)


@pytest.mark.parametrize(
    ("taps", "noise", "least"),
    [((3, 31), 0, 1), ((3, 31), 0.1, 0.96), ((1, 2, 5, 61), 0, 1), ((2, 3, 6, 8, 9, 10), 0.1, 0.99)],
)
def test_the_algebraic_predictor_learns_any_taps(taps, noise, least):
    rule = learn_rule(draw_facts(taps, 1000, "train", noise=noise).noisy)
    test = draw_facts(taps, 3000, "test", noise=noise)
    assert rule.taps == taps
    assert np.mean(rule.next_bits(test.noisy[:, :-1]) == test.true[:, -1]) >= least


def test_the_algebraic_predictor_learns_nothing_from_coin_tosses():
    assert learn_rule(np.random.default_rng(0).integers(2, size=(500, 60), dtype=np.uint8)) is None


def test_the_vote_is_that_of_all_states():
    windows = draw_facts((3, 10), 500, "test", inputs=30, noise=0.15).noisy[:, :-1]
    codewords = np.array([register_bits((3, 10), state, 31) for state in product((0, 1), repeat=10)])
    lead = (0.15 / 0.85) ** (windows[:, None] != codewords[:, :-1]).sum(axis=2) @ (2.0 * codewords[:, -1] - 1)
    assert np.mean(Rule((3, 10), 0.15).next_bits(windows) == (lead > 0)) > 0.98


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_trained_model_continues_its_own_register_and_no_other(tmp_path, device):
    settings = NextBitSettings(
        taps=(3, 10),
        inputs=20,
        activation="relu",
        width=32,
        differences=1,
        every_window=True,
        rate=0.02,
        l1=1e-4,
        epochs=3,
        test_facts=600,
    )
    training = Training(task := NextBitTask(settings), device)
    training.finish()
    assert {row["accuracy"] for row in task.tables(training.network)["accuracy"]} == {1}
    (model := tmp_path / "model.safetensors").write_bytes(training.model())
    bits = register_bits((3, 10), np.ones(10), 350)
    assert predict_bits(bits[:300], 50, model=model).next == bit_text(bits[300:])
    assert predict_bits(register_bits((4, 9), np.ones(9), 500), model=model).next is None
    with pytest.raises(InputError, match="reads 20 bits"):
        predict_bits(bits[:19], model=model)


@pytest.mark.parametrize("clean_targets", [False, True])
def test_fresh_noise_gives_a_fact_new_errors_each_time(clean_targets):
    task = NextBitTask(NextBitSettings(noise=0.1, fresh_noise=True, clean_targets=clean_targets))
    clean = task.examples("train")
    assert np.array_equal(clean.inputs.numpy() < 0, task.facts("train").true[:, :-1])
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        first, second = task.augment(clean), task.augment(clean)
    assert (first.inputs != clean.inputs).double().mean() == pytest.approx(0.1, abs=0.005)
    assert (first.inputs != second.inputs).double().mean() == pytest.approx(2 * 0.1 * 0.9, abs=0.005)
    assert (first.targets != clean.targets).double().mean() == pytest.approx(0 if clean_targets else 0.1, abs=0.03)


def test_the_articles_network_tuned_under_noise_scores_as_published():
    published = Path(__file__).parents[2] / "results/published/next-bit-article-tuned"
    for row in leaderboard(published).itertuples():
        task, network = load_model(published / f"models/{row.label}.safetensors", NextBitTask)
        assert [tuple(weights.shape) for weights in network.parameters()][::2] == [(10, 100), (10, 10), (1, 10)]
        assert task.assess(network, task.examples("test"))[1] == pytest.approx(row.test_accuracy, abs=1e-3)
