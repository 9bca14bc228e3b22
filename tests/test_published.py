"""The results that the project ships are what their chips give."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from spreadsearch import Objective, evaluate, load_family, measure, stored_family
from spreadsearch.codes.loading import load_neighbours
from spreadsearch.metrics.blocks import every_core
from spreadsearch.metrics.exact.score import assess, score
from spreadsearch.metrics.problem import Problem
from spreadsearch.runtime.jobs.grid import expand
from spreadsearch.runtime.jobs.job import read_job
from tests.manual_generators import built_by_the_manual

ROOT = Path(__file__).parents[1]
PUBLISHED = ROOT / "results/published"
FAMILIES = sorted(PUBLISHED.glob("families/*.txt"))
TABLES = sorted(PUBLISHED.glob("generators/*.toml"))
PAGE = (ROOT / "docs/benchmarks.md").read_text(encoding="utf-8")
IN_ORBIT = {1023: "gps-l1ca", 10230: "gps-l1c-pilot+gps-l1c-data+beidou-b1c-pilot+beidou-b1c-data"}


@pytest.mark.parametrize("name", ["paper", "paper-baseline"])
def test_the_paper_tables_follow_from_their_chips(name):
    runs = pd.read_parquet(PUBLISHED / name / "runs").to_dict("records")
    assert runs
    for row in runs:
        family = stored_family(PUBLISHED / name, row["run_id"])
        figures = {key: value for key, value in measure(family).items() if key in row}
        assert figures == pytest.approx({key: row[key] for key in figures}, rel=1e-9)
        objective = Objective(**{key: row[key] for key in Objective.model_fields if pd.notna(row.get(key))})
        assert score(Problem(row["length"], row["size"], objective), family) == pytest.approx(row["score"], rel=1e-9)


@pytest.mark.parametrize("path", FAMILIES, ids=lambda path: path.stem)
def test_a_family_meets_its_jobs_constraints_and_has_the_score_that_the_manual_gives(path):
    job, family = ROOT / f"jobs/records/{path.stem}.toml", load_family(path)
    (run,) = expand(read_job(job), job.parent).runs
    problem = run.cell.problem
    (stated,) = re.findall(rf"^\| `{path.stem}` \|.*?\*\*([\d.]+)\*\*", PAGE, re.MULTILINE)
    assert family.shape == (problem.size, problem.length)
    assert not problem.violation(family).any()
    assert round(score(problem, family), len(stated.partition(".")[2])) == float(stated)


@pytest.mark.parametrize("path", [path for path in FAMILIES if "4092" not in path.stem], ids=lambda path: path.stem)
def test_a_family_is_unrelated_to_the_signals_in_orbit(path):
    length = int(path.stem.partition("x")[2])
    figures = evaluate(IN_ORBIT[length], against=path)
    assert max(figures["against_peak_even"], figures["against_peak_odd"]) < 6.5 * length**0.5


@pytest.mark.parametrize("path", TABLES, ids=lambda path: path.stem)
def test_a_table_is_rebuilt_from_the_manual_alone_and_has_the_peaks_that_it_gives(path):
    family = 1 - 2 * np.array(built_by_the_manual(tomllib.loads(path.read_text(encoding="utf-8"))))
    assert np.array_equal(family, load_family(path))
    figures = measure(family)
    peaks = [max(figures[f"peak_{parity}_{part}"] for part in ("auto", "cross")) for parity in ("even", "odd")]
    (stated,) = re.findall(rf"^\| `{path.name}` \|.*?\*\*(\d+), (\d+)\*\*", PAGE, re.MULTILINE)
    assert peaks == list(map(int, stated))


def test_the_tutorials_signal_has_the_peaks_that_the_manual_gives():
    assert_as_stated("leo.txt", 80_000, "gps-l1ca")


def test_the_signal_beside_galileo_has_the_peaks_that_the_manual_gives(reference):
    neighbour = f"{reference}/data/codes/galileo_e1b.txt:length=4092,chip_rate=1.023e6,modulation=boc(1,1)"
    assert_as_stated("beside-galileo.txt", 10_000, neighbour)


def assert_as_stated(name, hertz, neighbour):
    family, objective = load_family(PUBLISHED / "signals" / name), Objective(doppler=hertz, chip_rate=2.046e6)
    problem = Problem.beside(2046, len(family), objective, load_neighbours([neighbour], 2046), 2.046e6)
    *within, on_ours, on_theirs = assess(problem, family, every_core()).peaks.values()
    (row,) = re.findall(rf"^\| `{name}` \|.*", PAGE.replace("−", "-"), re.MULTILINE)
    stated = re.findall(r"(-?[\d.]+)(?: dB)? \(", row)
    assert [f"{peak:.1f}" for peak in (max(within), on_ours, on_theirs)] == stated
    assert not family.sum(1).any()
    assert abs((family[::2] * family[1::2]).sum(1)).max() == 2
