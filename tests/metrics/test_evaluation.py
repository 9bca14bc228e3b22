import json
import math
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spreadsearch import InputError, evaluate, generate

PEAKS = [f"peak_{parity}_{part}" for parity in ("even", "odd") for part in ("auto", "cross")]

families = st.builds(
    lambda size, length, seed: np.random.default_rng(seed).choice([-1, 1], (size, length)),
    st.integers(1, 4),
    st.integers(2, 24),
    st.integers(0, 999),
)


def correlation(x, y, parity, cycles=0.0):
    """Plain sums. Chips of y that come from the period before change sign in the odd correlation."""
    sign = -1 if parity == "odd" else 1
    replica = x * np.exp(2j * np.pi * cycles * np.arange(len(x))) if cycles else x
    return [abs(replica @ np.r_[sign * y[len(y) - lag :], y[: len(y) - lag]]) for lag in range(len(x))]


def sidelobes(family, parity, ordered=False, cycles=0.0):
    return {
        (i + 1, j + 1, lag): value
        for i, x in enumerate(family)
        for j, y in enumerate(family)
        for lag, value in enumerate(correlation(x, y, parity, cycles))
        if (ordered or i <= j) and (i != j or lag)
    }


@given(families)
def test_figures_equal_plain_sums(family):
    size, length = family.shape
    figures = json.loads(json.dumps(evaluate(family), allow_nan=False))
    welch = length * math.sqrt((size - 1) / (size * length - 1))
    assert figures["welch_bound"] == pytest.approx(welch)
    for parity in ("even", "odd"):
        lobes = sidelobes(family, parity)
        for part in ("auto", "cross"):
            key = f"peak_{parity}_{part}"
            peak = max((value for (i, j, _), value in lobes.items() if (i == j) == (part == "auto")), default=0)
            assert figures[key] == peak
            if peak:
                assert lobes[*figures[f"{key}_pair"], figures[f"{key}_lag"]] == peak
                assert figures[f"{key}_db"] == pytest.approx(20 * math.log10(peak / length))
            else:
                assert figures[f"{key}_pair"] is figures[f"{key}_db"] is None
        values = np.array(list(lobes.values()))
        assert figures[f"welch_excess_{parity}"] == pytest.approx(np.mean(((values - welch).clip(0) / length) ** 2))
        for percent in (50, 90, 99, 99.9):
            assert figures[f"percentile_{percent}_{parity}"] == np.percentile(values, percent, method="inverted_cdf")
    if size > 1:
        squares = np.square(list(sidelobes(family, "even", ordered=True).values()))
        assert figures["welch_ratio"] == pytest.approx(squares.mean() / welch**2)
        assert figures["welch_ratio"] >= 1 - 1e-9

    runs = [min(max(len(list(run)) for _, run in groupby([*code, *code])), length) for code in family]
    assert figures["longest_run"] == max(runs) == runs[figures["longest_run_code"] - 1]
    lines = np.abs(family @ np.exp(2j * np.pi * np.outer(range(length), range(length)) / length)) ** 2
    assert figures["spectral_line_db"] == pytest.approx(10 * math.log10(lines.max() / length), abs=1e-9)
    assert lines[figures["spectral_line_code"] - 1, figures["spectral_line_harmonic"]] == pytest.approx(lines.max())


@given(families, st.integers(1, 3))
def test_correlation_between_families_leaves_out_that_within_them(family, count):
    other = np.random.default_rng(count).choice([-1, 1], (count, family.shape[1]))
    figures = evaluate(family, against=other)
    for parity in ("odd", "even"):
        values = np.array([[correlation(x, y, parity) for y in other] for x in family])
        key = f"against_peak_{parity}"
        assert figures[key] == values.max()
        if values.any():
            assert values[*np.subtract(figures[f"{key}_pair"], 1), figures[f"{key}_lag"]] == values.max()
    assert figures["against_mean_square"] == pytest.approx(np.mean((values / family.shape[1]) ** 2))


def test_doppler_covers_both_signs_on_a_fine_grid():
    family = generate("random", 20, 3).astype(int)
    figures = evaluate(family, doppler=60, chip_rate=1000)
    assert figures["doppler_hz"] == [0, 12, 24, 36, 48, 60]
    for parity in ("even", "odd"):
        peaks = [
            max(max(sidelobes(family, parity, True, sign * hertz / 1000).values()) for sign in (1, -1))
            for hertz in figures["doppler_hz"]
        ]
        curves = [figures[f"doppler_peak_{parity}_{part}_curve"] for part in ("auto", "cross")]
        assert np.max(curves, axis=0) == pytest.approx(peaks, abs=1e-4)


def test_doppler_costs_gps_five_decibels():
    figures = evaluate("gps-l1ca", doppler=600)
    assert (round(figures["peak_even_cross_db"], 1), round(figures["doppler_peak_even_cross_db"], 1)) == (-23.9, -19.1)
    assert figures["doppler_peak_even_cross_hz"] == 600


@pytest.mark.parametrize(
    ("name", "peaks"),
    [
        ("gps-l1ca", [65, 65, 131, 153]),
        ("gps-l1c-pilot", [286, 446, 394, 500]),
        ("beidou-b1c-pilot", [282, 434, 282, 434]),
        ("gps-l1c-pilot+gps-l1c-data", [286, 446, 406, 500]),
        ("beidou-b1c-pilot+beidou-b1c-data", [282, 442, 282, 442]),
    ],
)
def test_peaks_of_deployed_signals(name, peaks):
    figures = evaluate(name)
    assert [figures[key] for key in PEAKS] == peaks
    assert figures["balance"] <= 1


def test_peaks_of_galileo(reference):
    b, c = (reference / f"data/codes/galileo_e1{part}.txt" for part in "bc")
    alone, both = evaluate(b, 4092), evaluate(f"{b}+{c}", 4092)
    assert [alone[key] for key in PEAKS] == [212, 244, 218, 246]
    assert [both[key] for key in (*PEAKS, "balance", "lag1")] == [220, 244, 218, 246, 0, 0]


def test_a_repeat_is_named_and_its_peak_does_not_overflow():
    family = generate("gps-l1ca", size=4)
    figures = evaluate(np.vstack([family, family[1], -np.roll(family[2], 5)]))
    assert figures["repeated"] == [[2, 5], [3, 6]]
    assert figures["peak_even_cross"] == 1023


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"doppler": 100}, "chip_rate"),
        ({"doppler": 100, "chip_rate": 0}, "chip_rate"),
        ({"doppler": 5000, "chip_rate": 1.023}, "hertz"),
        ({"doppler": math.nan, "chip_rate": 1e6}, "doppler"),
        ({"padding": "left"}, "'end' or 'front'"),
    ],
)
def test_impossible_requests_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        evaluate("gold", 31, **options)
