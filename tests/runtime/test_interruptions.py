"""Drivers in processes of their own, stopped in every way, on a private Ray and as jobs of a real head."""

import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest import mock

import pandas as pd
import psutil
import pytest

pytestmark = pytest.mark.ray

ROOT = Path(__file__).parents[2]
CLUSTER = ROOT / "cluster"
PATIENCE_SECONDS = 600
SLOW = 4000  # steps: with frequent checkpoints, they outlast the start of `ray job stop` on a busy machine


def wait_until(condition, process):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wait_for_a_new_checkpoint(results, process):
    def stamps():
        with suppress(FileNotFoundError):  # one that finished meanwhile
            return {(path.name, path.stat().st_mtime_ns) for path in results.glob("_checkpoints/[!.]*")}
        return set()

    before = stamps()
    wait_until(lambda: stamps() - before, process)


@contextmanager
def started(*command, **options):
    """A process that is killed at the end of the block, with its descendants."""
    with psutil.Popen(list(map(str, command)), start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                for each in [process, *process.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        each.kill()


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture(scope="module")
def head():
    """The head of cluster/head.sh, on ports of its own. Gives its process, and the environment of its user."""
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        with ExitStack() as held:
            names = ["port", "dashboard-port", "ray-client-server-port"]
            ports = {
                name: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in names
            }
        options = [f"--{name}={port}" for name, port in {**ports, "min-worker-port": 0, "max-worker-port": 0}.items()]
        user = {
            name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "SPREADSEARCH_", "XDG_"))
        }
        user |= {"HOME": home, "RAY_TMPDIR": home, "PATH": f"{Path(sys.executable).parent}:{user['PATH']}"}
        with started(CLUSTER / "head.sh", "--num-cpus=2", "--num-gpus=0", *options, env=user) as process:
            wait_until(Path(home, "ray/ray_current_cluster").exists, process)
            yield process, {**user, "RAY_API_SERVER_ADDRESS": f"http://127.0.0.1:{ports['dashboard-port']}"}


def submission(job, name, *options):
    ray = ["ray", "job", "submit", "--submission-id", name, "--runtime-env", CLUSTER / "runtime-env.yaml"]
    return [*ray, "--working-dir", job.parent, "--", "python", "-m", "spreadsearch", "run", job.name, *options]


def test_a_job_is_stopped_and_submitted_again(head, write_full_job, undisturbed, stored_chips):
    process, user = head
    job = write_full_job(SLOW, checkpoint_seconds=1e-3)
    results = Path(user["HOME"], "spreadsearch-results/job")
    with started(*submission(job, "first"), env=user) as first:
        wait_for_a_new_checkpoint(results, first)
        subprocess.run(["ray", "job", "stop", "first"], env=user, check=True)
        first.wait(PATIENCE_SECONDS)
    assert list(results.glob("_checkpoints/*"))

    job = write_full_job(SLOW)  # an edit, so Ray unpacks it into another working directory
    second = subprocess.run(submission(job, "second", "--no-report"), env=user, capture_output=True, text=True)
    assert second.returncode == 0, second.stdout
    assert f"Results: {results}" in second.stdout
    assert stored_chips(results) == undisturbed(job)
    assert pd.read_parquet(results / "runs")["resumed_at"].max() > 0

    ours = {child.pid for child in process.children(recursive=True)}
    bound = {each.laddr.ip for each in psutil.net_connections() if each.pid in ours and each.status == "LISTEN"}
    assert bound
    assert bound <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_the_tutorial_can_be_followed(head, tmp_path):
    follow = runpy.run_path(str(ROOT / "tests/test_tutorials.py"))["follow"]
    # The head's address overrides the page's. A private Ray of an earlier test has left its own token in this process.
    with mock.patch.dict(os.environ, head[1], clear=True):
        follow(ROOT / "docs/tutorials/cluster.md", tmp_path)


def test_a_job_refuses_results_that_would_be_lost(head, write_job):
    command = submission(write_job("[methods.anneal]\nsteps = 1"), "relative", "--results", "out")
    refused = subprocess.run(command, env=head[1], capture_output=True, text=True)
    assert refused.returncode
    assert "would be lost" in refused.stdout


def test_ctrl_c_and_then_kill_9_lose_nothing(cli, write_full_job, undisturbed, stored_chips, tmp_path):
    job, results = write_full_job(SLOW, checkpoint_seconds=1e-3), tmp_path / "out"
    command = [sys.executable, "-m", "spreadsearch", "run", job, "--results", results]
    for number, status in [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)]:
        with started(*command) as driver:
            wait_for_a_new_checkpoint(results, driver)
            assert "another run is writing" in cli(*command[3:])[2]
            ray = driver.children(recursive=True)
            os.killpg(driver.pid, number) if number == signal.SIGINT else driver.kill()  # as a terminal would
            assert driver.wait(PATIENCE_SECONDS) == status
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not all(map(has_ended, ray)):
                assert time.monotonic() < deadline
                time.sleep(0.1)
        assert list(results.glob("_checkpoints/*"))

    job = write_full_job(SLOW)
    assert cli("run", job, "--results", results, "--no-report")[0] == 0
    assert stored_chips(results) == undisturbed(job)
    assert pd.read_parquet(results / "runs")["resumed_at"].max() > 0
    assert sorted(path.name for path in results.iterdir()) == ["chips", "history", "leaderboard.parquet", "runs"]
