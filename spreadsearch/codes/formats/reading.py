"""What a user can say about a file, and the rules that turn any grid of numbers into a family."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from spreadsearch.codes.family import Family, check_shape
from spreadsearch.codes.registers import as_chips
from spreadsearch.errors import InputError
from spreadsearch.settings import Settings

Axis = Literal["rows", "columns"]

FORMAT_VERSION = 1
VERSION_KEY = "spreadsearch_family"  # marks our own files, and holds their format version
CLEAR_RATIO = 10  # an axis this many times the other holds the chips
# What opens a remark in text. A # may also be part of a label, a column's name, or a spreadsheet's #N/A.
REMARK = r"(?:#(?![\d,;\t]|[A-Z/0]+[!?]|N/A)|%|//|/\*|```|~~~)"


class Reading(Settings):
    """What a name or a file may leave open."""

    length: int | None = Field(None, ge=2)
    size: int | None = Field(None, ge=1)
    padding: Literal["end", "front"] | None = None
    codes_in: Axis | None = None
    variable: str | None = None
    seed: int = Field(0, ge=0)


def check_version(version: object) -> None:
    if str(version) != str(FORMAT_VERSION):
        raise InputError(f"its format is version {version}, not {FORMAT_VERSION}: upgrade spreadsearch to read it")


def _row_and_column(row: int, column: int) -> str:
    return f"row {row + 1}, column {column + 1}"


def chips_of(grid: NDArray[Any], place: Callable[[int, int], str] = _row_and_column) -> Family:
    """±1 chips from a grid that is all ±1, or all logic levels."""
    if grid.dtype.kind not in "biuf":
        raise InputError(f"chips must be real numbers, all 0/1 or all ±1, not {grid.dtype}")
    if grid.dtype.kind == "b":
        return as_chips(grid)
    zeros, negatives = grid == 0, grid == -1
    logic = np.count_nonzero(zeros) > np.count_nonzero(negatives)
    stray = ~((zeros if logic else negatives) | (grid == 1))
    if stray.any():
        row, column = divmod(int(stray.argmax()), grid.shape[1])
        levels = "0 or 1" if logic else "+1 or -1"
        raise InputError(f"{place(row, column)}: {grid[row, column]:g} is not a chip; the others are {levels}")
    return as_chips(grid) if logic else grid.astype(np.int8)


def oriented(grid: Family, reading: Reading, labelled: Axis | None = None, hinted: Axis | None = None) -> Family:
    """One code a row. The first of these settles it: the option, labels, the length, the shape, a hint."""
    rows, columns = grid.shape
    axis = reading.codes_in or labelled
    if axis is None and rows != columns:
        if reading.length in (rows, columns):
            axis = "rows" if reading.length == columns else "columns"
        elif min(rows, columns) == 1 or max(rows, columns) >= CLEAR_RATIO * min(rows, columns):
            axis = "rows" if rows < columns else "columns"
    axis = axis or hinted
    if axis is None:
        raise InputError(
            f"{rows} rows by {columns} columns could hold a code in each row or in each column: "
            "give --codes-in rows or --codes-in columns"
        )
    family = grid if axis == "rows" else grid.T
    check_shape(*family.shape)
    return np.ascontiguousarray(family)
