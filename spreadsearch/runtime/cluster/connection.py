"""Attaching to a Ray cluster, or starting a private one that reaches nothing beyond this machine."""

import logging
import os
import secrets
import signal
import site
import socket
import sys
import tempfile
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil

import spreadsearch
from spreadsearch import cgroups
from spreadsearch.cores import free_memory, usable_cores
from spreadsearch.errors import InputError, describe
from spreadsearch.runtime.environment import environment

CONNECT_SECONDS = 10.0
WORKERS_SHARE, OBJECTS_SHARE = 0.7, 0.2  # of a limited memory, for a private Ray
LEAST_OBJECT_BYTES = 80 << 20  # Ray does not start with less
_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}


def inside_job() -> bool:
    """Whether `ray job submit` started this process."""
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def cluster_address(address: str | None) -> str | None:
    """The cluster to attach to: the one given, else `RAY_ADDRESS`. None stands for a private Ray."""
    address = address or os.environ.get("RAY_ADDRESS")
    if address and "://" in address:
        raise InputError(
            f"{address} is not a head's own address: give --address HOST:6379, or send the command with ray job submit"
        )
    return None if address in ("", "local") else address


def starts_private(address: str | None) -> bool:
    """Whether `connect` would start a Ray of its own, on this machine."""
    return not cluster_address(address) and not ("ray" in sys.modules and sys.modules["ray"].is_initialized())


@contextmanager
def connect(address: str | None = None, **resources: Any) -> Iterator[None]:
    """Be connected to Ray for the length of the block. A connection that the caller already has is used as it is.

    `resources` (`num_cpus`, `num_gpus`) size a private Ray, which otherwise takes all that this process may use.
    """
    import ray
    from ray.exceptions import RayError

    address = cluster_address(address)
    with ExitStack() as stack:
        if not ray.is_initialized():
            _open(stack, address, resources)
        try:
            yield
        except RayError as error:
            raise OSError(f"Ray failed ({describe(error)}). What was finished is kept: run the job again") from error


def answered(calls: Collection[Any], seconds: float) -> list[Any]:
    """Wait this long for one of the remote calls to end, and give all that have."""
    import ray

    ray.wait(list(calls), timeout=seconds)
    return list(ray.wait(list(calls), num_returns=len(calls), timeout=0)[0])


def _open(stack: ExitStack, address: str | None, resources: dict[str, Any]) -> None:
    import ray
    import ray.dag  # ray.shutdown imports it, which it could not do once memory has run out

    if threading.current_thread() is threading.main_thread():  # Ray replaces this handler and never puts it back
        stack.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM) or signal.SIG_DFL)
    # Under `uv run`, Ray would upload the current folder and have uv build it anew for the workers, which never start.
    if not (address and inside_job()):
        _switch_off(stack, "RAY_ENABLE_UV_RUN_RUNTIME_ENV")
    if address:
        stack.callback(ray.shutdown)
        _attach(address)
        return
    home = stack.enter_context(private_settings())
    stack.callback(ray.shutdown)
    try:
        with environment(home):
            ray.init("local", include_dashboard=False, **(_own_share() | resources), **_QUIET)
    except Exception as error:  # Ray raises plain ones when its processes die
        raise OSError(
            f"Ray could not start ({describe(error)}): check the free memory, and the space in /tmp"
        ) from error
    # The autoscaler has no use here, and at the end Ray would wait a second for it.
    if node := ray._private.worker.global_worker.node:
        node.kill_monitor(check_alive=False)


def _switch_off(stack: ExitStack, constant: str) -> None:
    """Ray read it from the environment when it was imported, which the caller may have done."""
    from ray._private import ray_constants

    stack.callback(setattr, ray_constants, constant, getattr(ray_constants, constant))
    setattr(ray_constants, constant, False)


def _own_share() -> dict[str, Any]:
    """Ray reads neither a process's own set of cores, nor a limit that Slurm or systemd has set."""
    share, free = {"num_cpus": usable_cores()}, free_memory()
    if cgroups.memory_left() < psutil.virtual_memory().available:
        share["_memory"] = int(free * WORKERS_SHARE)
        share["object_store_memory"] = max(LEAST_OBJECT_BYTES, int(free * OBJECTS_SHARE))
    return share


@contextmanager
def private_settings() -> Iterator[dict[str, str]]:
    """Keep any Ray started in the block on loopback, behind a token, and silent towards the outside.

    Gives the variables that Ray's own processes need besides. They move HOME, so set them only while starting those.
    """
    # Ray caches one token a process and aborts if it goes missing, so this setting outlives the block.
    if not {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"} & os.environ.keys():
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
        with suppress(OSError):
            os.environ["RAY_AUTH_TOKEN"] = _in_home(".ray/auth_token").read_text().strip()
    with ExitStack() as stack:
        # Not TMPDIR: Ray puts sockets here, and their paths may have only about 100 bytes.
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True))
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")  # without it a head probes cloud metadata addresses
        settings = {
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "disabled",  # an opted-out head still posts one report otherwise
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this is what binds Ray to loopback
            "RAY_GRAFANA_HOST": "DISABLED",
            "RAY_TMPDIR": home,
        }
        stack.enter_context(environment(settings))
        _switch_off(stack, "ENABLE_RAY_CLUSTER")
        yield {**_found_through_home(), "HOME": home}


def _found_through_home() -> dict[str, str]:
    """What workers must still find in the real home: packages, compiled kernels, storage credentials."""
    usual = {
        "PYTHONUSERBASE": site.getuserbase(),
        "XDG_CACHE_HOME": _in_home(".cache"),
        "AWS_CONFIG_FILE": _in_home(".aws/config"),
        "AWS_SHARED_CREDENTIALS_FILE": _in_home(".aws/credentials"),
    }
    return {name: os.environ.get(name, str(path)) for name, path in usual.items()}


def _in_home(name: str) -> Path:
    """A container's user may have no home at all."""
    try:
        return Path.home() / name
    except RuntimeError:
        return Path(os.devnull, name)


def _attach(address: str) -> None:
    import ray
    from ray.exceptions import AuthenticationError

    # Workers run the driver's own copy of the package. A job has already shipped its working directory.
    package = {"py_modules": [str(Path(spreadsearch.__file__).parent)], "excludes": ["__pycache__"]}
    try:
        if address != "auto":  # Ray itself would keep trying for minutes
            place = urlsplit(f"//{address}")
            socket.create_connection((place.hostname, place.port or 0), CONNECT_SECONDS).close()
        ray.init(address, runtime_env=None if inside_job() else package, **_QUIET)
    except AuthenticationError as error:
        raise InputError(
            f"Ray at {address} wants its token: set RAY_AUTH_TOKEN_PATH to a file that holds it"
        ) from error
    except (OSError, ValueError) as error:
        raise InputError(f"no Ray answers at {address}: give a running head as HOST:PORT, or no address") from error
