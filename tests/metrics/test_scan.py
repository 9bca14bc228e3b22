"""The scan and its FFT, against plain sums, NumPy and the sweep over every sidelobe."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spreadsearch import Objective, evaluate, generate
from spreadsearch.metrics.blocks import Threads
from spreadsearch.metrics.exact import doppler
from spreadsearch.metrics.exact.pairs import Pairs
from spreadsearch.metrics.exact.sweep import sweep
from spreadsearch.metrics.fast import lane_scan
from spreadsearch.metrics.fast.lane_fft import correlate, plan
from spreadsearch.metrics.fast.lane_scan import SURE_REACH, LaneScanner
from spreadsearch.metrics.fast.lanes import LANES, aligned
from spreadsearch.metrics.fast.listing import Listing
from spreadsearch.metrics.fast.torch_scan import TorchScanner
from spreadsearch.metrics.problem import Problem
from tests.problems import keeping

seeds = st.integers(0, 2**32)
correlations = st.sampled_from([{"odd": False}, {}, {"aperiodic": True}])


@pytest.mark.parametrize("least", [2, 4, 5, 6, 7, 11, 40, 257, 700, 2046, 6000, 20460])
def test_the_fft_in_lanes_equals_numpys(least):
    transform, random = plan(least), np.random.default_rng(least)
    size = len(transform.order)
    wide, narrow = random.standard_normal((2, size + LANES), np.float32), np.exp(1j * random.random(size))
    out = aligned(size, 2, LANES)
    correlate(
        transform, wide.ravel(), transform.order, size + LANES, np.complex64(narrow[transform.order]), out.ravel()
    )
    assert least <= size < 1.34 * least + 1
    for lane in (0, 7, LANES - 1):
        expected = np.fft.ifft((wide[0] + 1j * wide[1])[lane : lane + size] * narrow, norm="forward")
        assert np.abs(out[:, 0, lane] + 1j * out[:, 1, lane] - expected).max() < 1e-5 * size**0.5


def plain_sidelobes(problem, codes, layers):
    """Every entry that a list could have, by (first, second, lag, layer)."""
    length, chip = problem.length, np.arange(problem.length)
    for layer, (shift, (head, tail)) in enumerate(zip(layers.shift, layers.weights, strict=True)):
        delayed = codes[:, (chip - chip[:, None]) % length] * np.where(chip < chip[:, None], tail, head)
        shifted = codes[: problem.size] * np.exp(2j * np.pi * problem.sidelobes.shifts[shift] * chip)
        for (first, second, lag), value in np.ndenumerate(np.einsum("jn,kdn->jkd", shifted, delayed)):
            one_order = layer - layers.offsets[shift] < layers.folds
            auto = first == second and one_order and lag > 0 and (shift > 0 or 2 * lag <= length)
            if (first < second or auto) and layers.start[layer] <= lag < layers.stop[layer]:
                yield (first, second, lag, layer), value


@pytest.mark.parametrize(
    "device",
    [
        "lanes",
        "blocks on cpu",
        pytest.param("blocks on cuda", marks=pytest.mark.gpu),
        "cpu",
        pytest.param("cuda", marks=pytest.mark.gpu),
    ],
)
@given(
    st.integers(1, 36),
    st.integers(2, 40),
    st.integers(0, 3),
    correlations,
    st.sampled_from([0, 30, 400]),
    st.none() | st.integers(0, 9),
    seeds,
)
def test_a_scan_lists_just_the_sidelobes_above_its_floor(
    random_codes, device, size, length, kept, kinds, hertz, lags, seed
):
    size, moving = (size % 4 + 1, {"doppler": hertz, "chip_rate": 1000}) if hertz else (size, {})
    objective = Objective(auto_weight=1.2, lags=lags, **kinds, **moving)
    problem = keeping(length, size, objective, random_codes(kept, length, seed + 1))
    codes, floor = np.float32([*random_codes(size, length, seed), *problem.kept]), 1.7 * length**0.5 + 0.01
    if device == "lanes":
        scanner = LaneScanner(problem.sidelobes, size, 1.2, Threads(), reach=0.3)
    elif device.startswith("blocks on "):
        scanner = LaneScanner(
            problem.sidelobes, size, 1.2, lambda work, blocks: map(work.prepare_gpu(device[10:]), blocks)
        )
    else:
        scanner = TorchScanner(problem, Threads(), device)
    listing, kept_floor = scanner(codes, floor, 10**6)
    found = dict(zip(zip(*(column.tolist() for column in listing[:4]), strict=True), listing.values, strict=True))
    assert (len(found), kept_floor) == (len(listing.lag), floor)
    for key, value in plain_sidelobes(problem, codes, scanner.layers):
        height = abs(value) * (1.2 if key[0] == key[1] else 1)
        assert abs(height - floor) < 0.05 or (key in found) == (height > floor)
        assert abs(found.pop(key, value) - value) < 2e-3 * length
    assert not found


@pytest.mark.parametrize("moving", [{}, {"doppler": 3, "chip_rate": 1000}])
def test_a_list_stays_short_and_keeps_the_peak_whatever_the_codes(moving):
    problem = Problem(1000, 40, Objective(**moving))
    listing, floor = LaneScanner(problem.sidelobes, 40, 1, Threads())(np.ones((40, 1000), np.float32), 50, 1000)
    assert len(listing.lag) < 10**6
    assert 50 < floor <= 1001
    assert listing.peaks()[1] == pytest.approx(1000, rel=1e-3)


def test_threads_give_the_same_list(random_codes, monkeypatch):
    monkeypatch.setattr(lane_scan, "BLOCK_POINTS", (1, 1))
    sidelobes, codes = (
        Problem(200, 9, Objective(doppler=50, chip_rate=1000)).sidelobes,
        np.float32(random_codes(9, 200)),
    )
    one, three = (LaneScanner(sidelobes, 9, 1, Threads(count))(codes, 35, 10**5).listing for count in (1, 3))
    assert len(one.lag) > 1000
    assert all(map(np.array_equal, one, three))


@settings(max_examples=12)
@given(
    st.sampled_from(["gold", "kasami", "random", "m-sequence"]),
    correlations,
    st.booleans(),
    st.none() | st.integers(0, 200),
)
def test_peaks_by_scanning_equal_those_of_the_full_sweep(name, kinds, between, lags):
    codes = generate(name, 1023, 7)
    sidelobes = Problem(1023, 7, Objective(doppler=3300, chip_rate=1.023e6, lags=lags, **kinds)).sidelobes
    pairs = Pairs.of(codes[:4], codes[4:], between)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(doppler, "WORTH_SCANNING", 0)
        patch.setattr(doppler, "LISTED_A_SHIFT", 300)
        scanned = doppler.doppler_peaks(pairs, sidelobes, Threads())
        worst = doppler.worst_doppler_peaks(pairs, sidelobes, Threads())
    swept = sweep(pairs, sidelobes, Threads()).peaks
    assert scanned == pytest.approx(swept, abs=1e-6)
    assert worst == pytest.approx(swept.max(0), abs=1e-6)
    assert np.cos(np.pi / 4) >= SURE_REACH


@pytest.mark.parametrize("lags", [None, 0, 11])
@pytest.mark.parametrize("aperiodic", [False, True])
def test_the_figures_of_evaluate_equal_the_reference_implementation(oracle, random_codes, aperiodic, lags):
    family, other = random_codes(5, 300), random_codes(3, 300, 1)
    figures = evaluate(family, doppler=2300, chip_rate=300_000, aperiodic=aperiodic, lags=lags, against=other)
    for kind in figures["correlations"]:
        for prefix, cycles in (("", 0), ("doppler_", 2.3)):
            own = max(figures[f"{prefix}peak_{kind}_{part}"] for part in ("auto", "cross"))
            assert own == pytest.approx(oracle.peak(family, cycles, lags, [kind]), abs=0.051)
            between = oracle.peak(family, cycles, lags, [kind], other)
            assert figures[f"{prefix}against_peak_{kind}"] == pytest.approx(between, abs=0.051)


@given(st.sampled_from([0, 1, 255, 256, 8192, 65535]), st.sampled_from([0, 300, 1 << 19]), st.integers(0, 3))
def test_a_list_arrives_as_it_was_sent(code, lag, count):
    sent = Listing.empty(count)
    sent.first[:], sent.second[:], sent.lag[:], sent.layer[:], sent.values[:] = code // 2, code, lag, 3 * lag, 1.5 - 2j
    for before, after in zip(sent, pickle.loads(pickle.dumps(sent)), strict=True):
        assert (after.dtype, after.tolist(), after.flags.writeable) == (before.dtype, before.tolist(), True)
