"""The results that the project ships are what their chips give."""

import re
from pathlib import Path

import pandas as pd
import pytest

from spreadsearch import Objective, evaluate, load_family, measure, stored_family
from spreadsearch.metrics.exact.score import score
from spreadsearch.metrics.problem import Problem
from spreadsearch.runtime.jobs.grid import expand
from spreadsearch.runtime.jobs.job import read_job

ROOT = Path(__file__).parents[1]
PUBLISHED = ROOT / "results/published"
FAMILIES = sorted(PUBLISHED.glob("families/*.txt"))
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
    problem, page = run.cell.problem, (ROOT / "docs/benchmarks.md").read_text(encoding="utf-8")
    (stated,) = re.findall(rf"^\| `{path.stem}` \|.*?\*\*([\d.]+)\*\*", page, re.MULTILINE)
    assert family.shape == (problem.size, problem.length)
    assert not problem.violation(family).any()
    assert round(score(problem, family), len(stated.partition(".")[2])) == float(stated)


@pytest.mark.parametrize("path", [path for path in FAMILIES if "4092" not in path.stem], ids=lambda path: path.stem)
def test_a_family_is_unrelated_to_the_signals_in_orbit(path):
    length = int(path.stem.partition("x")[2])
    figures = evaluate(IN_ORBIT[length], against=path)
    assert max(figures["against_peak_even"], figures["against_peak_odd"]) < 6.5 * length**0.5
