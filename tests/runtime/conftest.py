import pytest

from spreadsearch.runtime.connection import connect


@pytest.fixture(autouse=True)
def _no_outside_cluster(monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.delenv("SPREADSEARCH_RESULTS", raising=False)


@pytest.fixture(scope="module")
def private_ray():
    """One private Ray of two CPUs for a whole test file. `run` and `connect` use it instead of starting their own."""
    with connect("local", num_cpus=2, num_gpus=0):
        yield
