"""Parquet files: a list of chips in each row, a string of digits in each row, or one chip a cell."""

from pathlib import Path
from typing import Any

import numpy as np

from spreadsearch.codes.family import MAX_CHIPS, MAX_LENGTH, Family
from spreadsearch.codes.formats.arrays import read_array, refusing_damage
from spreadsearch.codes.formats.digits import WORD_DIGITS, bare_digits, decode, digit_kind
from spreadsearch.codes.formats.labels import column_prns
from spreadsearch.codes.formats.reading import FORMAT_VERSION, VERSION_KEY, Reading, check_version, chosen_variable
from spreadsearch.codes.formats.record import RECORD_KEY, Contents, record_json
from spreadsearch.codes.formats.table import read_chip_table
from spreadsearch.codes.formats.text import Row, Table
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.errors import InputError

MAX_BYTES = 9 * MAX_CHIPS  # as 64-bit numbers, with room for labels


def read_parquet(path: Path, reading: Reading) -> Contents:
    table = _table(path)
    metadata = {key: value.decode(errors="replace") for key, value in (table.schema.metadata or {}).items()}
    check_version(metadata.get(VERSION_KEY.encode(), FORMAT_VERSION))
    firsts = table.slice(0, 1).to_pylist()[0]
    strings = [
        name for name, cell in firsts.items() if isinstance(cell, str) and len(cell) > WORD_DIGITS and cell.isalnum()
    ]
    whole = [name for name, cell in firsts.items() if isinstance(cell, list)] or strings
    if not whole:
        rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
        cells = [Row(number, list(map(str, row))) for number, row in enumerate(rows, 1)]
        return read_chip_table(Table(cells, (table.column_names,)), reading)

    name = chosen_variable(whole, whole, reading.variable, "column")
    chips = _codes(table[name], reading)
    labels = {other: list(map(str, table[other].to_pylist())) for other in firsts if other not in whole}
    record = metadata.get(RECORD_KEY.encode()) if name == "chips" else None
    return Contents(chips, column_prns(labels), [record] if record else [])


def _codes(column: Any, reading: Reading) -> Family:
    if column.null_count:
        raise InputError(f"row {column.is_null().to_pylist().index(True) + 1} has no code: fill or drop it")
    codes = column.to_numpy()
    if isinstance(codes[0], str):
        words, kind = bare_digits([Row(number, [code]) for number, code in enumerate(codes, 1)], reading.digits)
        return decode(words, kind or digit_kind("".join(codes)), reading)
    for number, code in enumerate(codes, 1):
        if len(code) != len(codes[0]):
            raise InputError(f"row {number}: {len(code)} chips, where row 1 has {len(codes[0])}")
    return read_array(np.stack(codes))


def _table(path: Path) -> Any:
    import pyarrow as pa
    import pyarrow.parquet as pq

    batches, size = [], 0
    with refusing_damage("Parquet"):
        with path.open("rb") as stream:
            file = pq.ParquetFile(stream)
            rows, columns = file.metadata.num_rows, file.metadata.num_columns
            if not 0 < rows <= MAX_LENGTH or not 0 < rows * columns <= MAX_CHIPS:
                raise InputError(f"its {rows} rows by {columns} columns cannot be a family: save the codes alone")
            # The size of a list shows only once it is unpacked.
            for batch in file.iter_batches(max(64, columns, rows // 128), use_threads=False):
                batches.append(batch)
                if (size := size + batch.nbytes) > MAX_BYTES:
                    raise InputError(f"it holds more than a family of {MAX_CHIPS} chips: save the codes alone")
        table = pa.Table.from_batches(batches)
        table.validate(full=True)
    return table


def parquet_bytes(family: LabelledFamily) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    size, length = family.chips.shape
    chips = pa.ListArray.from_arrays(np.arange(size + 1, dtype=np.int32) * length, family.chips.ravel())
    columns = {"prn": np.array(family.prns, np.int32), "chips": chips}
    buffer = pa.BufferOutputStream()
    metadata = {VERSION_KEY: str(FORMAT_VERSION), RECORD_KEY: record_json(family)}
    pq.write_table(pa.table(columns, metadata=metadata), buffer)
    return bytes(buffer.getvalue())
