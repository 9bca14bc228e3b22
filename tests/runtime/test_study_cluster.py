import os
from pathlib import Path
from unittest import mock

import pytest

from spreadsearch import InputError
from spreadsearch.runtime.cluster.connection import private_settings
from spreadsearch.runtime.study.plan import plan_study
from spreadsearch.runtime.study.running import run_study
from spreadsearch.runtime.watching import Watcher
from spreadsearch.store.folder import Folder

pytestmark = pytest.mark.ray

STUDY = {"name": "far", "study": {"task": "next-bit"}, "settings": {"epochs": 1, "facts": 50, "test_facts": 50}}


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs a path that differs between processes")
def test_trials_on_another_node_need_shared_storage(tmp_path, monkeypatch):
    import ray
    from ray.cluster_utils import Cluster

    with private_settings() as home:
        with mock.patch.dict(os.environ, home):
            cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False})
        try:
            with mock.patch.dict(os.environ, home):
                cluster.add_node(num_cpus=1)
            ray.init(cluster.address)
            monkeypatch.chdir(tmp_path)
            unshared = Folder(tmp_path / "unshared")
            unshared.path = "/proc/self/cwd/unshared"  # another place for every node
            with pytest.raises(InputError, match="1 of the cluster's nodes cannot see"):
                run_study(plan_study(STUDY), unshared, None, False, Watcher())
            summary = run_study(plan_study(STUDY), Folder(tmp_path / "shared"), None, False, Watcher())
        finally:
            ray.shutdown()
            cluster.shutdown()
    assert (summary.finished, summary.failures) == (1, {})
    assert (tmp_path / "shared/best.safetensors").exists()
