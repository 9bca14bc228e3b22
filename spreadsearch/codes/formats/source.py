"""Tables in source files and in brackets. A Pygments lexer tells the literals from the comments of each language."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from spreadsearch.codes.formats.reading import chosen_variable
from spreadsearch.codes.formats.text import NUMBERED, SEPARATORS, Row, Table, number, plain_table, without_remarks
from spreadsearch.errors import InputError

# JavaScript's lexer reads JSON, and any other text in brackets, since it knows both kinds of quote.
# Octave's reads MATLAB, whose own takes a line such as `1 0 1` for a command and its arguments.
_LEXERS = {".py": "python", ".m": "octave", ".json": "javascript", ".js": "javascript"}
_LEXERS |= dict.fromkeys((".c", ".h", ".cc", ".cpp", ".hpp"), "c") | dict.fromkeys((".v", ".sv", ".vh", ".svh"), "sv")
_OPENS = re.compile(r"""(?:\A\s*(?:\w+\()?[\[{]|=\s*[\[{(])\s*[-+\d\[{("']""")
_CLOSES = re.compile(r"(?:(?<![a-df-z])[\]}]|[, ][-+]?[\d.]+,?\))\W*$")  # but not (1+2j), nor an accountant's (5)
# A lexer takes microseconds a token, so a number stands in for each long run of literals while it works.
_RUN = re.compile(
    r"""(?<=[\[{(]) [-+\d ][-+\da-fA-FxXuUL., \t]{40,} (?=[\]});\n])  # after a bracket, which may be in a comment
      | (?<=\n) [ \t]*[-+\d][-+\da-fA-FxXuUL.,\s]{40,} (?=[\]});\n])  # whole lines of numbers
      | (?<=\n) (?:[ \t]*"[\da-fA-F]+"[ ,+]*\n)+                      # whole lines of strings
      | (?<=["']) [\da-fA-F]{40,}                                     # within a string""",
    re.VERBOSE,
)
_REWRITES = {
    r"\.\.\.(?<!\n ...)[ \t]*\n": " ",  # a continued line in MATLAB, but not the rows that NumPy leaves out
    r"\\\n": "",
    r"np\.\w+\(([^][()]*)\)": r"\1",  # NumPy prints a scalar as np.int8(1)
    r"#define +(\w+) ": r"\1 = ",
    r"default *:[^;\n]*;": "",  # of a case statement: it is no code
    r"\.0f\b": "",
}
_STAND_IN = "7090807060504"
# A name or a key, any indices, and = or :, as in `codes[6][4] =`, `c(1,:) =` or `"G01":`.
_ASSIGNED = re.compile(
    r"""("[^"\n]*"|(?<![\w'.])\w[\w.']*)(?:\s*[\[({][^][(){}=\n]*[])}])*\s*(?:<?=|:(?: *list\S* *=)?)"""
)
_TOKEN = re.compile(r'\0[^\0]*\0|"[^"]*"(?:[\s+]*"[^"]*")*|[][(){};\n]|[^][(){};\n"\0]+')
_LITERAL = re.compile(r'[-+]?\.?\d|"(?:[-+\da-fA-FxX ,]*$|.*[\da-fA-F]{6})')
_DIGIT_STRING = re.compile(r"""\"|0[xbo]|\d+'|.{11}""")
_WHOLE_CODE = re.compile(r"""\"|.{21}|(?!8'|16'|32'|64')\d+'""")  # a string, or no machine word


@dataclass
class _Value:
    """What one assignment or key holds."""

    name: str
    depth: int
    rows: list[Row] = field(default_factory=list)
    wrapped: bool = False


class _Bracket(NamedTuple):
    mark: str
    owner: _Value
    rows_before: int
    is_list: bool  # and not a call or an index


def text_table(
    text: str, suffix: str, variable: str | None, option: str = "--variable", separators: str = SEPARATORS
) -> Table:
    """The table in any text: the one that `variable` names, or else the only one of any size."""
    if suffix not in _LEXERS:
        text = without_remarks(text)
        if not _OPENS.search(text[:4096]) and not _CLOSES.search(text[-200:]):
            return plain_table(text, separators)
    tables = _tables(_values(_literals(text, _LEXERS.get(suffix, "javascript")), matlab=suffix == ".m"))
    likely = [name for name, table in tables.items() if sum(len("".join(row.cells[:16])) for row in table.rows) >= 16]
    return tables[chosen_variable(likely or list(tables), tables, variable, "table", option)]


def _tables(values: list[_Value]) -> dict[str, Table]:
    """Single rows named prn1, prn2 and so on are one table, but table1 and table2 of many lines are two."""
    groups = defaultdict(list)
    for value in values:
        single = len(value.rows) == 1 and (not value.wrapped or NUMBERED.search(value.name) or value.depth)
        groups[re.sub(r"\d+(?=\D{0,2}$)", "N", value.name) if single else id(value)].append(value)
    tables: dict[str, Table] = {}
    for stem, group in groups.items():
        name = str(stem).removesuffix(".N") if len(group) > 1 else group[0].name or "unnamed"
        rows = [row for value in group for row in value.rows]
        keys = tuple(value.name for value in group if len(group) > 1)
        if len(rows) == 1 and all(map(_WHOLE_CODE.match, rows[0].cells)):
            rows = [Row(rows[0].line + index, [cell]) for index, cell in enumerate(rows[0].cells)]
        name += f"_{len(tables) + 1}" * (name in tables)
        tables[name] = Table(rows, wrapped=group[0].wrapped and len(rows) == 1, keys=keys)
    return tables


def _literals(text: str, language: str) -> str:
    """The text with no comments, every string in double quotes, and each name that is assigned between NULs."""
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Comment, String

    runs: list[str] = []

    def stand_in(run: re.Match[str]) -> str:
        runs.append(run[0])
        return f"{_STAND_IN}{len(runs) - 1:07}"

    for pattern, plain in _REWRITES.items():
        text = re.sub(pattern, plain, text)
    tokens = get_lexer_by_name(language, stripnl=False).get_tokens(_RUN.sub(stand_in, text))
    parts = []
    for (comment, string), group in groupby(tokens, lambda token: (token[0] in Comment, token[0] in String)):
        part = "".join(value for kind, value in group if kind not in String.Affix)
        part = '"{}"'.format(re.sub("[\"']", "", part)) if string else part
        parts.append(" " + "\n" * part.count("\n") if comment else part)
    named = _ASSIGNED.sub(lambda match: "\0{}\0".format(match[1].strip('"')), "".join(parts))
    return re.sub(rf"{_STAND_IN}(\d{{7}})", lambda match: "".join(runs[int(match[1]) :][:1]), named)


def _values(code: str, matlab: bool) -> list[_Value]:
    """A bracket, a semicolon or a name ends a row. So does a line, outside brackets or in MATLAB."""
    values, stack = [value := _Value("", 0)], list[_Bracket]()
    row, line, previous, starts_line = Row(1, []), 1, "", True
    for token in [*_TOKEN.findall(code), ";"]:
        if token not in "[](){};\n" and token[0] != "\0":
            row = row if row.cells else Row(line, [])
            row.cells.extend(cells := _cells(token, joined=not matlab or (bool(stack) and stack[-1].mark == "[")))
            value.wrapped |= bool(cells) and line > row.line
        elif token != "\n" or matlab or not stack:
            own_line = token == "\n" and not stack and starts_line and bool(row.cells)
            if (own_line and all(map(_LITERAL.match, row.cells))) or _is_data(
                row.cells, stack[-1] if len(stack) > value.depth else None
            ):
                value.rows.append(row)
            elif own_line and value.rows:  # a title between two tables
                values.append(value := _Value("", 0))
            row, starts_line = Row(line, []), token == "\n"
            if token in "[({":
                call = token == "(" and (previous[-1:].isalnum() or (bool(stack) and not stack[-1].is_list))
                index = token == "[" and previous[-1:].isalnum() and (not value.name or bool(value.rows))
                stack.append(_Bracket(token, value, len(value.rows), not call and not index))
            elif token in "])}" and stack:
                value = (bracket := stack.pop()).owner
                if len(value.rows) > bracket.rows_before + 1:  # a whole table has ended, and another may follow
                    values.append(value := _Value(value.name, value.depth))
            elif token[0] == "\0":
                name = f"{stack[-1].owner.name if stack else ''}.{token[1:-1]}".strip(".")
                values.append(value := _Value(name, len(stack)))
        line, previous = line + token.count("\n"), token
    if stack:
        raise InputError(f"a {stack[-1].mark} is never closed: the file is cut short, so copy it again")
    return [value for value in values if value.rows]


def _cells(token: str, joined: bool) -> list[str]:
    """A string keeps its opening quote. Strings side by side are `joined`, and each line of one is a cell."""
    if token[0] == '"':
        lines = re.sub(r'"[\s+]*"', "" if joined else "\n", token[1:-1]).strip().split("\n")
        return [f'"{line.strip()}' for line in lines]
    token = re.sub(r", *(?=,)", ", ?", token) if ",," in token.replace(" ", "") else token  # an empty cell
    return [] if re.fullmatch(r"\.[a-zA-Z]\w*", token) else token.replace(",", " ").split()  # a method is no cell


def _is_data(cells: list[str], bracket: _Bracket | None) -> bool:
    """Up to three short numbers are data only in a list of their own: elsewhere they are sizes or arithmetic."""
    literals = [cell for cell in cells[:12] if _LITERAL.match(cell) or number(cell) is not None]
    listed = bracket is not None and bracket.is_list and len(cells) <= len(literals) + (bracket.mark != "(")
    return bool(literals) and (listed or len(literals) > 3 or any(map(_DIGIT_STRING.match, literals)))
