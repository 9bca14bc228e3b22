import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import ray

from spreadsearch import InputError, Objective, design, load_family
from spreadsearch.metrics.blocks import Interrupted, Portable, Threads
from spreadsearch.metrics.exact import histogram
from spreadsearch.metrics.exact.score import assess
from spreadsearch.metrics.fast import derivatives, lane_scan
from spreadsearch.metrics.problem import Problem
from spreadsearch.runtime.cluster import blocks
from spreadsearch.runtime.cluster.connection import connect
from spreadsearch.search.design import carry_out
from spreadsearch.search.plan import Plan
from spreadsearch.search.search import Budget

MOVING = {"doppler": 10, "chip_rate": 1000}
PROBLEM, SUMS = Problem(200, 12, Objective(**MOVING)), Problem(200, 12, Objective(kind="p6", **MOVING))


@pytest.fixture(scope="module")
def cluster():
    with connect("local", num_cpus=3, num_gpus=0):
        yield


@pytest.fixture(autouse=True)
def _everything_travels(monkeypatch):
    monkeypatch.setattr(blocks, "WORTH_SENDING", 0)
    monkeypatch.setattr(histogram, "CHIPS_WORTH_THREADS", 0)
    monkeypatch.setattr(lane_scan, "BLOCK_POINTS", (1, 1 << 23))
    monkeypatch.setattr(derivatives, "BLOCK_CHIPS", (1, 1 << 28))


def started(map):
    deadline = time.monotonic() + 300
    while len(map.crew.ready()) < len(map.crew):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return map.crew.ready()


def designed(map, watch=None):
    result = carry_out(Plan(PROBLEM, "relax", {}, Budget(steps=20), None, 0, "cpu", 1, map), watch=watch)
    return result.family.tobytes(), result.score, result.figures


@pytest.mark.ray
@pytest.mark.usefixtures("cluster")
def test_the_same_chips_here_on_one_worker_on_three_and_when_one_is_killed(monkeypatch):
    expected, answer, answers = designed(None), blocks.Crew.answer, []
    monkeypatch.setattr(blocks.Crew, "answer", lambda *call: answers.append(answer(*call)) or answers[-1])
    for count in (1, 3):
        with blocks.cluster_map(PROBLEM, workers=count) as map:
            victims = started(map)[:1]
            answers.clear()
            assert designed(map) == expected
            assert None not in answers
            assert sum(len(each) for each in answers) > 20 * 12 * 200

            def kill(what, done, score, victims=victims):
                if what == "relax" and done > 0.3 and victims:
                    ray.kill(victims.pop())

            assert designed(map, kill) == expected
            assert 0 < answers.count(None) <= blocks.PARCELS_AHEAD + 1  # and the start of its successor


@pytest.mark.ray
@pytest.mark.usefixtures("cluster")
def test_workers_prepare_once_score_exactly_and_cannot_lose_or_hide_a_block(random_codes):
    driver, family = os.getpid(), random_codes(12, 200)

    def prepare():
        made = (os.getpid(), time.perf_counter_ns())
        return lambda block: (block, made)

    def fatal_away_from_home(block):
        if block == 5 and os.getpid() != driver:
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    def stop(done):
        raise Interrupted

    with blocks.cluster_map(SUMS, workers=2) as map:
        started(map)
        with pytest.raises(Interrupted):
            list(map.reporting(stop)(Portable(prepare, 9), range(50)))
        order, preparations = zip(*map(Portable(prepare, 9), range(50)), strict=True)
        assert order == tuple(range(50))
        assert len(set(preparations)) == len({pid for pid, _ in preparations} - {driver}) == 2
        assert assess(SUMS, family, map) == assess(SUMS, family, Threads())
        assert list(map(Portable(lambda: fatal_away_from_home, 9), range(9))) == list(range(9))
        started(map)
        with pytest.raises(ZeroDivisionError):
            list(map(Portable(lambda: lambda block: 1 / block, 9), range(9)))


@pytest.mark.ray
@pytest.mark.usefixtures("cluster")
def test_a_design_on_a_full_cluster_does_its_own_work(cli, tmp_path):
    tenant = ray.remote(num_cpus=3)(type("Tenant", (), {"here": lambda _: True})).remote()
    assert ray.get(tenant.here.remote())
    out, shape = tmp_path / "codes.npy", ("--length", 200, "--size", 12, "--steps", 5, "--threads", 1)
    status, _, _ = cli("design", *shape, "--address", "auto", "--workers", 2, "--out", out)
    assert status == 0
    assert np.array_equal(load_family(out), design(200, 12, steps=5, threads=1, device="cpu").family)


def test_workers_need_an_address():
    with pytest.raises(InputError, match="needs a cluster's address"):
        design(31, 3, workers=2)


def test_a_design_without_an_address_does_not_load_ray():
    program = "import sys, spreadsearch; spreadsearch.design(31, 2, method='random'); sys.exit('ray' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
