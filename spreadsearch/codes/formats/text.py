"""The one way from text to cells, and from cells to numbers, for families, samples and bits."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice, pairwise, takewhile
from operator import not_
from typing import NamedTuple

from spreadsearch.errors import InputError

SEPARATORS = ";\t|,"  # the first that stands between values, or else spaces
PROBE_ROWS, PROBE_WIDTH = 100, 400  # what decides the layout
CODE_WORDS = "prn|code|sv|svid|svn|sat|satellite|seq|sequence|user"
NUMBERED = re.compile(
    rf"[^,;:=\t|]{{0,40}}?(?<![a-z])(?:{CODE_WORDS}|no|number|id)(?:-|[ _.#]*)\d{{1,4}}\b(?: *\([^)]*\))?",
    re.IGNORECASE,
)

_SPELLING = {"\r\n": "\n", "\r": "\n", "\u200b": "", "\ufeff": "", "−": "-", "–": "-"}
_SPELLING |= dict.fromkeys("“”", '"') | dict.fromkeys("‘’", "'")
# A # may also be part of a label, a column's name, or a spreadsheet's #N/A.
_REMARK = re.compile(r"/\*(?s:.*?)\*/|//.*|#(?<!\S#)(?![\d,;\t]|[A-Z/0]+[!?]|N/A).*|%(?<!\S%).*|```.*|~~~.*")
_LABEL = re.compile(rf"""(?:{NUMBERED.pattern}|\s*\d+[.):](?=\s)|\s*"?[^\W\d][^,;:=]{{0,60}}(?=[:=]))"?[\s:=]*""", re.I)
_MISSING = re.compile(r"n/?a|null|none|\?|#[a-z/0]+[!?]?")
_HEX = re.compile(r"(?=.*[a-df])[\da-f]+|0x.*", re.IGNORECASE)
_NUMERAL = re.compile(r"[-+(]*(?:\.?\d.*|[Ol][\d.]*|)")  # even with a slip of the finger
_DATE = re.compile(r"\d+([-/:.])\d+\1\d")


class Row(NamedTuple):
    line: int
    cells: list[str]
    label: str = ""
    closed: bool = False  # by a comma or a semicolon at its end


class Table(NamedTuple):
    rows: Iterable[Row]  # may be read only once
    titles: tuple[list[str], ...] = ()  # the cells of the lines above the rows
    doubtful: bool = False  # the first row may be data, or the column numbers that pandas writes
    separator: str | None = ","  # None for spaces
    wrapped: bool = False  # the rows are one list, whose line breaks mean nothing
    keys: tuple[str, ...] = ()  # in source code, the name or key of each row, if each has its own


def decoded(content: bytes) -> str:
    if b"\0" in content:
        raise InputError("not UTF-8 text (pickles are never read): save it as UTF-8 or .npy, or name its format")
    text = unicodedata.normalize("NFKC", content.decode("utf-8-sig", errors="replace"))
    for written, meant in _SPELLING.items():
        text = text.replace(written, meant) if written[0] in text else text
    return text


def without_remarks(text: str) -> str:
    """Line numbers stay, and so does a line whose remark is nothing but a label, such as `# PRN 7`."""

    def rest(remark: re.Match[str]) -> str:
        words, alone = remark[0].strip("#%/*: "), text[remark.start() - 1 : remark.start()] in "\n"
        return words if alone and NUMBERED.fullmatch(words) else "\n" * words.count("\n")

    return _REMARK.sub(rest, text) if any(mark in text for mark in "#%/`~") else text


@lru_cache(maxsize=4096)
def number(cell: str, decimal: str | None = None) -> float | complex | None:
    """The value of a cell: NaN if it marks a missing number, None if it is text or empty."""
    word = cell.strip("\"' \t").lower()
    if decimal:
        word = word.replace(",."[decimal == ","], "")
    with suppress(ValueError):
        word = word.replace(",", ".")
        return complex(word.replace(" ", "").replace("i", "j")) if re.search(r"\d ?[ij]\)?$", word) else float(word)
    return math.nan if _MISSING.fullmatch(word) else {"true": 1.0, "false": 0.0}.get(word)


def decimal_mark(cells: list[str]) -> str:
    """The mark that some number shows to be the decimal one, since it cannot be grouping thousands there."""
    grouped = r"[-+]?[1-9]\d{0,2}(?:[%s]\d{3})+(?:[%s]\d*)?"
    marked = {mark: [cell.strip('" ') for cell in cells if mark in cell] for mark in ".,"}
    shown = [a for a, b in (".,", ",.") if not all(re.fullmatch(grouped % (a, b), cell) for cell in marked[a])]
    if len(shown) == 1 or (not marked[","] and len(marked["."]) in (0, len(cells))):
        return (shown or ["."])[0]
    raise InputError(
        f"{(marked[','] or marked['.'])[0]!r:.40} could have a decimal mark or a mark of thousands: "
        "give --decimal point or --decimal comma"
    )


def plain_table(text: str, separators: str = SEPARATORS, titled: bool = True) -> Table:
    """Lines of cells under any titles, in text with no remarks. A line may open with a label: `PRN 7` or `pilot:`."""
    probe = [line[:PROBE_WIDTH] for _, line in islice(_lines(text), PROBE_ROWS)]
    typical = max(probe[len(probe) // 2 :], key=lambda line: sum(map(str.isdigit, line)), default="")
    if not re.search(r",(?!0+(?![\w,.]))", text):
        separators = separators.replace(",", "")  # as in 1,0 for 1.0
    inner = _unlabelled(typical)[1].strip(f" {SEPARATORS}")
    inner = inner if re.search(f"[ {SEPARATORS}]", inner) else typical  # a single column may still end in a separator
    separator = next((mark for mark in separators if mark in inner), None)
    heads = [_cells(line, separator) for line in probe]
    start = _title_count(probe, heads, _cells(typical, separator)) if titled else 0
    indent = min((len(list(takewhile(not_, cells))) for cells in heads[start:]), default=0)  # empty columns
    numbered = _numbers_the_columns([cells[indent:] for cells in heads[start:]]) if titled else False

    def rows() -> Iterator[Row]:
        for index, (place, line) in enumerate(_lines(text)):
            label, rest = _unlabelled(line) if index >= start + bool(numbered) else ("", line)
            cells = _cells(rest, separator)
            cells = cells[indent:] if indent and not any(cells[:indent]) else cells
            yield Row(place, cells, label, line.rstrip()[-1:] in ",;")

    remaining = rows()
    titles = tuple(row.cells for row in islice(remaining, start + bool(numbered)))
    return Table(remaining, titles, numbered is None, separator)


def without_counter(rows: list[Row]) -> list[Row]:
    """A first column that counts up by one is a label. Two rows show that only beside a longer cell."""
    firsts = [row.cells[0].strip('" ') if len(row.cells) > 1 else "" for row in rows]
    whole = all(re.fullmatch(r"[0-9]{1,9}", first) for first in firsts)
    counts = whole and all(int(a) + 1 == int(b) for a, b in pairwise(firsts))
    if counts and (len(rows) > 2 or all(len(row.cells[0]) + 2 < len(row.cells[1]) for row in rows)):
        return [Row(row.line, row.cells[1:], row.cells[0]) for row in rows]
    return rows


def _numbers_the_columns(heads: list[list[str]]) -> bool | None:
    """Whether the first row is a header of numbers, as pandas writes. None if it could as well be data."""
    first, *below = [[cell.strip() for cell in cells[: PROBE_WIDTH // 8]] for cells in heads] or [[]]
    if not first or not below or [cells[:1] for cells in heads[:3]] == [["0"], ["1"], ["2"]]:  # an index column
        return False
    corner = number(first[0]) is None
    numbers, origin = first[corner:], int(first[-1] != "1" and "0" not in first)
    if not numbers or numbers != [str(origin + n) for n in range(len(numbers))]:
        return False
    if corner:
        return numbers[-1] not in "01" or (not first[0] and any(below[0][:1]))
    return None if {cell for cells in below for cell in cells}.issuperset(numbers) else True


def header(table: Table, width: int) -> list[str]:
    """The columns' names, in lower case: empty ones if there are none."""
    fitting = [cells for cells in reversed(table.titles) if abs(len(cells) - width) <= 1]
    names = [name.strip().lower() for name in max(fitting, key=lambda cells: len(set(cells)), default=[])]
    return [""] * (width - len(names)) + names  # R leaves out the name of its label column


