"""A family from text: finding where each code starts and ends among labels, other columns and line breaks."""

import re
from itertools import pairwise
from statistics import mode

from spreadsearch.codes.family import MAX_LENGTH
from spreadsearch.codes.formats.digits import WORD_DIGITS, bare_digits, decode, digit_bits, digit_kind, fitting_widths
from spreadsearch.codes.formats.hardware import coe_table, mem_table, vhdl_table
from spreadsearch.codes.formats.labels import column_prns, label_prns, remarked_prns
from spreadsearch.codes.formats.reading import (
    VERSION_KEY,
    Digits,
    LengthNeeded,
    Reading,
    check_version,
    chosen_variable,
)
from spreadsearch.codes.formats.record import Contents, split_records
from spreadsearch.codes.formats.source import text_table
from spreadsearch.codes.formats.table import is_chip, read_chip_table
from spreadsearch.codes.formats.text import NUMBERED, Row, Table, header, plain_table, without_counter, without_remarks
from spreadsearch.errors import InputError

PAGE_WIDTH = 132
# The first line of our own listings and tables, or the first lines of our C headers.
_HEADING = re.compile(
    rf"{VERSION_KEY} (?P<version>\d+)"
    r"(?:: (?P<in_c>logic[^{]{0,900}_SIZE )?(?P<size>\d{1,9})(?: codes of |\n.*_LENGTH )(?P<length>\d{1,9})"
    r"(?: chips, (?P<binary>binary)?(?P<front>hex, zeros at the front)?)?)?"
)


def read_text(text: str, suffix: str, reading: Reading) -> Contents:
    text, records = split_records(text)
    headings = list(_HEADING.finditer(text))  # several, if files were joined
    for heading in headings:
        check_version(heading["version"])
    stated = headings[0] if headings and headings[0]["size"] else None
    if stated:
        layout = {"padding": "front" if stated["front"] else "end", "digits": "binary" if stated["binary"] else "hex"}
        reading = Reading.parse({"length": stated["length"], **layout})
    table, digits = _table(text, suffix, reading, stated)
    chips, prns, _ = _contents(table, text, reading.model_copy(update={"digits": digits}))
    size = sum(int(heading["size"] or 0) for heading in headings)
    if stated and chips.shape != (size, reading.length):
        raise InputError(
            f"it has {len(chips)} codes of {chips.shape[1]} chips, but its header says {size} of {reading.length}: "
            "copy it again or, if you changed it, correct the header"
        )
    return Contents(chips, prns, records)


def _table(text: str, suffix: str, reading: Reading, heading: re.Match[str] | None) -> tuple[Table, Digits | None]:
    """With the kind of its digits, if the file or the user has stated it."""
    if suffix == ".coe":
        table, digits = coe_table(text)
        return table, digits or reading.digits
    if suffix in (".vhd", ".vhdl"):
        return vhdl_table(text, reading.variable)
    if suffix == ".mem" and not heading:
        return mem_table(text), reading.digits
    if not heading:
        return text_table(text, suffix, reading.variable), reading.digits
    if heading["in_c"]:
        return text_table(text.partition("static inline")[0], ".h", None), reading.digits
    # Under any title, every line is a code, even one that looks like a word.
    title = text[: text.rfind("\n", 0, heading.start()) + 1]
    return plain_table(without_remarks("\n" * title.count("\n") + text[len(title) :]), titled=False), reading.digits


def _contents(table: Table, text: str, reading: Reading) -> Contents:
    """Codes with no labels of their own may have them in remarks."""
    rows = list(table.rows)
    chips, prns, _ = _labelled_codes(table, rows, reading)
    prns = prns or (label_prns(table.keys) if len(table.keys) == len(chips) else ())
    return Contents(chips, prns or remarked_prns(text, rows[0].line, rows[-1].line, len(chips)))


def _labelled_codes(table: Table, rows: list[Row], reading: Reading) -> Contents:
    cells = [cell for row in rows[:20] for cell in row.cells[:50] if cell.strip('" ')]
    if not cells:
        raise InputError("no codes found: expected hex, lines of 0 and 1, or a table of 0/1 or ±1")
    if all(len(row.cells) == 1 for row in rows) and not is_chip(cells[0]) and any(row.closed for row in rows):
        opens = [True, *(row.closed for row in rows)]  # a comma ends a wrapped code
        rows = [row._replace(label=row.label or "," * first) for row, first in zip(rows, opens, strict=False)]
    numbers = [row.label.rstrip(":= \t") for row in rows if NUMBERED.match(row.label)]
    if len(set(numbers)) < len(numbers):
        raise InputError(f"{mode(numbers)!r} labels more than one code: keep one table in the file, each code numbered")
    under_labels = any(row.label for row in rows[1:]) and not all(row.label and row.cells for row in rows)
    strings = sum(bool(re.search(r"(?<![.,\w])\w*[\da-fA-F]{7}", cell)) for cell in cells)
    if not reading.digits and 3 * sum(map(is_chip, cells)) >= len(cells) and 2 * strings < len(rows[:20]):
        return read_chip_table(Table(_by_label(rows)) if under_labels else table._replace(rows=rows), reading)
    labels = [row.label for row in rows if row.label]
    if labels and not rows[0].label and table.titles:  # the first label looks like a title
        labels.insert(0, " ".join(table.titles[-1]))
    prns = label_prns(labels)
    if not under_labels:
        prns = prns or _prns_beside(table, rows)
        rows = _code_columns(table, without_counter(rows), reading.variable)
    rows, kind = bare_digits(rows, reading.digits)
    kind = kind or digit_kind("".join("".join(row.cells) for row in rows))
    word = len(rows[0].cells[0]) if len(rows[0].cells) > 1 and table.separator == "," else 1
    whole = any(row.label for row in rows[1:])
    chips = decode(_by_label(rows) if whole else _codes(table, rows, kind, word, reading.length), kind, reading, word)
    return Contents(chips, prns if len(prns) == len(chips) else ())


