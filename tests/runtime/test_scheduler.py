"""A cluster of several nodes on this machine, which come and go. Its GPUs are pretend ones."""

import os
import time
from unittest import mock

import pandas as pd
import pytest
import ray
import torch
from ray.autoscaler.v2.sdk import get_cluster_resource_state
from ray.cluster_utils import Cluster

from spreadsearch import run
from spreadsearch.runtime.cluster.connection import private_settings
from spreadsearch.runtime.cluster.nodes import CARD_LABEL, KINDS_VARIABLE
from spreadsearch.runtime.jobs.grid import expand
from spreadsearch.runtime.jobs.job import read_job
from spreadsearch.runtime.sweep import pool
from spreadsearch.runtime.sweep.pool import Pool
from spreadsearch.runtime.watching import Watcher

pytestmark = pytest.mark.ray

GIB = 2**30


@pytest.fixture(scope="module")
def head():
    with private_settings() as home, mock.patch.dict(os.environ, home):
        cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False})
        try:
            ray.init(cluster.address, log_to_driver=False)
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()


@pytest.fixture
def cluster(head):
    yield head
    for node in list(head.worker_nodes):
        head.remove_node(node)
    while sum(node["Alive"] for node in ray.nodes()) > 1:
        time.sleep(0.1)


class Meddler(Watcher):
    """Calls `action` once, the first time that `condition` holds."""

    def __init__(self, condition, action):
        self.condition, self.action, self.deadline = condition, action, time.monotonic() + 600

    def update(self, _):
        assert time.monotonic() < self.deadline
        if self.action and self.condition():
            self.action, action = None, self.action
            action()


def requested():
    """What pending actors need, as the autoscaler reads it."""
    state = get_cluster_resource_state(ray._private.worker.global_worker.gcs_client)
    return [dict(each.request.resources_bundle) for each in state.pending_resource_requests]


@ray.remote(num_cpus=1)
class Tenant:
    pass


def tenant_on(node):
    tenant = Tenant.options(label_selector={"ray.io/node-id": node.node_id}).remote()
    ray.get(tenant.__ray_ready__.remote())
    return tenant


def test_a_cluster_without_cores_fails_at_once(cluster, write_job, tmp_path):
    (error,) = run(write_job("[methods.anneal]\nsteps = 1"), tmp_path / "out").failures.values()
    assert "the cluster has no CPUs" in error


def test_a_node_is_lost_and_another_joins(cluster, write_full_job, undisturbed, stored_chips, tmp_path):
    first = cluster.add_node(num_cpus=1, memory=2 * GIB)

    def swap():
        cluster.remove_node(first, allow_graceful=False)
        cluster.add_node(num_cpus=2, memory=2 * GIB)

    job = write_full_job(2000, checkpoint_seconds=0.01)
    slow = expand(read_job(job), job.parent).runs[0]  # a short run might end before its node does
    meddler = Meddler((tmp_path / "out/_checkpoints" / slow.id).exists, swap)
    assert not run(job, tmp_path / "out", report=False, watcher=meddler).failures
    assert stored_chips(tmp_path / "out") == undisturbed(job)
    runs = pd.read_parquet(tmp_path / "out/runs")
    assert runs["resumed_at"].max() > 0
    assert first.node_id[:8] not in runs.loc[runs["resumed_at"] > 0, "node"].tolist()


def test_gpu_runs_ask_for_a_node_and_share_its_card(cluster, write_job, tmp_path, monkeypatch):
    monkeypatch.setenv(KINDS_VARIABLE, "[{cpus = 2, memory_gib = 8, gpus = 1, gpu_memory_gib = 2}]")
    cores, shares = cluster.add_node(num_cpus=1, memory=2 * GIB), []
    start = Pool._start

    def record(self, needs, share):
        shares.append(share)
        start(self, needs, share)

    monkeypatch.setattr(Pool, "_start", record)
    monkeypatch.setattr(Pool, "fall_back", lambda _: None)  # a slow start must not pass for a busy card
    meddler = Meddler(
        lambda: any("GPU" in bundle for bundle in requested()),
        lambda: cluster.add_node(num_cpus=2, num_gpus=1, memory=8 * GIB, labels={CARD_LABEL: "2"}),
    )
    job = write_job("[methods.ga]\nseconds = 0.1\n[methods.anneal]\nsteps = 1", seeds=2)
    assert not run(job, tmp_path / "out", report=False, watcher=meddler).failures
    runs = pd.read_parquet(tmp_path / "out/runs").set_index("method")
    assert set(runs.loc["ga", "gpu"]) == {"0"}
    assert cores.node_id[:8] not in runs.loc["ga", "node"].tolist()
    assert runs.loc["anneal", "gpu"].isna().all()
    assert set(shares) == {0, 0.5}
    while requested():
        meddler.update(None)
        time.sleep(0.1)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that cannot use GPUs")
def test_cards_that_torch_cannot_use_are_pointed_out_and_passed_over(cluster, write_job, tmp_path, caplog):
    cluster.add_node(num_cpus=1, num_gpus=1, memory=2 * GIB)
    with caplog.at_level("INFO", "spreadsearch"):
        summary = run(write_job('[methods.ga]\nsteps = 1\ndevice = "cuda"'), tmp_path / "out")
    assert "its torch cannot use" in caplog.text
    assert "it needs a GPU" in "".join(summary.failures.values())


def test_work_goes_where_cores_are_free_and_a_job_that_waits_says_what_for(
    cluster, write_job, tmp_path, caplog, monkeypatch
):
    nodes = [cluster.add_node(num_cpus=1, memory=2 * GIB) for _ in range(2)]
    job, tenants = write_job("[methods.anneal]\nsteps = 1", seeds=3), [tenant_on(nodes[0])]
    run(job, tmp_path / "beside", report=False, watcher=Meddler(lambda: False, None))
    assert set(pd.read_parquet(tmp_path / "beside/runs")["node"]) == {nodes[1].node_id[:8]}

    tenants.append(tenant_on(nodes[1]))
    monkeypatch.setattr(pool, "PLACING_SECONDS", 0.5)
    said = "Waiting for a node that has 1 core and 0.7 GB free"
    with caplog.at_level("INFO", "spreadsearch"):
        meddler = Meddler(lambda: said in caplog.text and requested(), lambda: ray.kill(tenants[0]))
        run(job, tmp_path / "after", report=False, watcher=meddler)
    assert set(pd.read_parquet(tmp_path / "after/runs")["node"]) == {nodes[0].node_id[:8]}


def test_a_node_where_workers_cannot_start_is_left_out(cluster, write_job, tmp_path, monkeypatch):
    broken = cluster.add_node(num_cpus=2, memory=2 * GIB).node_id

    class Picky(pool.SearchActor):
        def load(self, *arguments):
            if self.node() == broken:
                raise ModuleNotFoundError("No module named 'numba'")
            super().load(*arguments)

    monkeypatch.setattr(pool, "SearchActor", Picky)
    monkeypatch.setenv(KINDS_VARIABLE, "[{cpus = 1, memory_gib = 2}]")
    meddler = Meddler(requested, lambda: cluster.add_node(num_cpus=1, memory=2 * GIB))
    assert run(write_job("[methods.anneal]\nsteps = 1"), tmp_path / "out", report=False, watcher=meddler).finished == 1
