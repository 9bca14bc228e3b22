import os
from pathlib import Path

import pytest
from hypothesis import settings

from spreadsearch.cli.app import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder of real code tables and recordings, which the project does not ship."""
    if "SPREADSEARCH_REFERENCE" not in os.environ:
        pytest.skip("SPREADSEARCH_REFERENCE is not set")
    return Path(os.environ["SPREADSEARCH_REFERENCE"])


@pytest.fixture
def cli(capsys):
    """Run the program in this process, and give its exit status, standard output and standard error."""

    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return (stop.value.code, *capsys.readouterr())

    return call


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no CUDA device")
