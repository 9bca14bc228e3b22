"""The chips of a finished run."""

import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from spreadsearch.codes.family import Family
from spreadsearch.codes.formats.generator_table import read_table
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.modulation import Modulation
from spreadsearch.codes.registers import as_chips
from spreadsearch.errors import DamagedFile, InputError
from spreadsearch.store.folder import Folder
from spreadsearch.store.tables import Tables

MOST_COPIES = 8  # of one run in one part, which 0.2.0 could leave


def pack_chips(family: Family) -> bytes:
    return np.packbits(family < 0, axis=1).tobytes()


def unpack_chips(packed: bytes, size: int, length: int) -> Family:
    bits = np.unpackbits(np.frombuffer(packed, np.uint8).reshape(size, -1), axis=1, count=length)
    return as_chips(bits)


def checked_family(row: Mapping[str, Any], mean_square_auto: float | None) -> Family | None:
    """The family in a row of `chips`, or None if it does not have the figure that was stored for its run.

    This stands in for a checksum in the first format, and tells which copy of a run the `runs` table describes.
    """
    packed, size, length = row["chips"], row["size"], row["length"]
    if not (packed and size and length) or size < 0 or len(packed) != size * math.ceil(length / 8):
        return None
    family = unpack_chips(packed, size, length)
    if mean_square_auto is None:
        return family
    # By Parseval, Σ c² over all lags is the mean of |X|⁴, and lag 0 gives L² of it.
    squares = sum(round(np.mean(np.abs(np.fft.fft(code)) ** 4)) - length**2 for code in family)
    return family if math.isclose(squares / (size * length**3), mean_square_auto, rel_tol=1e-12) else None


def stored_family(results: str | Path | Folder, run_id: str) -> Family:
    """The family that a run found. Users' own classes are not imported.

    Args:
        results: The results folder of a search, or its URI.
        run_id: From the leaderboard or the `runs` table. Its first digits will do, if no other id starts with them.

    Returns:
        An int8 array of ±1, of shape (size, length).

    >>> import spreadsearch
    >>> _ = Path("job.toml").write_text("lengths = 31\\nsizes = 3\\nbaselines = false\\nmethods.random.steps = 1")
    >>> board = spreadsearch.leaderboard(spreadsearch.run("job.toml", "results", report=False).results)
    >>> stored_family("results", board["run_id"][0]).shape
    (3, 31)
    """
    return _find(Folder(results), run_id)[0]


def _find(folder: Folder, run_id: str) -> tuple[Family, dict[str, Any]]:
    """A run's family, with its columns of `chips`, and those of `runs` if that row could be read."""
    if not (folder.parts("chips") or folder.parts("runs")):
        raise InputError(f"{folder} holds no families: give the results folder of a search")
    wanted = pc.starts_with(pc.field("run_id"), run_id.strip().lower())
    tables, runs, copies, damage = Tables.of(folder), dict[str, dict[str, Any]](), [], None
    for name in folder.parts("runs"):
        with suppress(DamagedFile):  # they serve only as a check, and for labels
            runs |= {
                row["run_id"]: row for row in tables.runs.read(name).filter(wanted).slice(0, MOST_COPIES).to_pylist()
            }
    for name in folder.parts("chips"):
        try:
            copies += [(name, row) for row in tables.chips.read(name).filter(wanted).slice(0, MOST_COPIES).to_pylist()]
        except DamagedFile as error:  # the run may be in another part
            damage = error
    if len({*runs, *(row["run_id"] for _, row in copies)}) > 1:
        raise InputError(f"several run ids start with {run_id!r}: give more of the one you mean")
    for name, row in reversed(copies):
        run = runs.get(row["run_id"], {})
        if (family := checked_family(row, run.get("mean_square_auto"))) is not None:
            return family, run | row
        damage = DamagedFile(f"{folder}/{name} has damaged chips for run {row['run_id']}: run its job again")
    if damage:
        raise damage
    if runs:
        raise InputError(f"{folder}/chips has lost the family of run {run_id!r}: run its job again")
    raise InputError(f"{folder} has no finished run {run_id!r}: take a run_id from its leaderboard")


def _with_labels(family: Family, run: Mapping[str, Any]) -> LabelledFamily:
    prns = tuple(1 + row // (2 if run.get("paired") else 1) for row in range(len(family)))
    modulation = Modulation.parse(run["modulation"]) if run.get("modulation") else None
    made = {"objective": run.get("objective"), "seed": run.get("seed"), "release": run.get("version")}
    made["command"] = f"spreadsearch export --run {run['run_id']}"
    provenance = {key: str(value) for key, value in made.items() if value is not None}
    table = read_table(run["generator_table"]).table if run.get("generator_table") else None
    return LabelledFamily(run["run_id"], family, prns, run.get("chip_rate"), modulation, provenance, table=table)


def export(
    results: str | Path | Folder, run_id: str, out: str | Path, *, overwrite: bool = False, first_prn: int | None = None
) -> Family:
    """Write the family that a run found to a file, with its objective, seed and release where the format has room.

    Args:
        results: The results folder of a search, or its URI.
        run_id: From the leaderboard or the `runs` table. Its first digits will do, if no other id starts with them.
        out: The file to write. Its extension picks the format.
        overwrite: Whether to replace a file that exists.
        first_prn: Number the codes, or the pairs of a paired objective, from this PRN.

    Returns:
        The family, as `stored_family` gives it.

    >>> import spreadsearch
    >>> _ = Path("job.toml").write_text("lengths = 31\\nsizes = 3\\nbaselines = false\\nmethods.random.steps = 1")
    >>> board = spreadsearch.leaderboard(spreadsearch.run("job.toml", "results", report=False).results)
    >>> export("results", board["run_id"][0], "best.csv").shape
    (3, 31)
    """
    from spreadsearch.codes.writing import write_family

    family = _with_labels(*_find(Folder(results), run_id))
    write_family(family, out, overwrite, first_prn=first_prn)
    return family.chips
