"""One driver to a results folder: a kernel lock on a disk, a lease in an object store."""

import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from pyarrow import fs

from spreadsearch.errors import InputError

LEASE_SECONDS = 30.0


def _in_use(location: object) -> InputError:
    return InputError(f"another run is writing to {location}: wait for it, stop it, or give other --results")


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Hold a lock that the kernel gives back however the process ends."""
    import fcntl

    path = directory / ".lock"
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = os.path.samestat(os.fstat(file.fileno()), path.stat())  # its last holder may have just removed it
        except (BlockingIOError, FileNotFoundError):
            held = False
        if not held:
            raise _in_use(directory)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


class Lease:
    """A lock for stores that have none. Each driver writes a file of its own, then looks for those of others.

    Of two drivers at least one sees the other. A file that is no longer renewed lapses, and a driver that could not
    renew its own in time stops writing before another may take over. Ages are read from the store's clock.
    """

    def __init__(self, filesystem: Any, directory: str, location: str) -> None:
        self._filesystem, self._directory, self._location = filesystem, directory, location
        self._path = f"{directory}/{uuid.uuid4().hex}"
        self._renewed = time.time()  # the monotonic clock would stand still while the machine sleeps
        self._released = threading.Event()
        self._keeper = threading.Thread(target=self._keep, daemon=True)

    def __enter__(self) -> Self:
        try:
            self._wait_for_others()
        except BaseException:
            self._remove(self._path)
            raise
        self._keeper.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._released.set()
        self._keeper.join()
        self._remove(self._path)

    def check(self) -> None:
        if time.time() - self._renewed > LEASE_SECONDS * 2 / 3:
            raise OSError(f"the lease on {self._location} could not be renewed in time: run the same command again")

    def _wait_for_others(self) -> None:
        first_seen: dict[str, int] = {}
        while True:
            self._renew()
            ages = {
                file.path: file.mtime_ns for file in self._filesystem.get_file_info(fs.FileSelector(self._directory))
            }
            now = ages.pop(self._path)
            for path, written in ages.items():
                if first_seen.setdefault(path, written) != written:
                    raise _in_use(self._location)
                if now - written > LEASE_SECONDS * 1e9:
                    self._remove(path)
            if not ages:
                return
            time.sleep(LEASE_SECONDS / 30)

    def _keep(self) -> None:
        while not self._released.wait(LEASE_SECONDS / 10):
            with suppress(OSError):
                self.check()  # a lapsed lease stays lapsed
                self._renew()

    def _renew(self) -> None:
        began = time.time()
        self._filesystem.open_output_stream(self._path).close()
        self._renewed = began

    def _remove(self, path: str) -> None:
        with suppress(OSError):
            self._filesystem.delete_file(path)
