"""The PRN numbers in the labels of a file. Each function gives a number for every code, or none at all."""

import re
from collections.abc import Mapping, Sequence

from spreadsearch.codes.formats.text import CODE_WORDS, number
from spreadsearch.codes.prns import MAX_PRN
from spreadsearch.errors import InputError

# The surest words first: a table may have both a PRN and a satellite's serial number.
_NAMES = [
    re.compile(rf"(?<![a-z])(?:{words})(?![a-z])", re.IGNORECASE)
    for words in ("prns?|prn(?:id|no|num|list)", "sv|svid|sat|satellite", rf"(?:{CODE_WORDS})s?", r"^(?:id|no|number)$")
]
_NUMBER = r"([0-9]{1,6})(?:\.0*)?(?![\w.-]*[0-9])"
_AFTER_WORD = re.compile(r"(?<![a-z])(?:prn|sv|svid)(?:[ _.#=:-]|no|id|number)*[a-z]?([0-9]{1,6})(?![0-9])", re.I)
_LAST = re.compile(rf"(.*?)(?<![0-9]){_NUMBER}\W*")
_REMARKED = re.compile(
    r"(?<![a-z])(?:prn|sv|svid)[ _#=:\"]*([0-9]{1,6})(?![0-9]| *(?:-|\.\.|to) *(?:prn)? *[0-9])", re.I
)


def label_prns(labels: Sequence[str], named: bool = False) -> list[int]:
    """From labels such as `PRN 7 (pilot)`, `Code No 7`, `G07` or `7`.

    Unless they are `named` as PRNs, or say so, numbers that include 0 or that repeat are an index or something else.
    """
    if any(len(label) > 100 for label in labels):
        return []
    labels = [_plain_number(label) or label for label in labels]
    if all(worded := [_AFTER_WORD.search(label) for label in labels]):
        return [int(match[1]) for match in worded if match]
    matches = [match for label in labels if (match := _LAST.fullmatch(label.strip('" ')))]
    if len(matches) < len(labels) or len({match[1].lower() for match in matches}) > 1:
        return []
    prns = [int(match[2]) for match in matches]
    return prns if named or (0 not in prns and len(set(prns)) == len(prns)) else []


def column_prns(columns: Mapping[str, Sequence[str]]) -> list[int]:
    """From the column that is named for them, or else one with no name, or one whose cells say `PRN`."""
    for rank, words in enumerate(_NAMES):
        for name, cells in columns.items():
            if words.search(name) and (prns := label_prns(cells, named=rank == 0)):
                return prns
    for name, cells in columns.items():
        if (not name or name in ("name", "label") or _AFTER_WORD.search(cells[0])) and (prns := label_prns(cells)):
            return prns
    for name, cells in columns.items():
        if _NAMES[0].search(name):
            _refuse_stray(name, cells)
    return []


def _plain_number(label: str) -> str | None:
    """A PRN however it is written: numpy.savetxt makes 2.010e+02 of 201."""
    value = number(label)
    return str(int(value)) if isinstance(value, float) and value.is_integer() and 0 <= value <= MAX_PRN else None


def _refuse_stray(name: str, cells: Sequence[str]) -> None:
    """Among numbers, one bad cell must not quietly number every code from 1."""
    strays = [cell for cell in cells if not _plain_number(cell)]
    if 0 < len(strays) <= len(cells) / 2:
        raise InputError(
            f"code {cells.index(strays[0]) + 1} has {strays[0]!r:.40} under {name:.40}, which is no PRN: "
            "mend it, or rename that column to number the codes from 1"
        )


def remarked_prns(text: str, first_line: int, last_line: int, size: int) -> list[int]:
    """From remarks or names such as `/* PRN 7 */` and `prn7`, if the lines of a table have one for each code."""
    lines = text.split("\n", last_line)[max(first_line - 3, 0) : last_line]
    found = [int(match[1]) for line in lines if (match := _REMARKED.search(line[:100] + " " + line[100:][-100:]))]
    return found if len(found) == size else []
