"""Finding the codes in a listing of digits, among its titles, labels, quotes and line breaks."""

import re
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from spreadsearch.codes.family import Family
from spreadsearch.codes.formats.digits import HEADING, Digits, decode, fits, is_binary
from spreadsearch.codes.formats.reading import REMARK, Reading, check_version
from spreadsearch.errors import InputError

GROUP = 16  # digits in a byte or a word; a longer field is a whole code
PAGE_WIDTH = 132
LABEL_WIDTH = 80

_COMMENT = re.compile(rf"(?:^|\s){REMARK}.*")
_NUMBERED = re.compile(
    r"[^,;:=]*?(?<![a-z])(?:prn|code|sv|svid|svn|sat|satellite|seq|sequence|no|number|id)[ _.#=-]*\d{1,4}\b"
    r"(?:\s*\([^)]*\))?",
    re.IGNORECASE,
)
_NAMED = re.compile(r"[^,;:=]*[:=]")
_FIELD_END = re.compile(r"""[,;\t|]|(?<=[\]})])\s*(?=[\[{(])""")
_TOKEN = re.compile(r"""[^\s,;:=|"'“”‘’()[\]{}\\]+""")
_HEX = re.compile(r"(?:0x)?([0-9a-f]+)", re.IGNORECASE)
_NOT_HEX = re.compile(r"[^0-9a-f]", re.IGNORECASE)


@dataclass
class _Piece(Digits):
    labelled: bool = False  # so it starts a code
    closed: bool = False  # by the comma of a list
    paragraph: int = 0


def read_listing(lines: list[str], reading: Reading) -> Family:
    pieces = _pieces(lines)
    if not any(piece.text for piece in pieces):
        raise InputError("no codes found: expected hex, lines of 0 and 1, or a table of 0/1 or ±1")
    binary = is_binary("".join(piece.text for piece in pieces))
    if heading := next(filter(None, map(HEADING.search, lines)), None):
        check_version(heading["version"])
        if heading["length"]:
            binary = heading["kind"] == "binary"
            reading = reading.model_copy(update={"length": int(heading["length"]), "padding": "end"})
    return decode(_codes(pieces, reading.length, binary), reading, binary)


def _pieces(lines: list[str]) -> list[_Piece]:
    pieces: list[_Piece] = []
    titles: list[tuple[int, str]] = []
    paragraph, labels, begun = 0, 0, False
    for number, line in enumerate(lines, 1):
        numbered, named, rest = _split_label(line)
        found = _line_pieces(rest, f"line {number}", labels + 1)
        if found is None and begun:
            raise _stray(number, rest)
        if found is None:
            titles.append((number, rest))
        elif numbered and not found:
            found = [_Piece(f"line {number}", "")]
        if not found:
            paragraph += 1
            if pieces and "," in rest:
                pieces[-1].closed = True
            continue
        found[0].labelled |= numbered or named
        labels += found[0].labelled
        begun |= bool(found[0].text)
        pieces += [replace(piece, paragraph=paragraph) for piece in found]
    width = next((len(piece.text) for piece in pieces if piece.text), 1)
    for number, title in titles:  # a first code with a stray digit must not pass for a title
        text = "".join(_TOKEN.findall(title))
        if 4 * len(_NOT_HEX.sub("", text)) >= 3 * max(len(text), width) or re.match(r"\W*0*1\"?[,;\t]", title):
            raise _stray(number, title)
    return pieces


def _split_label(line: str) -> tuple[bool, bool, str]:
    """Whether the line opens with a label like `Code No 1`, or else like `pilot:`, and the rest without remarks."""
    bare = _COMMENT.sub("", line)
    if numbered := _NUMBERED.match(bare, endpos=LABEL_WIDTH):
        return True, False, bare[numbered.end() :]
    if not _TOKEN.search(bare) and _NUMBERED.fullmatch(line.rstrip(" \t:*/")[:LABEL_WIDTH]):
        return True, False, ""  # a remark that is nothing but a label
    named = _NAMED.match(bare, endpos=LABEL_WIDTH)
    return False, bool(named), bare[named.end() :] if named else bare


