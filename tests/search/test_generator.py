"""The generator search: its kernels against plain sums, and what it promises of its codes."""

import tomllib
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spreadsearch import InputError, Objective, design, evaluate, generate, measure
from spreadsearch.codes.constructions.registry import CONSTRUCTIONS, variants
from spreadsearch.codes.repeats import repeats
from spreadsearch.codes.signals.in_use import codes_in_use
from spreadsearch.metrics.blocks import Threads
from spreadsearch.metrics.constraints.base import Constraint
from spreadsearch.metrics.exact.score import score
from spreadsearch.metrics.problem import Problem
from spreadsearch.search.methods.generator.candidates import AllPhases, Sampled
from spreadsearch.search.methods.generator.drawing import Draw
from spreadsearch.search.registry import searcher_class
from spreadsearch.search.search import Budget, Search
from tests.manual_generators import built_by_the_manual
from tests.problems import keeping


class StartsWithOnes(Constraint):
    def violation(self, codes):
        return (codes[..., :3] > 0).sum(-1)


def found(size, length, steps, family="any", delays=(), kept=None, threads=1, **settings):
    problem = keeping(length, size, Objective(**settings), kept)
    parameters = searcher_class("generator").Parameters.parse({"family": family, "delays": delays})
    search = Search(problem, "generator", parameters, Budget(steps=steps), 0, threads=threads)
    search.advance()
    outcome = search.outcome()
    assert built_by_the_manual(tomllib.loads(outcome.table_text)) == (outcome.family < 0).tolist()
    assert not problem.family_violation(outcome.family).any()
    assert search.best_score == pytest.approx(outcome.score, 1e-3)
    return outcome


def plain_peak(x, y, aperiodic):
    full = np.correlate(x.astype(int), y.astype(int), "full")
    heads, tails = full[len(x) - 1 :], np.r_[0, full[: len(x) - 1]]
    heads[0] *= x is not y
    return (np.maximum if aperiodic else np.add)(abs(heads), abs(tails)).max()


@given(st.sampled_from([6, 7, 31, 62, 67, 126, 127, 130, 192]), st.booleans(), st.floats(0, 4), st.integers(0, 2**32))
def test_the_kernels_give_the_peak_at_every_phase(random_codes, length, aperiodic, height, seed):
    generator = variants("weil" if length % 2 else "sidelnikov" if length != 62 else "z4", length)[0]
    problem, floor = Problem(length, 2, Objective(aperiodic=aperiodic, auto_weight=1.5)), int(height * length**0.5)
    members = np.random.default_rng(seed).integers(generator.count, size=2)
    candidates = AllPhases(problem, Draw(generator, members, 0 * members), floor, Threads())
    fixed, codes = random_codes(1, length, seed)[0], candidates.picked([*range(2 * length)]).codes()
    crosses = np.array([plain_peak(code, fixed, aperiodic) for code in codes])
    autos = np.ceil([1.5 * plain_peak(code, code, aperiodic) for code in codes])
    assert np.array_equal(candidates.cross(fixed), (crosses - floor).clip(0, 255))
    assert np.array_equal(candidates.auto(), (autos - floor).clip(0, 255))
    assert np.array_equal(candidates.at_lag_0(fixed), codes.astype(int) @ fixed)


def test_scanned_costs_under_doppler_are_those_of_the_general_path(random_codes):
    objective, generator = Objective(doppler=20, chip_rate=1000), variants("gold", 127)[0]
    drawn, fixed = Draw(generator, np.arange(20), np.arange(20)), random_codes(1, 127, 0)[0]
    scanned, general = (Sampled(Problem(127, size, objective), drawn, 35, Threads()).cross(fixed) for size in (30, 1))
    assert general.min() < 35 < general.max()
    assert scanned == pytest.approx(np.maximum(general, 35), 2e-3)


@pytest.mark.parametrize("kind", ["peak", "p6", "mean-square"])
def test_it_finds_the_best_choice_of_members(plain_score, kind):
    settings = {"kind": kind, "odd": False, "balanced": False}
    problem, codes = Problem(23, 3, Objective(**settings)), generate("weil", 23)
    best = min(plain_score(problem, codes[list(rows)]) for rows in combinations(range(11), 3))
    assert found(3, 23, 20, "weil", **settings).score == pytest.approx(best)


def test_phases_lower_the_odd_peak_and_keep_the_even_one():
    outcome = found(16, 511, 30, "gold")
    assert outcome.peaks["even cross"] == 33
    assert outcome.score <= 69 < 85 <= measure(generate("gold", 511, 16))["peak_odd_cross"]
    assert np.array_equal(found(16, 511, 30, "gold", threads=2).family, outcome.family)


