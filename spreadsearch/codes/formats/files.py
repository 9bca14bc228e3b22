"""Choosing the reader for a family's file."""

from pathlib import Path

import numpy as np

from spreadsearch.codes.formats.arrays import read_array, read_mat, read_npy, read_npz
from spreadsearch.codes.formats.generator_table import MAX_CHARACTERS, read_table
from spreadsearch.codes.formats.listing import read_text
from spreadsearch.codes.formats.parquet import read_parquet
from spreadsearch.codes.formats.reading import LengthNeeded, Reading
from spreadsearch.codes.formats.record import Contents, labelled
from spreadsearch.codes.formats.text import decoded
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.errors import InputError

MAX_TEXT_BYTES = 1 << 28
MAX_LINES = 1 << 20

_READERS = {".npy": read_npy, ".npz": read_npz, ".mat": read_mat, ".parquet": read_parquet, ".pq": read_parquet}
_REFUSALS = {
    **dict.fromkeys((".pkl", ".pickle", ".pt", ".pth"), "pickles are never read: save the codes as .npy"),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "workbooks are not read: save the sheet as CSV"),
}


def read_file(name: str, path: Path, reading: Reading) -> LabelledFamily:
    if path.suffix.lower() == ".toml" and path.is_file():
        return _read_generator_table(name, path)
    return labelled(name, _contents(path, reading), reading)


def _read_generator_table(name: str, path: Path) -> LabelledFamily:
    """Its labels may be typed by hand, so they are read as the options of the same names are."""
    with path.open("rb") as file:
        table, chips, prns, labels = read_table(decoded(file.read(4 * MAX_CHARACTERS)))
    if not isinstance(made := labels.pop("provenance", {}), dict):
        raise InputError("provenance must be a table: put its keys under [provenance], at the end of the file")
    signal, provenance = Reading.parse(labels), {key: str(value) for key, value in made.items()}
    return LabelledFamily(name, chips, prns, signal.chip_rate, signal.modulation, provenance, table=table)


def _contents(path: Path, reading: Reading) -> Contents:
    suffix = path.suffix.lower()
    if path.is_dir():
        raise InputError("this is a folder: give a family's file, such as one that `spreadsearch export` writes")
    if suffix in _REFUSALS:
        raise InputError(_REFUSALS[suffix])
    if suffix in _READERS:
        return _READERS[suffix](path, reading)
    with path.open("rb") as file:
        content = file.read(MAX_TEXT_BYTES + 1) if path.stat().st_size <= MAX_TEXT_BYTES else None
    if content is None or len(content) > MAX_TEXT_BYTES or content.count(b"\n") > MAX_LINES:
        raise InputError(f"text is read up to {MAX_TEXT_BYTES >> 20} MiB and {MAX_LINES} lines: save it as .npy")
    if content and not (content.translate(None, b"\0\1") and content.translate(None, b"\1\xff")):
        if len(content) > 64 and not any(content[1::2]):
            raise InputError("it holds integers wider than a byte: save the chips as int8, or as .npy")
        if reading.length is None:
            raise LengthNeeded(
                f"it holds {len(content)} chips, one a byte, with nothing between the codes: give --length"
            )
        return Contents(read_array(np.frombuffer(content, np.int8), reading.length))
    return read_text(decoded(content), suffix, reading)
