import socket

import pytest


@pytest.mark.parametrize(
    ("scheme", "cause"), [("", "no Ray answers"), ("ray://", "HOST:6379"), ("http://", "HOST:6379")]
)
def test_an_address_that_is_no_head_s_is_refused_at_once(cli, write_job, tmp_path, scheme, cause):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"{scheme}127.0.0.1:{silent.getsockname()[1]}"
        job = write_job("[methods.anneal]\nsteps = 1")
        status, _, log = cli("run", job, "--results", tmp_path / "out", "--address", address)
    assert status == 2
    assert cause in log