@pytest.mark.parametrize(
    ("family", "length", "settings"),
    [
        ("gold", 100, {"asz": True}),
        ("padded-weil", 100, {}),
        ("truncated-weil", 100, {"kind": "p6", "odd": True}),
        ("sidelnikov", 100, {"lags": 5}),
        ("z4", 126, {"balanced": False, "doppler": 10, "chip_rate": 1000}),
        ("kasami", 255, {"aperiodic": True}),
        ("gold", 127, {"paired": True}),
        ("weil", 127, {"kind": "p6", "paired": True}),
        ("gold", 127, {"constraints": [StartsWithOnes]}),
    ],
)
def test_choosing_beats_the_first_family(family, length, settings):
    first, chosen = (found(6, length, steps, family, **settings) for steps in (1, 8))
    assert family in chosen.table.generator.name
    assert chosen.score < first.score


@pytest.mark.parametrize("delays", [(), "3,10 2,3,6,8,9,10"])
def test_codes_beside_gps_are_free_members_of_its_family(delays):
    gps = generate("gps-l1ca", size=32)
    outcome = found(200, 1023, 1, "gold", delays, kept=None if delays else gps)
    assert outcome.table.generator.delays == ((3, 10), (2, 3, 6, 8, 9, 10))
    assert not repeats(outcome.family, codes_in_use(1023))
    assert evaluate(outcome.family, against=gps)["against_peak_even"] == 65


def test_a_kept_padded_code_is_not_taken_again_at_another_point():
    kept = variants("padded-weil", 312)[0].codes(np.arange(150), np.arange(150) * 2)
    outcome = found(5, 312, 2, "padded-weil", kept=kept)
    assert sorted(row["index"] for row in outcome.table.rows) == [151, 152, 153, 154, 155]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((10, 126, 1, "z4"), "0 of the Z4 codes.*reach balance 2, where 0 is asked.*leave out the constraint"),
        ((100, 127, 1, "gold"), "6[3-7] of the Gold codes.*not 100"),
        ((200, 127, 1, "gold"), "gold has 129 codes"),
        ((4, 101, 1, "sidelnikov"), "length 100 or 102"),
        ((4, 101, 1, "weil", "2,5"), "no shift register"),
        ((4, 31, 1, "gold", "2,5 3,5"), "not a preferred pair"),
        ((4, 63, 1, "any", "2,5 2,3,4,5"), "one degree, 6"),
        ((4, 64, 1, "walsh"), "use one of any"),
    ],
)
def test_what_no_generator_can_do_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        found(*arguments)


def test_a_design_by_generator_gives_nothing_else():
    assert list(design(127, 5, method="generator", steps=2).outcomes) == ["generator"]
    with pytest.raises(InputError, match="leave out start"):
        design(31, 3, method="generator", start="gold:size=3", steps=1)


@pytest.mark.parametrize(("length", "size"), [(100, 8), (126, 20), (255, 17), (127, 1), (330, 30)])
@pytest.mark.parametrize("settings", [{"kind": "p6"}, {"odd": False, "balanced": False}])
def test_no_design_is_worse_than_a_built_in_family(length, size, settings):
    objective = Objective(**settings)
    result = design(length, size, objective, steps=1)
    names = [name for name in CONSTRUCTIONS if variants(name, length) and variants(name, length)[0].count >= size]
    assert result.score <= min(score(result.problem, generate(name, length, size)) for name in names)


@pytest.mark.parametrize(("method", "length"), [("sidelnikov", 100), ("z4", 126)])
def test_the_families_of_even_length_stand_as_baselines(method, length):
    outcome = design(length, 5, "p6", steps=1).outcomes[method]
    assert any(all(map(generator.makes, outcome.family)) for generator in variants(method, length))


def test_a_table_asks_for_a_generator_and_reads_back(tmp_path):
    result = design(127, 5, steps=2, first_prn=201, out=[tmp_path / "a.toml", tmp_path / "a.npy"])
    table = tomllib.loads((tmp_path / "a.toml").read_text(encoding="utf-8"))
    assert [row["prn"] for row in table["codes"]] == [201, 202, 203, 204, 205]
    assert built_by_the_manual(table) == (np.load(tmp_path / "a.npy") < 0).tolist() == (result.family < 0).tolist()


def test_delays_fix_the_registers():
    result = design(31, 3, generator="gold", delays=[(2, 5), (2, 3, 4, 5)], steps=2)
    assert result.labelled.table.generator.delays == ((2, 5), (2, 3, 4, 5))


@pytest.mark.parametrize("asking", [{"generator": "gold"}, {"delays": [(2, 5)]}, {"out": "never-written.toml"}])
def test_another_method_cannot_give_a_generators_codes(asking):
    with pytest.raises(InputError, match="leave out method"):
        design(31, 3, method="relax", **asking)
