"""Writing a family in the format that its extension names."""

from collections.abc import Callable
from pathlib import Path

from numpy.typing import ArrayLike

from spreadsearch.codes.family import Family, as_family
from spreadsearch.codes.formats.arrays import mat_bytes, npy_bytes
from spreadsearch.codes.formats.delimited import csv_text
from spreadsearch.codes.formats.digits import binary_text, hex_text
from spreadsearch.codes.formats.header import c_header
from spreadsearch.codes.formats.parquet import parquet_bytes
from spreadsearch.errors import InputError
from spreadsearch.output import check_writable, write_atomically

ENCODERS: dict[str, Callable[[Family], bytes]] = {
    ".npy": npy_bytes,
    ".txt": hex_text,
    ".hex": hex_text,
    ".bits": binary_text,
    ".csv": csv_text,
    ".mat": mat_bytes,
    ".parquet": parquet_bytes,
}
EXTENSIONS = (*ENCODERS, ".h")


def check_output(path: str | Path, overwrite: bool = False) -> None:
    """Refuse, before any work is done, a file that `write_family` could not write."""
    if Path(path).suffix.lower() not in EXTENSIONS:
        raise InputError(f"{path}: the extension picks the format; use {', '.join(EXTENSIONS)}")
    check_writable(path, overwrite=overwrite)


def write_family(family: ArrayLike, path: str | Path, overwrite: bool = False) -> None:
    """Write ±1 chips, one code a row. `load_family` reads every format back with no options, but for the C header."""
    chips, path = as_family(family), Path(path)
    check_output(path, overwrite)
    suffix = path.suffix.lower()
    write_atomically(path, c_header(chips, path.stem) if suffix == ".h" else ENCODERS[suffix](chips))
