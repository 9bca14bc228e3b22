import numpy as np
import pytest

from spreadsearch import estimate_period, generate
from spreadsearch.period.estimators.cancelling import signal_rank, without_period
from spreadsearch.period.scenes import Emitter, simulate_scene


def code(length):
    return np.random.default_rng(length).choice([-1, 1], length)


@pytest.mark.parametrize("seed", range(3))
def test_eight_weak_satellites_give_their_period_and_no_multiple(seed):
    dopplers = np.random.default_rng(seed).uniform(-5, 5, 8) / 2046
    emitters = [Emitter(chips, 2, -20, shift, 20) for chips, shift in zip(generate("gps-l1ca"), dopplers, strict=False)]
    assert estimate_period(simulate_scene(emitters, 46 * 2046, seed)).periods == (2046,)


def test_many_transmitters_at_a_real_if_and_a_fractional_rate():
    random = np.random.default_rng(0)
    emitters = [Emitter(random.choice([-1, 1], 127), 11.73, -14, random.normal(0.2, 0.002), 20) for _ in range(10)]
    found = estimate_period(simulate_scene(emitters, 30_000, real=True))
    assert found.periods == pytest.approx([127 * 11.73], abs=0.5)


@pytest.mark.parametrize(
    ("length", "samples_per_chip", "snr_db", "periods_per_symbol"),
    [(100, 3.3, 20, 1), (100, 3, 15, 1000), (100, 3, -3, 1), (127, 3, -4, 1)],
)
def test_an_interferer_does_not_hide_the_code(length, samples_per_chip, snr_db, periods_per_symbol):
    interferer = Emitter(code(length), samples_per_chip, snr_db, 0.02, periods_per_symbol)
    found = estimate_period(simulate_scene([Emitter(code(127)[::-1], 2, -8), interferer], 20_000))
    assert found.periods == pytest.approx([length * samples_per_chip, 254], abs=0.1)
    assert found.period == found.periods[0]
    assert min(found.confidences) > 0.99


@pytest.mark.parametrize(("length", "samples_per_chip"), [(98, 6.463), (262, 4.767), (62, 6.036)])
def test_what_is_left_of_a_strong_signal_is_no_further_period(length, samples_per_chip):
    samples = simulate_scene([Emitter(code(length), samples_per_chip, 20, 0.1, 1000)], 8000)
    assert estimate_period(samples).periods == pytest.approx([length * samples_per_chip], abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_the_ends_of_a_strong_short_codes_chips_are_no_further_period(seed):
    samples = simulate_scene([Emitter(code(25 + seed), 8.9074, 24, 0.1)], 4096, seed)
    assert estimate_period(samples).periods == pytest.approx([(25 + seed) * 8.9074], abs=0.1)


def test_cancelling_leaves_the_noise():
    samples, noise = simulate_scene([Emitter(code(200), 2, 10, 0.013)], 40_000), simulate_scene([], 40_000)
    assert np.mean(np.abs(without_period(samples, 400) - noise) ** 2) < 0.1


@pytest.mark.parametrize("rank", [0, 1, 5])
def test_the_rank_of_a_signal_in_noise(rank):
    random = np.random.default_rng(rank)
    matrix = random.standard_normal((60, 600)).view(complex)
    matrix += 0.5 * random.standard_normal((60, rank)) @ random.standard_normal((rank, 300))
    assert signal_rank(np.linalg.svd(matrix, compute_uv=False) ** 2, matrix.shape)[0] == rank


@pytest.mark.parametrize(("name", "periods"), [("eight_satellites", (2046,)), ("two_periods", (1387, 4000))])
def test_reference_records(reference, name, periods):
    assert estimate_period(reference / f"faults/{name}.ci8").periods == periods
