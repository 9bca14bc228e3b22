"""`run` on machines unlike the developer's."""

import subprocess
import sys

import pandas as pd
import pytest
import torch

from spreadsearch import run
from spreadsearch.runtime.cluster.resources import probe_cards
from spreadsearch.runtime.sweep import running

GA = "[methods.ga]\nsteps = 1000000\n"


def test_windows_is_refused_with_what_works(cli, write_job, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fcntl", None)
    status, _, error = cli("run", write_job(GA), "--results", tmp_path / "out")
    assert (status, "WSL" in error, len(error.splitlines())) == (2, True, 1)


def test_apple_silicon_is_not_told_to_install_cuda(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert probe_cards() == (0, "searches do not run on Apple's GPUs")


def test_a_gpu_that_does_not_work_is_kept_from_ray(cli, write_job, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("The NVIDIA driver on your system is too old (found version 11040). Please update it")

    def connect(_, **resources):
        raise OSError(f"Ray is given {resources}")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", fail)
    monkeypatch.setattr(running, "connect", connect)
    log = cli("run", write_job(GA), "--results", tmp_path / "out")[2]
    assert log.count("Using the CPU: torch cannot use the GPU (The NVIDIA driver on your system is too old") == 1
    assert "'num_gpus': 0" in log
    status, _, log = cli("run", write_job(GA + 'device = "cuda"'), "--results", tmp_path / "out")
    assert (status, "too old" in log) == (2, True)


def test_a_brief_job_starts_no_ray_and_finds_the_same_chips(
    write_job, undisturbed, stored_chips, tmp_path, monkeypatch
):
    monkeypatch.setattr(running, "starts_private", lambda _: True)
    monkeypatch.setattr(running, "connect", None)
    job = write_job('[methods.anneal]\nsteps = 2\n[methods.ga]\nsteps = 2\ndevice = "cpu"', seeds=2, baselines=True)
    assert run(job, tmp_path / "out", report=False).finished == 8
    assert stored_chips(tmp_path / "out") == undisturbed(job)


@pytest.mark.ray
def test_a_script_with_its_own_method_runs_under_uv_run(write_job, write_method, tmp_path):
    script, _ = write_method(tmp_path, "import spreadsearch; spreadsearch.run('job.toml', 'out', cpus=1, report=False)")
    write_job('[methods."__main__:Climb"]\nsteps = 5')
    # Ray knows uv by the command line of a parent. This one is a shell, running a file named `run`.
    (tmp_path / "run").write_text(f'"{sys.executable}" {script.name}; exit $?')
    subprocess.run(["uv", "run"], executable="/bin/sh", cwd=tmp_path, check=True, timeout=300)
    assert pd.read_parquet(tmp_path / "out/runs")["method"].item() == "__main__:Climb"
