"""What a user can say about a file, and the rules that turn any grid of numbers into a family."""

from collections.abc import Callable, Iterable
from itertools import islice
from statistics import mode
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, InstanceOf, field_validator

from spreadsearch.codes.family import MAX_LENGTH, MAX_SIZE, Family, check_shape
from spreadsearch.codes.formats.text import Row
from spreadsearch.codes.modulation import Modulation
from spreadsearch.codes.prns import parse_prns
from spreadsearch.codes.registers import as_chips
from spreadsearch.errors import InputError
from spreadsearch.settings import Settings
from spreadsearch.units import hertz

Axis = Literal["rows", "columns"]
Digits = Literal["hex", "octal", "binary", "decimal"]

FORMAT_VERSION = 1
VERSION_KEY = "spreadsearch_family"  # marks our own files, and holds their format version
CLEAR_RATIO = 10  # an axis this many times the other holds the chips


class Reading(Settings):
    """What a name or a file may leave open."""

    length: int | None = Field(None, ge=2)
    size: int | None = Field(None, ge=1)
    padding: Literal["end", "front"] | None = None
    codes_in: Axis | None = None
    variable: str | None = None
    digits: Digits | None = None
    seed: int = Field(0, ge=0)
    prn: tuple[int, ...] | None = None  # empty for all that there are
    chip_rate: float | None = Field(None, gt=0)
    modulation: InstanceOf[Modulation] | None = None
    checksum: Literal["ignore"] | None = None

    @field_validator("prn", mode="before")
    @classmethod
    def _listed(cls, prns: Any) -> tuple[int, ...]:
        if isinstance(prns, str) and prns.lower() == "all":
            return ()
        listed = ",".join(map(str, islice(prns, MAX_SIZE + 1))) if isinstance(prns, Iterable) else str(prns)
        return parse_prns(prns if isinstance(prns, str) else listed)

    @field_validator("chip_rate", mode="before")
    @classmethod
    def _in_hertz(cls, rate: Any) -> Any:
        return hertz("the rate", rate) if isinstance(rate, str) else rate

    @field_validator("modulation", mode="before")
    @classmethod
    def _parsed(cls, text: Any) -> Modulation:
        return Modulation.parse(text)


def check_version(version: object) -> None:
    if str(version) != str(FORMAT_VERSION):
        raise InputError(f"its format is version {version}, not {FORMAT_VERSION}: upgrade spreadsearch to read it")


class LengthNeeded(InputError):
    """The file could be read with the right length, which another family may supply."""


def check_widths(rows: list[Row], widths: list[int], unit: str) -> None:
    usual = mode(widths)
    for row, width in zip(rows, widths, strict=True):
        if width != usual:
            raise LengthNeeded(
                f"line {row.line}: {width} {unit}, where line {rows[widths.index(usual)].line} has {usual}; "
                "mend it or, if codes run over several lines, give --length"
            )


def chosen_variable(
    likely: list[str], possible: Iterable[str], variable: str | None, kind: str, option: str = "--variable"
) -> str:
    """The one the user named, else the only likely one."""
    names = list(possible)
    chosen = likely if variable is None else [name for name in names if variable in (name, name.rpartition(".")[2])]
    if not names:
        raise InputError(f"it holds no {kind} of numbers: check the file")
    if len(chosen) != 1:
        cause = f"more than one {kind} could be meant" if chosen else f"it has no {kind} named {variable!r}"
        raise InputError(f"{cause}: give {option} {' or '.join(chosen or names):.300}")
    return chosen[0]


def end_to_end(chips: Family, length: int | None) -> Family:
    """Flat chips as codes of `length`. If that does not divide them, it may be meant for another family."""
    if (length is None or chips.size % length) and chips.size > MAX_LENGTH:
        raise LengthNeeded(f"its {chips.size} chips are too many for one code: give a --length that divides them")
    return chips.reshape(-1, length if length and chips.size % length == 0 else chips.size)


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


def code_axis(grid: Family, reading: Reading, labelled: Axis | None = None, hinted: Axis | None = None) -> Axis | None:
    """Where a grid's codes lie, or None if they stand end to end in its only row or column.

    The first of these settles it: the option, labels, the length, the shape, a hint.
    """
    rows, columns = grid.shape
    axis = reading.codes_in or labelled
    if min(rows, columns) == 1 and axis != ("columns" if rows == 1 else "rows"):
        split = reading.length and reading.length < grid.size and grid.size % reading.length == 0
        return None if split or grid.size > MAX_LENGTH else "rows" if rows == 1 else "columns"
    if axis is None and rows != columns:
        if reading.length in (rows, columns):
            axis = "rows" if reading.length == columns else "columns"
        elif max(rows, columns) >= CLEAR_RATIO * min(rows, columns):
            axis = "rows" if rows < columns else "columns"
    axis = axis or hinted
    if axis is None:
        raise InputError(
            f"{rows} rows by {columns} columns could hold a code in each row or in each column: "
            "give --codes-in rows or --codes-in columns"
        )
    return axis


def along(axis: Axis | None, grid: Family, reading: Reading) -> Family:
    """One code a row."""
    if axis is None:
        return end_to_end(grid, reading.length)
    family = grid if axis == "rows" else grid.T
    check_shape(*family.shape)
    return np.ascontiguousarray(family)