def stray(row: Row, column: int, expected: str) -> InputError:
    cell = row.cells[column].strip() if column < len(row.cells) else ""
    found = f"{cell!r:.40}" if cell else "an empty cell"
    return InputError(
        f"line {row.line}, column {column + 1}: {found} is not {expected}; mend it, or start a remark with #"
    )


def _lines(text: str) -> Iterator[tuple[int, str]]:
    lines = (line[0][:-1] if line[0][-1] == "\n" else line[0] for line in re.finditer(r".+\n?|\n", text))
    return ((place, line) for place, line in enumerate(lines, 1) if line == '""' or line.strip(f'" \f{SEPARATORS}'))


def _unlabelled(line: str) -> tuple[str, str]:
    label = _LABEL.match(line, endpos=100) if line[:60].strip("-+0123456789,. ") or ". " in line[:7] else None
    return (label[0], line[label.end() :].lstrip(f" {SEPARATORS}")) if label else ("", line)


def _cells(line: str, separator: str | None) -> list[str]:
    line = line.rstrip(f" {SEPARATORS}")
    if separator is None:  # MATLAB writes 1 + 2i
        line = re.sub(r" (?<=\d )([-+]) (?=[\d.e+-]+[ij])", r"\1", line) if "i" in line or "j" in line else line
        return [cell.strip('"') for cell in line.split()] if '"' in line else line.split()
    with suppress(csv.Error):
        if '"' in line:
            return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.split(separator) if line else []


