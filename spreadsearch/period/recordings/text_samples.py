"""Samples typed as text: one real or complex value a row, or I and Q, with or without a time column and a header."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.formats.source import text_table
from spreadsearch.codes.formats.text import (
    SEPARATORS,
    Row,
    Table,
    decimal_mark,
    decoded,
    header,
    number,
    stray,
    without_remarks,
)
from spreadsearch.errors import InputError

MAX_LINE = 1 << 27
_TIME_NAME = re.compile(r"t|n|#|id|no\.?|index|unnamed.*|sample ?(no\.?|number|index)|(time|second).*|t ?[(\[].*")
_IQ_NAMES = r"(i|re|real|in.?phase)(\W.*|_.*)?", r"(q|im|imag\w*|quad\w*)(\W.*|_.*)?"
_DAY = re.compile(r"\d\d?\.\d\d?\.\d{2}")  # 1.3.2026, which is not a number with marks of thousands
_MARKS = {"point": ".", "comma": ",", None: None}
_PROBE = 1000  # rows that decide the columns
_FIRST_ROW_NOTE = "the first row is read as a sample: if it numbers the columns, give --skip 1"


def read_text_samples(
    path: Path, most: int, columns: Sequence[int] | None, decimal: str | None, member: str | None
) -> tuple[NDArray[Any], str | None]:
    """The first `most` samples, of shape (samples, 1 or 2), and a note on how they were read."""
    if decimal not in _MARKS:
        raise InputError(f"--decimal is point or comma, not {decimal!r}")
    text = without_remarks(decoded(_head(path, most)))
    in_numbers = len(columns or ()) < 2 and _comma_in_numbers(text, decimal)
    table = text_table(text, "", member, "--member", SEPARATORS.replace(",", "") if in_numbers else SEPARATORS)
    probe = list(islice(rows := iter(table.rows), _PROBE))
    if len(probe) == 1:
        probe, table = [Row(probe[0].line, [cell]) for cell in probe[0].cells[:most]], Table([])
    width = max((len(row.cells) for row in probe), default=0)
    numeric = [i for i in range(width) if any(_is_number(_cell(row, i)) for row in probe)]
    names = header(table, width)
    named = [[i for i, name in enumerate(names) if re.fullmatch(part, name)] for part in _IQ_NAMES]
    chosen = [column - 1 for column in columns or ()] or (named[0] + named[1] if [*map(len, named)] == [1, 1] else [])
    used = chosen or [i for i in numeric if not _TIME_NAME.fullmatch(names[i])]
    if not numeric or not used or not all(0 <= column < len(names) for column in used):
        raise InputError(f"no samples in its {len(numeric)} columns of numbers: give one a row, or check --columns")
    mark = _MARKS[decimal] or decimal_mark([_cell(row, i) for row in probe[:_PROBE] for i in used])
    values = None
    if mark == "." and probe[0].line < probe[-1].line:
        with suppress(ValueError, IndexError):  # nearly every file is so plain that NumPy can take it
            values = np.loadtxt(text.split("\n")[probe[0].line - 1 :], float, None, table.separator, ndmin=2)[
                :most, used
            ]
    if values is None:
        numbers = (_numbers(row, used, width, mark) for row in islice(chain(probe, rows), most))
        values = np.real_if_close(np.fromiter(chain.from_iterable(numbers), complex).reshape(-1, len(used)), 1e-300)
    if not chosen:  # a time never falls, even when it is rounded, and a signal does
        values = values[:, np.flatnonzero(~(np.diff(values.real, axis=0) >= 0).all(axis=0)).tolist() or [-1]]
    if values.shape[1] > (1 if np.iscomplexobj(values) else 2):
        raise InputError(f"it has {values.shape[1]} columns of samples: give --columns, as in 2,3 for I and Q")
    return values, _FIRST_ROW_NOTE if table.doubtful else None


def _head(path: Path, rows: int) -> bytes:
    """Enough whole lines for so many rows, with a title, and an empty line or a remark beside each."""
    blocks, lines = [], 0
    with path.open("rb") as file:
        while lines < 2 * rows + 10**4 and (block := file.read(1 << 20)):
            blocks += [block, file.readline(MAX_LINE)]
            lines += block.count(b"\n")
            if len(blocks[-1]) == MAX_LINE:
                raise InputError(f"it has a line of over {MAX_LINE >> 20} MiB: save the samples as .npy or raw")
    return b"".join(blocks)


def _comma_in_numbers(text: str, decimal: str | None) -> bool:
    """Whether `-1,5` is one number. Signed I beside a Q that is never negative is too odd to be assumed."""
    lines = text[-(1 << 16) :].strip().split("\n")
    body = "\n".join(lines[len(lines) // 2 :])
    if decimal or "," not in body or re.search(r",(?!\d)|,\d+,|\d\.\d+,|,\d+\.|[;\t|]", body):
        return decimal == "comma"
    shown, two_names = (
        re.search(r"-0,|,0\d|\d +[-\d]", body),
        re.search(r"(?i)^\W*[a-z]\w*\W*,\W*[a-z]", text[:999], re.M),
    )
    if not shown and not two_names and "-" in body:
        raise InputError(f"{lines[-1]!r:.40} could be one number or two: give --decimal comma, or --columns 1,2")
    return bool(shown)


def _is_number(cell: str) -> bool:
    return not _DAY.search(cell) and number(cell, ",") is not None


def _cell(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _numbers(row: Row, used: list[int], width: int, mark: str) -> list[complex]:
    values = [number(_cell(row, column), mark) for column in used]
    if row.label:
        raise stray(row._replace(cells=[row.label]), 0, "a sample")
    if None in values or len(row.cells) > width:
        raise stray(row, used[values.index(None)] if None in values else width, "a sample")
    return [value or 0 for value in values]
