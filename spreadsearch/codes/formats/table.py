"""Tables with one chip a cell: telling the chips from the headers and label columns around them."""

import re
from collections import Counter
from functools import lru_cache
from itertools import pairwise
from statistics import mode

import numpy as np

from spreadsearch.codes.formats.labels import column_prns, label_prns
from spreadsearch.codes.formats.reading import Axis, LengthNeeded, Reading, along, check_widths, chips_of, code_axis
from spreadsearch.codes.formats.record import Contents
from spreadsearch.codes.formats.text import CODE_WORDS, Row, Table, header, number, stray
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.errors import InputError

_CODE_WORD = re.compile(rf"(?<![a-z])({CODE_WORDS})s?(?![a-z])", re.IGNORECASE)
_CHIP_WORD = re.compile(r"(?<![a-z])(chip|bit|sample|time)s?(?![a-z])", re.IGNORECASE)
_COUNTER = re.compile(r"|id|no\.?|n|#|number|index|unnamed: \d+|__index_level_\d+__")


@lru_cache(maxsize=4096)
def is_chip(cell: str) -> bool:
    return number(cell) in (0, 1, -1) and not re.match(r'[\s"]*0[\dE]\d*\s*$', cell)  # 01 and 0E5 are digit strings


def read_chip_table(table: Table, reading: Reading) -> Contents:
    rows = list(table.rows)
    if table.doubtful and len(rows) > 2 and reading.codes_in != "rows":
        if reading.length is None:
            raise LengthNeeded(
                f"line {rows[0].line} could be chips or the header that pandas writes: "
                f"give --length, such as {len(rows)} or {len(rows) - 1}"
            )
        rows = rows[(len(rows) - 1) % reading.length == 0 :]
    if table.wrapped and reading.length is None:
        raise LengthNeeded("a code could be one line or a block of lines: give --length")
    names = header(table, mode(len(row.cells) for row in rows))
    span = _chip_columns(names, rows)
    check_widths(
        rows, [len(row.cells) if not span.stop <= len(row.cells) <= len(names) else span.stop for row in rows], "values"
    )

    known: dict[str, int] = {}
    content = bytearray()
    for row in rows:
        cells = row.cells[span.start : span.stop]
        known |= {cell: int(complex(number(cell) or 0).real) % 256 for cell in set(cells) if is_chip(cell)}
        if len(cells) < len(span) or len(row.cells) > len(names):
            raise stray(row, min(len(row.cells), len(names)), "a chip under the header")
        try:
            content.extend(map(known.__getitem__, cells))
        except KeyError as fault:
            raise stray(row, span[cells.index(fault.args[0])], "a chip") from None
    grid = np.frombuffer(content, np.int8).reshape(len(rows), -1)
    grid = chips_of(grid, lambda row, column: f"line {rows[row].line}, column {span[column] + 1}")

    chip_names = names[span.start : span.stop]
    numbers = [re.findall(r"\d{1,9}", name) for name in chip_names]
    if len(set(map(_stem, chip_names))) == 1 and all(len(found) == 1 for found in numbers):
        order = np.argsort([int(found[0]) for found in numbers], kind="stable")
        grid, chip_names = grid[:, order], [chip_names[column] for column in order]
    firsts = {
        name: cell for column, (name, cell) in enumerate(zip(names, rows[0].cells, strict=False)) if column not in span
    }
    firsts |= {"": rows[-1].label} if rows[-1].label else {}
    axis = code_axis(grid, reading, _labelled_axis(chip_names, firsts), _hinted_axis(chip_names, firsts, len(rows)))
    if axis != "rows":
        return Contents(along(axis, grid, reading), label_prns(chip_names) if axis else ())
    outside = [column for column in range(len(names)) if column not in span]
    labels = {names[column]: ["".join(row.cells[column : column + 1]) for row in rows] for column in outside}
    return Contents(along(axis, grid, reading), label_prns([row.label for row in rows]) or column_prns(labels))


def _stem(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def _chip_columns(names: list[str], rows: list[Row]) -> range:
    """The columns left when labels are taken from both edges. What might be spoiled chips stays, to be refused."""
    stem, count = Counter(map(_stem, names)).most_common(1)[0]
    chip_stem = stem if stem and count > 1 else None

    def is_label(column: int) -> bool:
        if _stem(name := names[column]) == chip_stem:
            return False
        cells = ["".join(row.cells[column : column + 1]).strip() for row in rows]
        values = [value.real for value in map(number, cells) if value is not None and value == value]
        chips, distinct = sum(map(is_chip, cells)), len(set(cells)) == len(cells)
        if name and chip_stem and (_CHIP_WORD.search(chip_stem) or not chips):
            return True
        if any(names) and (_COUNTER.fullmatch(name) or _CODE_WORD.search(name)) and distinct and any(cells):
            return True
        if len(values) == len(cells):
            rising = len(cells) > 1 and values[0] >= 0 and all(a < b for a, b in pairwise(values)) and column == 0
            counts = column == 0 and distinct and len(cells) > 1 and min(values) > 1  # PRNs in any order
            return chips < len(cells) and (rising or counts or len(set(values)) > 4 or bool(name and not chips))
        words = [
            cell for cell in cells if number(cell) is None and re.match(r"\W*[^\W\d](?!.*[ :=(\[]-?[01]\W*$)", cell)
        ]
        return bool(words) and len(words) == len(cells) - cells.count("") and (len(cells) > 1 or len(words[0]) > 1)

    start, stop = 0, len(names)
    while stop - start > 1 and is_label(start):
        start += 1
    while stop - start > 1 and is_label(stop - 1):
        stop -= 1
    return range(start, stop)


def _labelled_axis(chip_names: list[str], labels: dict[str, str]) -> Axis | None:
    """Where the codes lie, if words such as PRN or chip say so. `labels` has each label column's first cell."""
    axes: set[Axis] = set()
    for word in (f"{name} {cell}" for name, cell in labels.items()):
        if _CHIP_WORD.search(word):
            axes.add("columns")
        elif _CODE_WORD.search(word):
            axes.add("rows")
    if len(chip_names) == 1 and "rows" in axes:
        raise InputError("each row has one chip and a code's label: give each code a row or a column of its own")
    if len(chip_names) > 1 and all(map(_CHIP_WORD.search, chip_names)):
        return "rows"
    if not axes and all(map(_CODE_WORD.search, chip_names)):
        return "columns"
    return axes.pop() if len(axes) == 1 else None


def _hinted_axis(chip_names: list[str], labels: dict[str, str], height: int) -> Axis | None:
    """Labels in other words, or numbers from 1, are those of codes if only the shorter axis has them."""
    on_rows = any(cell.strip() not in ("", "0") for cell in labels.values())
    on_columns = any(chip_names) and chip_names[0] != "0"
    if on_rows and not on_columns and height < len(chip_names):
        return "rows"
    return "columns" if on_columns and not on_rows and len(chip_names) < height else None


def csv_text(family: LabelledFamily) -> bytes:
    """A plain table, which spreadsheets and pandas read with no options. So it has no room for a record."""
    lines = [",".join(["prn", *(f"chip_{index + 1}" for index in range(family.chips.shape[1]))])]
    lines += [",".join(map(str, [prn, *code.tolist()])) for prn, code in zip(family.prns, family.chips, strict=True)]
    return "\n".join([*lines, ""]).encode()
