"""Bits as people type them: 0 and 1, ±1, hex, decimal bytes or soft values. Rows follow one another."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.formats.digits import bare_digits, digit_bits
from spreadsearch.codes.formats.source import text_table
from spreadsearch.codes.formats.text import SEPARATORS, Row, Table, number, stray, without_counter, without_remarks
from spreadsearch.errors import InputError

_FIRST_ROW_NOTE = "the first row is read as bits: if it is the header that pandas writes, delete it"


def text_values(
    text: str, suffix: str, format: str | None, variable: str | None
) -> tuple[NDArray[Any], int, str | None]:
    """Bits or soft values; the bits in a word, if their order within it is open, else 0; and a note."""
    text = re.sub(r"(?<=\b\w\w):(?=\w\w\b)", " ", text) if ":" in text else text  # ff:83:df
    decimal_commas = re.search(r"(?m)^-0,\d+$", text[:4096])
    table = text_table(text, suffix, variable, separators=SEPARATORS.replace(",", "" if decimal_commas else ","))
    rows, note = _rows(table, text), _FIRST_ROW_NOTE if table.doubtful else None
    body = " ".join(" ".join(row.cells) for row in rows).replace('"', "").replace("_", "")
    body = body.replace(",", " " if re.search(r",\d*,|, ", body[:4096]) else ".")
    if format not in ("hex", "decimal"):
        if not (octets := body.encode()).translate(None, b"01 \t\n"):
            return np.frombuffer(octets.translate(None, b" \t\n"), np.uint8) & 1, 0, note
        if not octets.translate(None, b"+-1 \t\n") and not re.search(rb"1-(?!1)|11", octets):
            signs = octets.replace(b"-1", b"-").replace(b"+1", b"+").translate(None, b" \t\n")
            return (np.frombuffer(signs, np.uint8) == ord("-")).view(np.uint8), 0, None
    start = body[:4096]
    if format in ("hex", "decimal") or (format != "soft" and not re.search(r"[-+.]|true|false", start, re.IGNORECASE)):
        rows, kind = bare_digits(rows, format if format in ("hex", "decimal") else None)
        # Hex has letters and few 0s and 1s. Other numbers, and bits with a slip of the finger, are not guessed at.
        kind = kind or ("hex" if 8 * len(re.findall("[a-fA-F]", start)) > len("".join(start.split())) else None)
        if kind is None and 2 * len(re.findall("[2-9]", start)) > len(re.findall("[01]", start)) + 1:
            raise InputError(
                "its numbers are not bits: give --format hex, decimal (bytes) or soft, with no other column"
            )
        size = 4 * len(rows[0].cells[0]) if kind == "hex" and rows and len(rows[0].cells) > 1 else 8
        return digit_bits(rows, kind or "binary"), 0 if kind != "hex" else size if size in (16, 32, 64) else 8, None
    words = body.split()
    values = {word: number(word) for word in set(words)}
    if wrong := {word for word, value in values.items() if not isinstance(value, float) or value != value}:
        word = next(filter(wrong.__contains__, words))
        line = text.count("\n", 0, max(text.replace(",", ".").find(word), 0)) + 1
        raise InputError(f"line {line}: {word!r:.40} is not a bit or a soft value; mend it, or start a remark with #")
    if format != "soft" and "." not in start and not {0, 1, -1}.issuperset(values.values()):
        raise InputError("its signed numbers could be soft values or bytes: give --format soft or --format decimal")
    array, width = np.fromiter(map(values.__getitem__, words), float), len(rows[0].cells)
    if 1 < width < 4 and len(rows) > 32 and len(array) == width * len(rows):
        grid = array.reshape(-1, width)
        array = grid[:, (np.diff(grid, axis=0) < 0).any(axis=0)].ravel()  # a time or an index never falls
    return array, 0, note


def _rows(table: Table, text: str) -> list[Row]:
    remaining = iter(table.rows)
    if (first := next(remaining, None)) is None:
        return []
    if table.separator is None and len(first.cells) == 1 and not first.label:
        rest = without_remarks(text).split("\n", first.line - 1)[-1]
        if not rest.encode().translate(None, b"01+-.e \t\n"):  # one bit a line is too many lines to take singly
            return [Row(first.line, [rest])]
    rows = [first, *remaining]
    few_closed = 2 * sum(row.closed for row in rows) < len(rows)  # so such a row has lost its last cell
    width = max(len(row.cells) for row in rows)
    for row in rows:
        cells = [*map(str.strip, row.cells), *[""] * (few_closed and row.closed and len(row.cells) == width - 1)]
        if "" in cells:
            raise stray(row, cells.index(""), "a bit")
    return without_counter(rows)
