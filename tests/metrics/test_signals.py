"""Neighbours and tiered codes, against a correlator that is simulated sample by sample."""

import itertools
import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from spreadsearch import InputError, Objective, design, evaluate
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.modulation import Modulation
from spreadsearch.metrics.blocks import Threads
from spreadsearch.metrics.exact import neighbours
from spreadsearch.metrics.exact.score import score
from spreadsearch.metrics.fast.correlator import Correlator
from spreadsearch.metrics.fast.scan import scanner_for
from spreadsearch.metrics.fast.sparse import tables_of
from spreadsearch.metrics.norms.hinge import Hinge
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.methods.relax.gradient import dense_gradient, listed_gradient
from spreadsearch.search.methods.watch.rules import WatchParameters
from spreadsearch.search.methods.watch.watch_list import WatchList
from tests.problems import keeping

SUB_CHIPS = {"bpsk": 1, "boc(1,1)": 2, "boc(3,2)": 3, "boc(2,1)": 4}
# Chips in a code, chips a second, and the modulation.
signals = st.tuples(st.integers(2, 9), st.sampled_from([100, 200, 300]), st.sampled_from(list(SUB_CHIPS)))
dopplers, seeds = st.sampled_from([0, 7, 20]), st.integers(0, 999)


def sampled(code, chip_rate, modulation, sample_rate):
    """One period, as the sign of the subcarrier times the chip in the middle of each sample."""
    chips = (np.arange(len(code) * sample_rate // chip_rate) + 0.5) * chip_rate / sample_rate
    subcarrier = np.sign(np.sin(np.pi * SUB_CHIPS[modulation] * chips)) if modulation != "bpsk" else 1
    return code[chips.astype(int)] * subcarrier


def received(replica, other, cycles):
    """The correlator's output for each offset, with no flip and with one at each boundary inside the window."""
    time, outputs = np.arange(len(replica)), []
    for offset in range(len(other)):
        products = replica * other[(time - offset) % len(other)] * np.exp(2j * np.pi * cycles * time)
        for flip in [0, *range(offset or len(other), len(replica), len(other))]:
            outputs.append(abs(products[flip:].sum() - products[:flip].sum()))
    return np.array(outputs)


def neighbour_problem(random_codes, ours, theirs, doppler, seed, size=2, **objective):
    other = LabelledFamily("other", random_codes(3, theirs[0] + 9, seed), (), theirs[1], Modulation.parse(theirs[2]))
    asked = Objective(doppler=doppler, chip_rate=ours[1], modulation=ours[2], **objective)
    return Problem.beside(ours[0], size, asked, [other, LabelledFamily("short", random_codes(1, ours[0] + 1))])


@pytest.mark.parametrize("worth_scanning", [math.inf, 0])
@settings(max_examples=40)
@given(signals, signals, dopplers, seeds)
def test_neighbours_equal_a_simulated_correlator(random_codes, worth_scanning, ours, theirs, doppler, seed):
    family, other = random_codes(2, ours[0], seed), random_codes(2, theirs[0], seed + 1)
    against = LabelledFamily("other", other, (7, 9), theirs[1], Modulation.parse(theirs[2]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbours, "WORTH_SCANNING", worth_scanning)
        (figures,) = evaluate(family, chip_rate=ours[1], modulation=ours[2], doppler=doppler, against=against)[
            "neighbours"
        ]
    if ours == theirs:  # a shared pulse is left out
        ours = theirs = (*ours[:2], "bpsk")
    rate = math.lcm(*(chip_rate * SUB_CHIPS[modulation] for _, chip_rate, modulation in (ours, theirs)))
    waves = [
        [sampled(code, *signal[1:], rate) for code in codes] for codes, signal in ((family, ours), (other, theirs))
    ]
    for key, (victims, interferers) in {"on_ours": waves, "on_theirs": waves[::-1]}.items():
        window, hertz = len(victims[0]), figures[f"{key}_curve_hz"]
        assert hertz[-1] == pytest.approx(doppler)
        assert np.diff(hertz).max(initial=0) <= rate / window / 4 + 1e-5
        peaks = np.array([[[received(x, y, -f / rate).max() for y in interferers] for x in victims] for f in hertz])
        levels = [-math.inf if level is None else level for level in figures[f"{key}_curve_db"]]
        assert window * 10 ** (np.array(levels) / 20) == pytest.approx(peaks.max((1, 2)), abs=1e-4)
        own, prn = figures[f"{key}_pair"]
        pair = (own - 1, against.prns.index(prn))[:: 1 if key == "on_ours" else -1]
        assert peaks[hertz.index(figures[f"{key}_hz"]), *pair] == pytest.approx(peaks.max(), abs=1e-4)


@pytest.mark.parametrize(("ours", "theirs"), [((200, "bpsk"), (100, "boc(1,1)")), ((100, "boc(1,1)"), (300, "bpsk"))])
def test_the_scale_gives_random_codes_the_variance_of_the_family(random_codes, ours, theirs):
    other = LabelledFamily("other", random_codes(1, 90), (), theirs[0], Modulation.parse(theirs[1]))
    (neighbour,) = Problem.beside(60, 1, Objective(chip_rate=ours[0], modulation=ours[1]), [other]).neighbours
    rate, draws = ours[0] * neighbour.ours.samples_a_chip, 4000
    x = np.array([sampled(code, *ours, rate) for code in random_codes(draws, 60)])
    y = np.array([sampled(code, *theirs, rate) for code in random_codes(draws, 90, 1)])
    for direction, (victim, interferer) in zip(neighbour.directions, [(x, y), (y, x)], strict=True):
        time = np.arange(victim.shape[1])
        variances = [(victim * interferer[:, (time - d) % interferer.shape[1]]).sum(1).var() for d in range(6)]
        assert max(variances) * direction.scale**2 == pytest.approx(60, rel=0.1)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@given(signals, signals, dopplers, seeds, st.sampled_from(["peak", "p6", "mean-square"]))
def test_quick_scores_equal_the_exact_one(random_codes, device, ours, theirs, doppler, seed, kind):
    problem, family = neighbour_problem(random_codes, ours, theirs, doppler, seed, kind=kind), random_codes(2, ours[0])
    totals = Correlator(problem, device).totals(torch.tensor(family[:, None], device=device).float())[:, 0]
    assert problem.norm.score(*totals.cpu().numpy()) == pytest.approx(score(problem, family), rel=1e-4)
    if kind == "peak":
        listing = scanner_for(problem, device, Threads()).highest(family.astype(np.float32), 1.0, 10**5).listing
        assert listing.peaks().max() == pytest.approx(score(problem, family), rel=3e-3)


@pytest.mark.parametrize("kind", ["p6", "mean-square"])
def test_a_neighbour_that_is_just_like_us_scores_as_kept_codes_do(random_codes, kind):
    objective = Objective(kind=kind, odd=True, doppler=30, chip_rate=1000)
    family, other = random_codes(3, 20), random_codes(2, 20, 1)
    like = Problem(
        20, 3, objective, neighbours=(neighbours.Neighbour.of(LabelledFamily("", other), 20, 1000, None, 30),)
    )
    assert score(like, family) == pytest.approx(score(keeping(20, 3, objective, other), family))


@given(signals, signals, dopplers, seeds)
def test_the_listed_gradient_equals_autograd(random_codes, ours, theirs, doppler, seed):
    problem = neighbour_problem(random_codes, (ours[0] + 12, *ours[1:]), (theirs[0] * 5, *theirs[1:]), doppler, seed)
    codes = torch.randint(-64, 65, (2, problem.length), generator=torch.Generator().manual_seed(seed)) / 64
    hinge, scanner = Hinge(problem, 0, [3.0]), scanner_for(problem, "cpu", Threads())
    expected, _ = dense_gradient(Correlator(problem, "cpu"), codes, hinge)
    found, _ = listed_gradient(scanner, tables_of(problem), codes, hinge, 10**6)
    assert torch.allclose(found, expected, atol=5e-3 * (1 + expected.abs().max()))


@given(signals, signals, dopplers, seeds)
def test_flips_keep_the_listed_sidelobes_true(random_codes, ours, theirs, doppler, seed):
    problem = neighbour_problem(random_codes, (ours[0] + 12, *ours[1:]), theirs, doppler, seed)
    watched, family = WatchList(problem, WatchParameters(), "cpu", Threads()), random_codes(2, problem.length, seed)
    listing = watched._listing(family)
    flipped = watched.improved(family, 1.0, (0, 1), np.random.default_rng(0), lambda: False)
    fresh = watched.scanner(flipped.astype(np.float32), -1.0, 10**6).listing
    true = dict(zip(zip(*fresh[:4], strict=True), fresh.values, strict=True))
    expected = [true.get(key, 0) for key in zip(*listing[:4], strict=True)]
    assert np.allclose(listing.values, expected, atol=0.03)


def test_a_design_beside_a_neighbour_beats_random_codes_in_both_directions():
    keep = "gold:length=127,size=6,chip_rate=1000,modulation=boc(1,1)"
    result = design(100, 4, keep=keep, chip_rate=2000, doppler=20, steps=200, threads=1)
    ours, random = (
        evaluate(result.outcomes[name].family, chip_rate=2000, doppler=20, against=keep)["neighbours"][0]
        for name in (result.method, "random")
    )
    for key in ("on_ours", "on_theirs"):
        assert ours[f"{key}_db"] < random[f"{key}_db"] - 0.5
        assert result.outcomes[result.method].peaks[f"{keep} {key}"] == pytest.approx(ours[f"{key}_db"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"against": "gps-l1ca", "chip_rate": 511e3}, "no small common multiple"),
        ({"against": "gps-l1ca"}, "give your own chip_rate"),
        ({"against": "gps-l1c-pilot", "chip_rate": 1.023e6, "doppler": 5e5}, "4096 cycles"),
        ({"overlay": "gold:length=7,size=2"}, "one for each code"),
        ({"paired": True}, "two by two"),
    ],
)
def test_what_cannot_be_judged_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        evaluate("gold:length=31,size=3", **options)


@settings(max_examples=40)
@given(st.integers(1, 3), st.integers(2, 8), st.integers(2, 7), st.sampled_from([0, 3, 400]), seeds)
def test_tiered_codes_equal_a_simulated_correlator(random_codes, size, length, symbols, doppler, seed):
    family, overlays = random_codes(size, length, seed), random_codes(size, symbols, seed + 1)
    figures = evaluate(family, overlay=overlays, doppler=doppler, chip_rate=1000)
    codes, time = [np.kron(*each) for each in zip(overlays, family, strict=True)], np.arange(length * symbols)
    reach = min(doppler / 1000, 4 / len(time))
    grids = {
        "tiered_peak": [0],
        "tiered_doppler_peak": np.linspace(0, reach, math.ceil(4 * len(time) * reach - 1e-9) + 1),
    }
    for (key, grid), (parity, flip) in itertools.product(
        [*grids.items()][: 1 + bool(doppler)], {"even": 1, "odd": -1}.items()
    ):
        peaks = {"auto": 0, "cross": 0}
        for (j, x), (k, y), shift, lag in itertools.product(enumerate(codes), enumerate(codes), grid, time):
            if j != k or lag:
                value = abs((x * np.roll(y, lag) * np.where(time < lag, flip, 1)) @ np.exp(2j * np.pi * shift * time))
                peaks["auto" if j == k else "cross"] = max(peaks["auto" if j == k else "cross"], value)
        assert {part: figures[f"{key}_{parity}_{part}"] for part in peaks} == pytest.approx(peaks, abs=1e-4)


@given(st.integers(8, 40), seeds)
def test_windows_equal_plain_sums(random_codes, symbols, seed):
    overlays = np.unique(random_codes(3, symbols, seed), axis=0)
    figures = evaluate(random_codes(len(overlays), 5), overlay=overlays)["overlay_windows"]
    assert [each["symbols"] for each in figures] == [symbols // 4, symbols // 2]
    for each in figures:
        pieces = overlays[:, (np.arange(symbols)[:, None] + np.arange(each["symbols"])) % symbols].astype(int)
        sums = np.abs(np.einsum("jsn,ktn->jkst", pieces, pieces))
        same = np.eye(len(overlays), dtype=bool)
        assert (each["auto"], each["cross"]) == (sums[same][:, ~np.eye(symbols, dtype=bool)].max(), sums[~same].max())


def test_overlays_go_to_codes_by_prn_or_to_the_pilots(random_codes):
    family, overlays = random_codes(4, 9), random_codes(6, 8, 1)

    def peaks(codes, overlay, **options):
        return {key: value for key, value in evaluate(codes, overlay=overlay, **options).items() if "tiered" in key}

    assert peaks(LabelledFamily("ours", family, (6, 2, 3, 5)), overlays) == peaks(family, overlays[[5, 1, 2, 4]])
    assert peaks(family, overlays[:2], paired=True) == peaks(family[::2], overlays[:2])
    assert peaks(family, overlays[:1]) == peaks(family, overlays[[0] * 4])


def test_the_overlays_of_gps_l1c_have_the_window_peaks_that_they_were_chosen_for():
    windows = evaluate("random:length=16,size=63", overlay="gps-l1c-overlay")["overlay_windows"]
    assert [(each["symbols"], each["auto"]) for each in windows] == [(100, 44), (200, 58)]
