"""What becomes of ids when a method changes."""

import json

import pytest
from pydantic import create_model

from spreadsearch.runtime.jobs.grid import expand
from spreadsearch.runtime.jobs.job import read_job
from spreadsearch.search.registry import searcher_class


@pytest.fixture
def grid_of(write_job):
    def grid(method, keys="", stored=None):
        job = write_job(f"[methods.{method}]\nsteps = 5\n{keys}")
        grid = expand(read_job(job), job.parent)
        grid.set_apart(stored or {})
        return grid

    return grid


@pytest.fixture
def give_default(monkeypatch):
    def give(method, **defaults):
        searcher = searcher_class(method)
        fields = {name: (type(value), value) for name, value in defaults.items()}
        monkeypatch.setattr(searcher, "Parameters", create_model("Later", __base__=searcher.Parameters, **fields))

    return give


@pytest.mark.parametrize("method", ["ga", "anneal"])
def test_a_new_parameter_at_its_default_changes_no_id(grid_of, give_default, method):
    (before,) = grid_of(method).runs
    give_default(method, extra=3)
    stored = {before.columns["variant_id"]: [before.columns["parameters"]]}
    ids = [grid_of(method, keys, stored).runs[0].id for keys in ("", "extra = 3", "extra = 4")]
    assert ids[0] == ids[1] == before.id != ids[2]


@pytest.mark.parametrize(("method", "name"), [("ga", "population"), ("anneal", "extra")])
def test_runs_with_an_earlier_default_do_not_count_as_done(grid_of, give_default, method, name):
    stored, ids = {}, []
    for default in (10, 20, 30, 20, 10):
        give_default(method, **{name: default})
        (run,) = grid_of(method, stored=stored).runs
        assert json.loads(run.columns["parameters"])[name] == default
        stored[run.columns["variant_id"]] = [run.columns["parameters"]]
        ids.append(run.id)
    assert len(set(ids)) == 3
    assert ids == ids[::-1]


def test_a_revision_supersedes_the_earlier_runs(grid_of, monkeypatch):
    ids = []
    for revision in (1, 2, 3):
        monkeypatch.setattr(searcher_class("ga"), "revision", revision)
        grid = grid_of("ga")
        assert grid.superseded_ids() == set(ids)
        assert grid.runs[0].columns["revision"] == revision
        ids.append(grid.runs[0].id)
    assert len(set(ids)) == 3