def _line_pieces(line: str, place: str, next_label: int) -> list[_Piece] | None:
    """The digits on a line, less any label or other column. None if the line is words."""
    fields = [tokens for field in _FIELD_END.split(line) if (tokens := _TOKEN.findall(field))]
    tokens = [token for field in fields for token in field]
    if not tokens:
        return []
    widest = max(tokens, key=len)
    labelled = False
    if len(tokens) > 1 and "[" not in line and "{" not in line:
        short = max(len(widest) // 2, len(widest) - GROUP)
        # One long run among short words is a row of a table, unless a short one is the tail of the run.
        if sum(len(token) > short for token in tokens) == 1 and any(field[-1] == widest for field in fields):
            fields, labelled = [[widest]], True
        elif len(tokens[0]) < len(tokens[1]) and tokens[0] in (str(next_label), f"{next_label}.", f"{next_label:02}"):
            fields, labelled = [tokens[1:]], True
    matches = [[_HEX.fullmatch(token) for token in field] for field in fields]
    if not all(all(field) for field in matches):
        return None
    texts = ["".join(match[1] for match in field if match) for field in matches]
    if not any(mark in line for mark in "\"'“‘") and len(widest.removeprefix("0x")) <= GROUP:
        return [_Piece(place, "".join(texts), labelled)]
    pieces = [_Piece(place, text, closed=True) for text in texts]
    pieces[0].labelled, pieces[-1].closed = labelled, line.rstrip().endswith((",", ";"))
    return pieces


def _stray(number: int, line: str) -> InputError:
    token = max((token for token in _TOKEN.findall(line) if not _HEX.fullmatch(token)), key=len, default=line)
    token = token.removeprefix("0x")
    start = stray.start() if (stray := _NOT_HEX.search(token)) else 0
    found = f"{token[start : start + 1]!r} in {token[max(start - 8, 0) : start + 9]!r}"
    return InputError(f"line {number}: {found} is not a hex or binary digit; mend it, or start a remark with #")


def _codes(pieces: list[_Piece], length: int | None, binary: bool) -> list[Digits]:
    """Join wrapped lines, going by labels and commas if there are any."""
    if any(piece.labelled for piece in pieces[1:]) or any(piece.closed for piece in pieces):
        return _joined(pieces, [True, *(piece.labelled or last.closed for last, piece in pairwise(pieces))])
    labelled = pieces[0].labelled  # a lone label may only be a title
    pieces = [piece for piece in pieces if piece.text]
    count = _lines_per_code(pieces, labelled, length, binary)
    return _joined(pieces, [index % count == 0 for index in range(len(pieces))])


def _lines_per_code(pieces: list[_Piece], labelled: bool, length: int | None, binary: bool) -> int:
    widths = [len(piece.text) for piece in pieces]
    heights = [len(list(group)) for _, group in groupby(pieces, lambda piece: piece.paragraph)]
    uneven = min(widths) < widths[0]
    page_wide = widths[0] <= PAGE_WIDTH and (widths[0] % 8 == 0 or widths[0] % 10 == 0)
    in_blocks = len(set(heights)) == 1 and len(heights) > (1 if page_wide else 2)
    if length is not None:
        # Long, even lines are whole codes, even if four of them happen to make up a length meant for another family.
        wrapped = uneven or in_blocks or labelled or widths[0] <= PAGE_WIDTH
        counts = (count for count in range(1, len(pieces) + 1) if wrapped and len(pieces) % count == 0)
        return next((count for count in counts if fits(sum(widths[:count]), length, binary)), 1)
    if uneven:
        # A short line ends a code only if the pattern recurs: otherwise the file may have been cut.
        count = widths.index(min(widths)) + 1
        return count if widths == widths[:count] * max(len(widths) // count, 1 if labelled else 2) else 1
    if heights[0] > 1 and (in_blocks or labelled):
        raise InputError("a code could be one line or a block of lines: give --length")
    return 1


def _joined(pieces: list[_Piece], starts: list[bool]) -> list[Digits]:
    firsts = [index for index, start in enumerate(starts) if start]
    return [
        Digits(pieces[first].place, "".join(piece.text for piece in pieces[first:end]))
        for first, end in zip(firsts, [*firsts[1:], len(pieces)], strict=True)
    ]
