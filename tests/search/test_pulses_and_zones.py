"""Aperiodic codes and lag zones, and the constructions for them."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spreadsearch import design, evaluate, measure
from spreadsearch.codes.constructions.barker import SIGNS, barker_code
from spreadsearch.codes.constructions.legendre import legendre_primes, rotated_legendre
from spreadsearch.codes.constructions.zero_zone import piece_lengths, zero_zone_set


def sidelobes(code):
    return np.correlate(code.astype(int), code.astype(int), "full")[len(code) :]


@pytest.mark.parametrize("length", SIGNS)
def test_barker_codes(length):
    assert np.abs(sidelobes(barker_code(length)[0])).max() == 1
    assert design(length, 1, aperiodic=True, balanced=False, steps=1).score == 1


def test_the_merit_factor_of_barker_13():
    assert measure(barker_code(13))["merit_factor"] == pytest.approx(169 / 12)


def test_rotated_legendre_sequences_have_a_merit_factor_near_6():
    for prime in legendre_primes(8000)[::8]:
        assert 8000**2 / (2 * (sidelobes(rotated_legendre(prime, 8000)) ** 2).sum()) == pytest.approx(6, abs=0.5)


@given(st.integers(1, 4), st.sampled_from([1, 2, 8, 10, 20]), st.integers(0, 2**32))
def test_a_zero_zone_set_is_zero_within_its_zone(doublings, piece, seed):
    size = 2**doublings
    assert piece in piece_lengths(2 * size * piece, size, piece)
    codes = zero_zone_set(2 * size * piece, piece, size, np.random.default_rng(seed)).astype(int)
    for lag in range(-piece, piece + 1):
        assert np.array_equal(codes @ np.roll(codes, lag, 1).T, np.eye(size) * codes.shape[1] * (lag == 0))


def test_design_finds_a_zero_zone_and_ends_at_once(cli, tmp_path):
    options = ["--lags", 16, "--no-odd", "--no-balanced", "--seconds", 1e4, "--out", tmp_path / "z.npy"]
    _, table, _ = cli("design", "--length", 512, "--size", 8, *options)
    figures = json.loads(cli("evaluate", tmp_path / "z.npy", "--lags", 16, "--json")[1])
    assert "within ±16 lags" in table
    assert (figures["peak_even_auto"], figures["peak_even_cross"], figures["repeated"]) == (0, 0, [])


def test_aperiodic_figures_equal_plain_sums(random_codes):
    family = random_codes(3, 50)
    full = {(j, k): np.correlate(family[j].astype(int), family[k].astype(int), "full") for j, k in np.ndindex(3, 3)}
    figures = evaluate(family, aperiodic=True)
    assert figures["peak_aperiodic_auto"] == max(np.abs(sidelobes(code)).max() for code in family)
    assert figures["peak_aperiodic_cross"] == max(np.abs(values).max() for (j, k), values in full.items() if j != k)
    assert figures["merit_factor"] == pytest.approx(min(50**2 / (2 * (sidelobes(code) ** 2).sum()) for code in family))
    for part in ("auto", "cross"):
        (j, k), lag = figures[f"peak_aperiodic_{part}_pair"], figures[f"peak_aperiodic_{part}_lag"]
        assert abs(full[j - 1, k - 1][49 + lag]) == figures[f"peak_aperiodic_{part}"]


@pytest.mark.parametrize("options", ["--aperiodic", "--lags 0", "--aperiodic --lags 5 --doppler 9 --chip-rate 1e3"])
def test_evaluate_and_report_take_the_options(cli, tmp_path, options):
    arguments = ["gold:size=4", "kasami", "--length", 63, "--against", "m-sequence", *options.split()]
    status, table, _ = cli("evaluate", *arguments)
    assert (status, cli("report", *arguments, "--out", tmp_path / "r.html")[0]) == (0, 0)
    for text in (table, (tmp_path / "r.html").read_text()):
        assert ("Aperiodic cross" in text, "Odd cross" in text) == ("aperiodic" in options, "aperiodic" not in options)
        assert ("Lags that count" in text) == ("lags" in options)


def test_tables_under_doppler_say_so_and_count_it(cli, tmp_path):
    moving = ["--doppler", 30, "--chip-rate", 1000]
    _, table, _ = cli("design", "--length", 63, "--size", 4, "--steps", 40, *moving, "--out", tmp_path / "d.npy")
    row = next(line.split() for line in table.splitlines() if line.split()[:1] == ["relax"])
    assert "the worst over ±30 Hz" in table
    assert max(map(float, row[2:6])) == pytest.approx(float(row[1]), abs=0.051)
    _, table, _ = cli("evaluate", tmp_path / "d.npy", "--against", "gold:length=63", *moving)
    assert "Even peak at 0 Hz" in table
    assert "Odd peak within ±30 Hz" in table


def test_a_chip_rate_alone_checks_the_result_under_doppler():
    result = design(127, 4, chip_rate=1.023e6, steps=30)
    figures = evaluate(result.family, doppler=8800, chip_rate=1.023e6)
    assert (result.problem.objective.doppler, result.checked_doppler) == (0, 8800)
    assert result.doppler_peaks["odd cross"] == pytest.approx(figures["doppler_peak_odd_cross"])


def test_percentiles_under_doppler_equal_plain_sums(random_codes):
    family, chip = random_codes(3, 20), np.arange(20)
    figures = evaluate(family, doppler=40, chip_rate=1000)
    values = [
        abs((family[j] * np.exp(2j * np.pi * hertz / 1000 * chip) * np.roll(family[k], lag)).sum())
        for hertz in {sign * hertz for hertz in figures["doppler_hz"] for sign in (1, -1)}
        for j, k, lag in np.ndindex(3, 3, 20)
        if j != k or lag
    ]
    expected = np.percentile(values, [50, 99], method="inverted_cdf")
    assert [figures[f"doppler_percentile_{p}_even"] for p in (50, 99)] == pytest.approx(expected, abs=0.051)