def _prns_beside(table: Table, rows: list[Row]) -> list[int]:
    """From the short columns beside strings of digits."""
    width = len(rows[0].cells)
    if max(map(len, rows[0].cells), default=0) <= WORD_DIGITS and not any(header(table, width)):
        return label_prns([row.label for row in without_counter(rows)])  # the first group of digits is no label
    columns = list(enumerate(header(table, width)[-width:]))[::-1]  # so that the first of one name counts
    return column_prns({name: ["".join(row.cells[i : i + 1]) for row in rows] for i, name in columns})


def _by_label(rows: list[Row]) -> list[Row]:
    """Each label opens a code, which runs to the next."""
    starts = [index for index, row in enumerate(rows) if row.label or not index]
    return [_joined(rows[first:end]) for first, end in pairwise([*starts, len(rows)])]


def _joined(rows: list[Row]) -> Row:
    return Row(rows[0].line, [cell for row in rows for cell in row.cells], rows[0].label)


def _code_columns(table: Table, rows: list[Row], variable: str | None) -> list[Row]:
    """Short columns beside long strings of digits are labels and notes. Of several long ones, the user picks."""
    cells = [cell.strip('" uUL') for cell in max(reversed(rows), key=lambda row: len(row.cells)).cells]
    widest, names = max(map(len, cells), default=0), header(table, len(cells))[-len(cells) :]
    digits = r"[\da-fA-F]{2}" if table.separator and any(names) else r"[\da-fA-F]{2}[ \da-fA-F]{3}|^0[xb]"
    long = [i for i, cell in enumerate(cells) if (2 * len(cell) > widest or "0x" in cell) and re.search(digits, cell)]
    in_columns = table.separator or any(names)
    named = table.separator and len({re.sub(r"\d", "", names[i]) for i in long}) > 1
    if len(cells) < 2 or not long or (len(long) > 1 and not named and not (in_columns and widest > WORD_DIGITS + 2)):
        return rows  # groups of one code's digits
    if len(long) == len(cells) and len(rows) == 1:
        return [Row(rows[0].line, [cell], "code") for cell in rows[0].cells]
    if long == [0] and not in_columns:
        if all("".join(row.cells[1:]).isdigit() for row in rows):
            raise InputError(
                f"line {rows[-1].line}: {cells[1]!r:.40} may be digits or a column: join it, or add a comma"
            )
        return rows
    columns = {names[i] or str(i + 1): i for i in long}
    column = columns[chosen_variable(list(columns), columns, variable and variable.lower(), "column")]
    return [Row(row.line, row.cells[column : column + 1], "code") for row in rows]


def _codes(table: Table, rows: list[Row], kind: str, word: int, length: int | None) -> list[Row]:
    """Join wrapped lines, or split codes that stand end to end."""
    widths = [sum(map(len, row.cells)) for row in rows]
    uneven, total = min(widths) < widths[0], sum(widths)
    gaps = [index for index in range(1, len(rows)) if rows[index].line > rows[index - 1].line + 1]
    # Empty lines between equal blocks, or one label above several lines, may mark a code or mean nothing.
    blocks = bool(gaps) and gaps[0] > 1 and [*gaps, len(rows)] == list(range(gaps[0], len(rows) + 1, gaps[0]))
    labelled = bool(rows[0].label or (table.titles and NUMBERED.fullmatch(" ".join(table.titles[-1]).strip(": "))))
    if length is None:
        count = widths.index(min(widths)) + 1  # a short line ends a code only if that recurs: the file may be cut
        if uneven and widths == widths[:count] * max(len(widths) // count, 1 if labelled else 2):
            return [_joined(rows[first : first + count]) for first in range(0, len(rows), count)]
        if total > MAX_LENGTH and len(rows) == 1:
            raise LengthNeeded(f"its {total} digits are too many for one code: give --length")
        if table.wrapped or (not uneven and len(rows) > 1 and (blocks or labelled)):
            raise LengthNeeded("a code could be one line or a block of lines: give --length")
        return rows
    # Even lines are never split, nor long ones joined: the length may be meant for another family.
    sizes = [size for size in fitting_widths(length, kind, word) if total % size == 0]
    if len(rows) > 1 and not uneven:
        sizes = [
            size for size in sizes if size % max(widths[0], 1) == 0 and (blocks or labelled or widths[0] <= PAGE_WIDTH)
        ][:1]
    if not total or len(sizes) != 1 or sizes[0] in widths:
        return rows
    digits = "".join("".join(row.cells) for row in rows)
    digit_bits(rows, kind)  # while a stray digit can still be given its line
    return [Row(rows[0].line, [digits[start : start + sizes[0]]]) for start in range(0, total, sizes[0])]