def _title_count(lines: list[str], heads: list[list[str]], typical: list[str]) -> int:
    """A title has words. A row of the table's own shape, or a long one mostly of digits, is data however spoiled."""
    in_hex = any(
        len(word) > 1 and _HEX.fullmatch(word) for word in re.findall(r"\w+", " ".join(lines[len(lines) // 2 :]))
    )
    usual, labels = _digits_and_words(typical, in_hex)

    def is_title(index: int) -> bool:
        digits, words = _digits_and_words(cells := heads[index], in_hex)
        if len(cells) == len(typical) and digits:
            if not digits.strip("-") and len(cells) > 1 and usual.strip("+-"):
                return True  # units
            if number(cells[0]) is not None or (8 * len(digits) >= len(usual) and len(words) <= len(labels) + 1):
                return False
        rest, other_words = _digits_and_words(re.split(r"[,;|]", _unlabelled(lines[index])[1]), in_hex)
        under_label = not other_words and 2 * len(rest) >= max(len(usual), 16)
        return bool(words) and not under_label and len(digits) < max(16, len("".join(words)))

    # Settings such as `Rate,4e6` have the shape of data, and are told by the header that follows them.
    parts = takewhile(lambda part: part[1] or not part[0], (_digits_and_words(cells, in_hex) for cells in heads))
    named = max((n for n, (digits, words) in enumerate(parts, 1) if words and not digits and not labels), default=0)
    count = named + len(list(takewhile(is_title, range(named, len(heads)))))
    # Under the header of a single column, `about 3` is its first value.
    spoiled = named and len(typical) == 1 and [*map(len, heads[named - 1 : count])] == [1, 2]
    return named if spoiled and not _unlabelled(lines[named])[0] else count


def _digits_and_words(cells: list[str], in_hex: bool) -> tuple[str, list[str]]:
    digits, words = "", []
    for word in " ".join(cells).replace('"', " ").replace("'", " ").split():
        spoiled = 4 * len(re.findall(r"[\da-fA-F]", word)) >= 3 * len(word) >= 12 and not word.isalpha()
        like_digits = spoiled or _NUMERAL.fullmatch(word) or (in_hex and _HEX.fullmatch(word))
        if number(word) is not None or (like_digits and not _DATE.match(word)):
            digits += word
        else:
            words.append(word)
    return digits, words
