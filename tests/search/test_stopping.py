"""Stopping a design loses nothing, and the same command goes on from where it was."""

import math
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch

from spreadsearch import InputError, design, load_family
from spreadsearch.metrics.exact import histogram
from spreadsearch.metrics.fast import lane_scan
from spreadsearch.search import contest, resuming


def interrupting(when, times=1, number=signal.SIGINT):
    seen = []

    def watch(what, progress, score):
        if when(what, progress) and not seen:
            seen.append(what)
            for _ in range(times):
                signal.raise_signal(number)

    return watch


@pytest.fixture(scope="module")
def good():
    return design(127, 8, steps=200)


def test_ctrl_c_writes_the_best_so_far(tmp_path):
    watch = interrupting(lambda what, _: what == "relax")
    result = design(200, 6, asz=True, steps=10**4, out=tmp_path / "codes.txt", watch=watch)
    assert result.interrupted
    assert np.array_equal(load_family(tmp_path / "codes.txt"), result.family)
    assert (result.figures["balance"], result.figures["lag1"]) == (0, 0)


@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("during", ["scoring start", "gold", "scoring weil", "relax"])
def test_a_stop_never_writes_a_worse_family_over_the_start(tmp_path, good, during, times):
    np.save(path := tmp_path / "f.npy", good.family)
    watch = interrupting(lambda what, _: what == during, times)
    result = design(127, 8, start=path, out=path, overwrite=True, steps=10**4, watch=watch)
    assert result.interrupted
    assert np.array_equal(np.load(path), result.family)
    assert np.array_equal(result.family, good.family) or result.score <= good.score


@pytest.mark.parametrize("method", ["gold", "random", "subset", "nes", "ga", "watch"])
def test_the_start_is_a_candidate_for_every_method(good, method):
    assert design(127, 8, start=good.family, method=method, steps=1).score <= good.score


def test_a_long_step_shows_progress_and_is_stopped_inside(tmp_path, monkeypatch):
    monkeypatch.setattr(lane_scan, "BLOCK_POINTS", (1, 1))
    shown, stop = [], interrupting(lambda what, progress: what == "relax" and progress > 0.03, number=signal.SIGTERM)

    def watch(what, progress, score):
        shown.extend([progress] * (what == "relax"))
        stop(what, progress, score)

    result = design(200, 12, doppler=5, chip_rate=1000, method="relax", steps=10, threads=1, watch=watch)
    assert result.interrupted
    assert len(set(shown)) > 10
    assert max(shown[:-1]) < 0.04


def test_a_second_ctrl_c_skips_the_scoring_and_the_family_is_already_written(cli, tmp_path, monkeypatch):
    out, calls = tmp_path / "codes.npy", []
    correlate = histogram.correlate

    def pressing(*arguments):
        calls.append(out.exists())
        signal.raise_signal(signal.SIGINT)
        return correlate(*arguments)

    monkeypatch.setattr(histogram, "correlate", pressing)
    status, table, _ = cli("design", "--length", 200, "--size", 30, "--steps", 99, "--out", out)
    assert (status, calls) == (130, [False, True])
    assert "Stopped early, with no exact score" in table
    assert np.abs(np.load(out).sum(1)).max() == 0


@pytest.mark.parametrize(("method", "steps"), [("relax", 60), ("watch", 20), ("ga", 10)])
def test_the_same_call_goes_on_to_the_same_chips_after_a_stop(tmp_path, monkeypatch, method, steps):
    monkeypatch.setattr(resuming, "SAVING_SECONDS", 0)
    monkeypatch.setattr(contest, "SLICE_SECONDS", 0)
    monkeypatch.setattr(resuming, "SAVING_SHARE", math.inf)
    arguments = {"length": 200, "size": 8, "method": method, "steps": steps, "out": tmp_path / "codes.npy"}
    stopped = design(**arguments, watch=interrupting(lambda what, progress: what == method and progress > 0.5))
    with pytest.raises(InputError, match="exists"):
        design(**arguments, seed=1)
    shown = []
    resumed = design(**arguments, watch=lambda what, progress, _: shown.append((what, progress)))
    whole = design(**arguments | {"out": None})
    assert (stopped.interrupted, resumed.interrupted) == (True, False)
    assert shown[0][0] == method
    assert shown[0][1] > 0.1
    assert np.array_equal(resumed.outcomes[method].family, whole.outcomes[method].family)
    assert resumed.outcomes.keys() == whole.outcomes.keys()
    assert [path.name for path in tmp_path.iterdir()] == ["codes.npy"]


KILLED = """
import os, spreadsearch
from spreadsearch.search import resuming
resuming.SAVING_SECONDS = 0.2
kill = lambda what, progress, score: what == "relax" and progress > 0.6 and os.kill(os.getpid(), 9)
spreadsearch.design(200, 8, seconds=3, out="codes.npy", watch=kill)
"""


@pytest.mark.parametrize("damaged", [False, True])
def test_a_killed_design_goes_on_unless_its_checkpoint_is_damaged(cli, tmp_path, monkeypatch, caplog, good, damaged):
    monkeypatch.chdir(tmp_path)
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -9
    (checkpoint,) = tmp_path.iterdir()
    if damaged:
        checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    assert cli("design", "--length", 200, "--size", 8, "--seconds", 3, "--out", "codes.npy")[0] == 0
    assert ("going on from the checkpoint" in caplog.text) != damaged
    assert [path.name for path in tmp_path.iterdir()] == ["codes.npy"]


def test_the_callers_torch_keeps_its_threads():
    before = torch.get_num_threads()
    try:
        torch.set_num_threads(3)
        design(31, 3, steps=5)
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)
