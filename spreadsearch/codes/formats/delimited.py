"""CSV and its relatives: finding the separator and the header."""

import csv
import re
from itertools import pairwise
from statistics import median_high

from spreadsearch.codes.family import Family
from spreadsearch.codes.formats.digits import HEADING
from spreadsearch.codes.formats.reading import REMARK, Reading
from spreadsearch.codes.formats.table import Row, is_chip, is_name, number_in, read_table
from spreadsearch.errors import InputError

SEPARATORS = "\t;,| "
SAMPLED_LINES, SAMPLED_WIDTH = 50, 2000

_COMMENT = re.compile(rf"\s*{REMARK}")


def separator_of(lines: list[str]) -> str | None:
    """What stands between the chips, or None if the lines are not a table of chips."""
    if any(map(HEADING.search, lines[:SAMPLED_LINES])):
        return None
    filled = [line for line in lines if re.search(r"\w", line) and not _COMMENT.match(line)]
    sample = [line[:SAMPLED_WIDTH] for line in filled[:: 1 + len(filled) // SAMPLED_LINES]]
    tables = {
        separator: [[cell.strip("\"' ") for cell in line.split(separator) if cell.strip()] for line in sample]
        for separator in SEPARATORS
    }
    chips = {separator: [sum(map(is_chip, cells)) for cells in table] for separator, table in tables.items()}
    best = max(SEPARATORS, key=lambda separator: sum(chips[separator]))
    counts = [count for count, cells in zip(chips[best], tables[best], strict=True) if 2 * count >= len(cells)]
    return best if max(counts, default=0) > 1 or 2 * sum(counts) > len(sample) else None


def read_delimited(lines: list[str], separator: str, reading: Reading) -> Family:
    rows = []
    for number, line in enumerate(lines, 1):
        text = line.strip() if separator == " " else line
        try:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"line {number}: {error}") from error
        while cells and not cells[-1].strip():
            cells.pop()
        if cells and not _COMMENT.match(line):
            rows.append(Row(f"line {number}", cells))
    usual = median_high([sum(map(is_chip, row.cells)) for row in rows[-SAMPLED_LINES:]])
    start = next((index for index, row in enumerate(rows) if not _is_heading(row.cells, usual)), 0)
    if start == 0 and rows[0].cells in (["0"], ["0", "1"]) and any("-1" in row.cells for row in rows):
        start = 1  # the column numbers that pandas writes
    body = rows[start:]
    headings = [row.cells for row in rows[:start] if abs(len(row.cells) - len(body[-1].cells)) <= 1]
    return read_table(max(reversed(headings), key=lambda cells: len(set(cells)), default=[]), body, reading)


def _is_heading(cells: list[str], usual_chips: int) -> bool:
    """Words with few chips among them, or column numbers. A row of chips with a stray value is neither."""
    values = [number_in(cell) for cell in cells if cell.strip()]
    numbers = [value for value in values if value is not None]
    if len(numbers) > 1 and numbers[0] >= 0 and all(a < b for a, b in pairwise(numbers)):
        # An index and one chip also rise, but only as far as 1.
        return numbers[-1] > 1 or not cells[0].strip() or None in values[1:]
    return any(map(is_name, cells)) and 2 * sum(map(is_chip, cells)) < usual_chips


def csv_text(family: Family) -> bytes:
    lines = [",".join(["prn", *(f"chip_{index + 1}" for index in range(family.shape[1]))])]
    lines += [",".join(map(str, [prn, *code.tolist()])) for prn, code in enumerate(family, 1)]
    return "\n".join([*lines, ""]).encode()
