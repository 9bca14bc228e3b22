"""Tables with one chip a cell: telling the chips from the headers and label columns around them."""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from spreadsearch.codes.family import Family
from spreadsearch.codes.formats.reading import Axis, Reading, chips_of, oriented
from spreadsearch.errors import InputError

_CODE_WORD = re.compile(r"(?<![a-z])(prn|code|sv|svid|svn|sat|satellite|seq|sequence|user)s?(?![a-z])")
_CHIP_WORD = re.compile(r"(?<![a-z])(chip|bit|sample|time)s?(?![a-z])")
_COUNTER = re.compile(r"|id|no\.?|n|#|number|index|unnamed: \d+|__index_level_\d+__")
_MISSING = re.compile(r"n/?a|null|none|-|\?|#[a-z/0]+[!?]?")


@dataclass
class Row:
    place: str
    cells: list[str]


@lru_cache(maxsize=4096)
def number_in(cell: str) -> float | None:
    """The value of a cell: NaN if it marks a missing number, None if it is text or empty."""
    text = unicodedata.normalize("NFKC", cell).strip().lower().replace("−", "-").replace(",", ".")
    try:
        return float(text)
    except ValueError:
        return math.nan if _MISSING.fullmatch(text) else {"true": 1.0, "false": 0.0}.get(text)


@lru_cache(maxsize=4096)
def is_chip(cell: str) -> bool:
    return number_in(cell) in (0, 1, -1) and not re.match(r"\s*0[\dE]\d*\s*$", cell)  # 01 and 0E5 are digit strings


def is_name(cell: str) -> bool:
    """Text that could name a code, unlike a chip that was mistyped or has a word before it."""
    text = cell.strip().lower()
    spoiled = not re.search(r"[^\W\d]", text) or (is_chip(text.rpartition(" ")[2]) and not _CODE_WORD.search(text))
    return number_in(text) is None and not spoiled


def read_table(header: list[str], rows: list[Row], reading: Reading) -> Family:
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    names = [name.strip().lower() for name in header]
    names = [""] * (width - len(names) == 1) + names  # R leaves out the name of its label column
    width = max(width, len(names))
    names += [""] * (width - len(names))
    span, labels = _chip_columns(names, rows)
    for row in rows:
        if not span.stop <= len(row.cells) <= width:
            raise InputError(f"{row.place}: {len(row.cells)} values, where the table has {width} columns")

    grid = np.empty((len(rows), len(span)), np.int8)
    for row, chips in zip(rows, grid, strict=True):
        cells = row.cells[span.start : span.stop]
        values = {cell: int(number_in(cell) or 0) for cell in set(cells) if is_chip(cell)}
        try:
            chips[:] = [values[cell] for cell in cells]
        except KeyError as stray:
            column = span[cells.index(stray.args[0])] + 1
            what = f"{stray.args[0]!r:.40}" if stray.args[0].strip() else "an empty cell"
            raise InputError(f"{row.place}, column {column}: {what} is not a chip; use 0/1 or ±1") from None
    grid = chips_of(grid, lambda row, column: f"{rows[row].place}, column {span[column] + 1}")

    chip_names = names[span.start : span.stop]
    numbers = [re.findall(r"\d{1,9}", name) for name in chip_names]
    if len(set(map(_stem, chip_names))) == 1 and all(len(found) == 1 for found in numbers):
        grid = grid[:, np.argsort([int(found[0]) for found in numbers], kind="stable")]
    firsts = {names[column]: rows[0].cells[column] for column in labels if column < len(rows[0].cells)}
    return oriented(grid, reading, _labelled_axis(chip_names, firsts), _hinted_axis(chip_names, firsts, len(rows)))


def _stem(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def _chip_columns(names: list[str], rows: list[Row]) -> tuple[range, list[int]]:
    """The columns left when labels are taken from both edges, and the labels."""
    stem, count = Counter(map(_stem, names)).most_common(1)[0]
    chip_stem = stem if stem and count > 1 else None

    def is_label(column: int, leading: bool) -> bool:
        cells = [row.cells[column].strip() if column < len(row.cells) else "" for row in rows]
        name, chips = names[column], sum(map(is_chip, cells))
        if _stem(name) == chip_stem:
            return False
        if (not any(cells) and len(cells) > 1) or (len(cells) > 2 and 2 * chips < len(cells)):
            return True
        if name and (chips == 0 or _CHIP_WORD.search(chip_stem or "")):
            return True
        # Too few rows to outvote the values 0 and 1, so a label must be named or count upwards.
        distinct = len(set(cells)) == len(cells)
        if any(names) and (_COUNTER.fullmatch(name) or _CODE_WORD.search(name)):
            return distinct
        numbers = [value for value in map(number_in, cells) if value is not None and value >= 0 and value.is_integer()]
        counting = len(numbers) == len(cells) and numbers == sorted(numbers)
        return leading and distinct and chips < len(cells) and (counting or all(map(is_name, cells)))

    start, stop = 0, len(names)
    while stop - start > 1 and is_label(start, leading=start == 0):
        start += 1
    while stop - start > 1 and is_label(stop - 1, leading=False):
        stop -= 1
    return range(start, stop), [*range(start), *range(stop, len(names))]


def _labelled_axis(chip_names: list[str], labels: dict[str, str]) -> Axis | None:
    """Where the codes lie, if words such as PRN or chip say so. `labels` has each label column's first cell."""
    axes: set[Axis] = set()
    for word in (f"{name} {cell.lower()}" for name, cell in labels.items()):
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
