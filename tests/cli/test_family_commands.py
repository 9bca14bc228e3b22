import json
from importlib.metadata import version

import numpy as np
import pytest

from spreadsearch import evaluate, generate, load_family, measure


def test_generate_writes_and_converts(cli, tmp_path):
    status, out, _ = cli("generate", "weil", "--length", 67, "--size", 5, "--out", tmp_path / "w.csv")
    assert (status, "5 × 67" in out) == (0, True)
    assert cli("generate", tmp_path / "w.csv", "--out", tmp_path / "w.npy")[0] == 0
    assert np.array_equal(np.load(tmp_path / "w.npy"), generate("weil", 67, 5))


def test_generate_takes_registers_and_replaces_only_when_forced(cli, tmp_path):
    out = tmp_path / "m.txt"
    assert cli("generate", "m-sequence", "--delays", "1,3", "--out", out)[0] == 0
    assert cli("generate", "m-sequence", "--delays", "2,3", "--out", out)[0] == 2
    assert (load_family(out)[0] < 0).tolist() == [1, 1, 1, 0, 1, 0, 0]
    assert cli("generate", "m-sequence", "--delays", "2,3", "--out", out, "--force")[0] == 0
    assert (load_family(out)[0] < 0).tolist() == [1, 1, 1, 0, 0, 1, 0]


def test_evaluate_prints_a_line_of_json_for_each_family(cli):
    status, out, _ = cli("evaluate", "gold", "kasami", "--length", 63, "--size", 4, "--json")
    gold, kasami = map(json.loads, out.splitlines())
    assert status == 0
    assert gold.items() >= measure(generate("gold", 63, 4)).items()
    assert kasami == evaluate("kasami", 63, size=4)


def test_evaluate_shows_names_as_typed(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("[red]x.npy", generate("m-sequence", 63))
    options = ["--length", 63, "--doppler", 10, "--chip-rate", 1000, "--against", "kasami"]
    status, out, _ = cli("evaluate", "[red]x.npy", "gold:size=3", *options)
    assert status == 0
    assert all(text in out for text in ("[red]x.npy", "1 × 63", "3 × 63", "17 (-11.4 dB)", "±10 Hz", "kasami"))


@pytest.mark.parametrize(
    "arguments",
    [
        ("generate", "gold", "--length", 255, "--out", "a.npy"),
        ("generate", "gps-l1ca", "--size", 211, "--out", "a.npy"),
        ("generate", "gps-l1ca", "--out", "a.png"),
        ("generate", "m-sequence", "--delays", "x^3+1", "--out", "a.npy"),
        ("evaluate", "gps-l1ca", "missing.npy", "--json"),
        ("evaluate", "."),
        ("evaluate", ""),
        ("report", ".", "--out", "a.html"),
        ("report", ".", "gps-l1ca", "--out", "a.html"),
        ("report", "gps-l1ca", "--out", "a.pdf"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(cli, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    status, out, error = cli(*arguments)
    assert (status, out, len(error.splitlines())) == (2, "", 1)
    assert not list(tmp_path.iterdir())


def test_every_against_counts_and_a_shared_code_is_named(cli):
    _, table, _ = cli("evaluate", "weil", "--length", 31, "--size", 2, "--against", "weil", "--against", "gold")
    assert all(f"Peaks with {name}" in table for name in ("weil", "gold"))
    assert "our PRN 1, their 1 (the same code)" in table


def test_the_version_is_that_of_the_package(cli):
    assert cli("--version")[:2] == (0, version("spreadsearch") + "\n")
