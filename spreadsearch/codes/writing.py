"""Writing a family in the format that its extension names."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from spreadsearch.codes.family import as_family
from spreadsearch.codes.formats.arrays import mat_bytes, npy_bytes
from spreadsearch.codes.formats.digits import binary_text, hex_text
from spreadsearch.codes.formats.generator_table import table_text
from spreadsearch.codes.formats.hardware import coe_text, mem_text, vhdl_package
from spreadsearch.codes.formats.header import c_header
from spreadsearch.codes.formats.parquet import parquet_bytes
from spreadsearch.codes.formats.table import csv_text
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.errors import InputError
from spreadsearch.output import check_writable, write_atomically

ENCODERS: dict[str, Callable[[LabelledFamily], bytes]] = {
    ".npy": lambda family: npy_bytes(family.chips),
    ".txt": hex_text,
    ".hex": hex_text,
    ".bits": binary_text,
    ".csv": csv_text,
    ".mat": mat_bytes,
    ".parquet": parquet_bytes,
    ".mem": mem_text,
    ".coe": coe_text,
}
# Source code names its identifiers after the file.
SOURCE_ENCODERS: dict[str, Callable[[LabelledFamily, str], bytes]] = {
    ".h": c_header,
    ".vhd": vhdl_package,
    ".vhdl": vhdl_package,
}
EXTENSIONS = (*ENCODERS, *SOURCE_ENCODERS)  # those that can hold any family
GENERATOR_EXTENSION = ".toml"


def check_output(path: str | Path, overwrite: bool = False) -> None:
    """Refuse, before any work is done, a file that `write_family` could not write."""
    if Path(path).suffix.lower() not in (*EXTENSIONS, GENERATOR_EXTENSION):
        raise InputError(
            f"{path}: the extension picks the format; use {', '.join(EXTENSIONS)} or {GENERATOR_EXTENSION}"
        )
    check_writable(path, overwrite=overwrite)


def write_family(
    family: ArrayLike | LabelledFamily, path: str | Path, overwrite: bool = False, *, first_prn: int | None = None
) -> None:
    """Write a family to a file, whole or not at all. `load_family` reads every format back with no options.

    Args:
        family: ±1 chips, one code a row, or a `LabelledFamily`, whose labels go wherever the format has room.
        path: Its extension picks the format: .npy, .txt, .hex, .bits, .csv, .mat, .parquet, .h, .mem, .coe or .vhd,
            or .toml for codes that carry their generator's parameters.
        overwrite: Whether an existing file may be replaced.
        first_prn: Number the codes from this, in place of any PRNs that they have.

    Returns:
        Nothing.

    >>> write_family([[1, -1, -1, 1, -1]], "code.bits")
    >>> Path("code.bits").read_text().splitlines()[1]
    '01101'
    """
    labelled = family if isinstance(family, LabelledFamily) else LabelledFamily("array", as_family(family))
    labelled, path = labelled if first_prn is None else labelled.numbered_from(first_prn), Path(path)
    check_output(path, overwrite)
    write_atomically(path, _encoded(labelled, path))


def _encoded(family: LabelledFamily, path: Path) -> bytes:
    suffix = path.suffix.lower()
    if suffix in SOURCE_ENCODERS:
        return SOURCE_ENCODERS[suffix](family, path.stem)
    return _generator_table(family) if suffix == GENERATOR_EXTENSION else ENCODERS[suffix](family)


def _generator_table(family: LabelledFamily) -> bytes:
    if family.table is None or not np.array_equal(family.table.chips(), family.chips):
        raise InputError("a .toml file holds a generator's parameters, and these codes have none: use .txt or .npy")
    modulation = family.modulation and str(family.modulation)
    labels = {"chip_rate": family.chip_rate, "modulation": modulation, "provenance": family.provenance}
    return table_text(family.table, family.prns, labels).encode()
