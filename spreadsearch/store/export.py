"""The chips of a finished run."""

from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from spreadsearch.codes.family import Family
from spreadsearch.codes.registers import as_chips
from spreadsearch.errors import InputError
from spreadsearch.store.folder import Folder
from spreadsearch.store.parts import Parts
from spreadsearch.store.schema import CHIPS


def pack_chips(family: Family) -> bytes:
    return np.packbits(family < 0, axis=1).tobytes()


def unpack_chips(packed: bytes, size: int, length: int) -> Family:
    bits = np.unpackbits(np.frombuffer(packed, np.uint8).reshape(size, -1), axis=1, count=length)
    return as_chips(bits)


def stored_family(results: str | Path | Folder, run_id: str) -> Family:
    """The family that a run found, as int8 ±1 of shape (size, length). The start of an id will do, if it is unique."""
    folder = Folder(results)
    if not folder.names("chips"):
        raise InputError(f"{folder} holds no families: give the results folder of a search")
    start = run_id.strip().lower()
    found = []
    for part in Parts(folder, "chips", CHIPS).each():
        found += part.filter(pc.starts_with(part["run_id"], start)).slice(0, 2).to_pylist()
    if not found:
        raise InputError(f"{folder} has no finished run {run_id!r}: take a run_id from its leaderboard")
    if len(found) > 1:
        raise InputError(f"several run ids start with {run_id!r}: give more of the one you mean")
    return unpack_chips(found[0]["chips"], found[0]["size"], found[0]["length"])


def export(results: str | Path | Folder, run_id: str, out: str | Path, *, overwrite: bool = False) -> Family:
    """Write a run's family to `out`, in the format that its extension names, and return it."""
    from spreadsearch.codes.writing import write_family

    family = stored_family(results, run_id)
    write_family(family, out, overwrite=overwrite)
    return family
