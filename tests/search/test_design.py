import numpy as np
import pytest

from spreadsearch import design, measure, write_family

PEAKS = ["peak_even_auto", "peak_even_cross", "peak_odd_auto", "peak_odd_cross"]


def test_the_default_is_balanced_with_the_lowest_of_four_peaks(cli, tmp_path):
    status, table, _ = cli("design", "--length", 127, "--size", 5, "--steps", 150, "--out", tmp_path / "codes.npy")
    figures = measure(np.load(tmp_path / "codes.npy"))
    rows = {row[0]: row[1:] for row in map(str.split, table.splitlines()) if len(row) > 7}
    assert status == 0
    assert figures["balance"] == 1
    assert rows["relax"][:5] == [str(max(figures[key] for key in PEAKS)), *(str(figures[key]) for key in PEAKS)]
    assert all(float(rows["relax"][0]) < float(rows[name][0]) for name in ("gold", "weil", "random"))


def test_gold_codes_win_on_even_peaks():
    assert design(511, 20, odd=False, steps=20).score <= 33


def test_kasami_codes_win_where_there_are_enough():
    result = design(255, 12, "p6", steps=20)
    assert (result.method, result.figures["peak_even_cross"]) == ("generator", 17)


def test_a_weak_method_gives_way_to_a_baseline():
    result = design(127, 5, odd=False, method="ga", steps=1)
    assert result.score == 17 < result.outcomes["ga"].score


def test_the_mean_square_is_annealed_and_repeats():
    first, second = (design(63, 5, "mean-square", steps=20) for _ in range(2))
    assert first.method == "anneal"
    assert np.array_equal(first.family, second.family)


def test_new_codes_coexist_with_kept_ones(tmp_path):
    kept = design(200, 6, steps=100).family
    write_family(kept, tmp_path / "kept.csv")
    aware, unaware = (design(200, 3, keep=keep, steps=100, seed=1) for keep in (tmp_path / "kept.csv", None))
    together, apart = (measure(np.concatenate([kept, result.family]))["peak_odd_cross"] for result in (aware, unaware))
    assert aware.family.shape == (3, 200)
    assert together <= max(aware.score, measure(kept)["peak_odd_cross"]) < apart


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out old.npy", "--force"),
        ("--out old.npy/new.npy", "cannot write"),
        ("--out new.docx", "extension"),
        ("--method anneal", "use relax"),
        ("--method magic", "no method"),
        ("--objective best", "'peak', 'p6' or 'mean-square'"),
        ("--steps 5", "not both"),
        ("--doppler 100", "chip_rate"),
        ("--doppler 5000 --chip-rate 1.023", "in hertz"),
        ("--keep gps-l1ca", "1023"),
        ("--start gold", "start"),
        ("--device tpu", "no device"),
        ("--aperiodic --odd", "takes the place"),
        ("--set batch", "KEY=VALUE"),
        ("--method nes --set bach=5", "use batch"),
        ("--length 6 --size 9", "only 3 different codes"),
        ("--seed -1", "seed"),
        ("--size 0", "size"),
        ("--length 99999999", "length"),
    ],
)
def test_mistakes_are_refused_before_the_search(cli, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.npy").write_text("precious")
    status, _, error = cli(
        "design", "--length", 31, "--size", 3, "--seconds", 1e4, "--out", "new.npy", *options.split()
    )
    assert status == 2
    assert message in error
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_a_budget_too_short_for_the_baselines_keeps_only_one_that_could_win():
    assert list(design(127, 5, seconds=1e-6).outcomes) == ["watch"]
    result = design(511, 20, odd=False, seconds=1e-6)
    assert set(result.outcomes) == {"gold", "generator", "watch"}
    assert result.score == 33


def test_every_keep_counts_and_frequencies_take_units(cli, tmp_path):
    options = "--keep gold:size=2 --keep weil:size=3 --doppler 5kHz --chip-rate 1.023MHz --steps 2"
    _, table, _ = cli("design", "--length", 31, "--size", 2, "--out", tmp_path / "a.npy", *options.split())
    assert "doppler=5000@1023000, with 5 kept codes" in table
