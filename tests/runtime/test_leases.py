"""One driver at a time in an object store, which has no locks."""

import time

import pytest

from spreadsearch.errors import InputError
from spreadsearch.store import locks
from spreadsearch.store.folder import Folder


def test_a_second_driver_is_refused_until_the_first_has_left(s3):
    first, second = Folder(s3("shared")), Folder(s3("shared"))
    with first.lock(), pytest.raises(InputError, match="another run is writing to s3://bucket/shared:"), second.lock():
        pass
    with second.lock():
        second.write_bytes("file", b"content")
    assert first.read_bytes("file") == b"content"
    assert first.names("_leases") == []


def test_the_lease_of_a_killed_driver_lapses(s3, monkeypatch):
    monkeypatch.setattr(locks, "LEASE_SECONDS", 1.0)
    folder = Folder(s3("abandoned"))
    folder.write_bytes("_leases/killed", b"")
    with folder.lock():
        assert "_leases/killed" not in folder.names("_leases")


def test_a_driver_that_slept_through_its_lease_writes_nothing_more(s3, monkeypatch):
    folder = Folder(s3("slept"))
    with folder.lock(), monkeypatch.context() as patch:
        later = time.time() + locks.LEASE_SECONDS
        patch.setattr(time, "time", lambda: later)
        with pytest.raises(OSError, match="could not be renewed"):
            folder.write_bytes("file", b"late")
    assert not folder.exists("file")
