"""Tables for an FPGA: Verilog's memory files, AMD's (Xilinx) coefficient files, and VHDL packages."""

import re

import numpy as np

from spreadsearch.codes.formats.digits import WORD_DIGITS, binary_lines, heading, hex_lines
from spreadsearch.codes.formats.header import identifier, prn_lines
from spreadsearch.codes.formats.reading import Digits, chosen_variable
from spreadsearch.codes.formats.record import record_remark
from spreadsearch.codes.formats.text import NUMBERED, Row, Table, without_remarks
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.errors import InputError

COE_WORD = 32  # bits. A word for each code would not do: a generated block memory is at most 4608 bits wide
LINE_DIGITS = 96

_RADIXES: dict[str, tuple[Digits, str]] = {"2": ("binary", "0b"), "10": ("decimal", ""), "16": ("hex", "0x")}
_WORD_BITS = 4 * WORD_DIGITS
_BITS_A_DIGIT = {"": 1, "b": 1, "o": 3, "x": 4}
_DECLARED = re.compile(r"\b(?:constant|signal)\s+(\w+)")
_ELEMENT = re.compile(
    r'\b(?P<index>\d{1,9}|others)\s*=>|(?P<joined>&\s*)?(?:(?P<width>\d{1,6})?u?(?P<base>[box]))?"(?P<digits>[^"\n]*)"'
)


def mem_text(family: LabelledFamily) -> bytes:
    """For `$readmemh`, which takes each word as a number. So the padding goes at the front."""
    size, length = family.chips.shape
    words = hex_lines(np.pad(family.chips, ((0, 0), (-length % 4, 0)), constant_values=1))
    lines = [
        f"// {heading(family, 'hex, zeros at the front')}",
        f"// {record_remark(family)}",
        f"// Load with $readmemh into: reg [0:{length - 1}] codes [0:{size - 1}]. Then index it as codes[code][chip].",
        *(f"{word} // PRN {prn}" for word, prn in zip(words, family.prns, strict=True)),
    ]
    return "\n".join([*lines, ""]).encode()


def coe_text(family: LabelledFamily) -> bytes:
    size, length = family.chips.shape
    packed = np.packbits(np.pad(family.chips < 0, ((0, 0), (0, -length % COE_WORD))), axis=1)
    words, line = packed.shape[1] * 8 // COE_WORD, LINE_DIGITS // 2
    vector = ",\n".join(
        code[start : start + line].tobytes().hex(",", COE_WORD // 8).upper()
        for code in packed
        for start in range(0, len(code), line)
    )
    return f"""\
; {heading(family, "hex, zeros at the end")}
; {record_remark(family)}
; Width {COE_WORD}, depth {size * words}. From 0, chip n of code k is bit 31 - n % 32 of word {words} k + n / 32.
memory_initialization_radix=16;
memory_initialization_vector=
{vector};
""".encode()


def vhdl_package(family: LabelledFamily, name: str) -> bytes:
    """VHDL-93 and later. Every identifier starts with `name`, so that a design can use several families."""
    prefix = identifier(name)
    macro, (size, length) = prefix.upper(), family.chips.shape
    whole = length - length % 4  # the rest are written as bits, so that a code has no padding
    codes = []
    for row, (digits, rest) in enumerate(
        zip(hex_lines(family.chips[:, :whole]), binary_lines(family.chips[:, whole:]), strict=True)
    ):
        literals = [f'x"{digits[start : start + LINE_DIGITS]}"' for start in range(0, len(digits), LINE_DIGITS)]
        value = " &\n            ".join(literals + [f'"{rest}"'] * bool(rest))
        codes.append(f"        {row} => {prefix}_code_type'( -- PRN {family.prns[row]}\n            {value})")
    table = ",\n".join(codes)
    prns = prn_lines([f"{row}=>{prn}" for row, prn in enumerate(family.prns)])
    return f"""\
-- {heading(family, "bit strings")}
-- {record_remark(family)}
library ieee;
use ieee.std_logic_1164.all;

package {prefix}_pkg is
    constant {macro}_SIZE : positive := {size};
    constant {macro}_LENGTH : positive := {length};

    subtype {prefix}_code_type is std_logic_vector(0 to {macro}_LENGTH - 1);
    type {prefix}_codes_type is array (0 to {macro}_SIZE - 1) of {prefix}_code_type;
    type {prefix}_prns_type is array (0 to {macro}_SIZE - 1) of natural;

    constant {macro}_PRNS : {prefix}_prns_type := (
{prns}
    );

    -- {macro}_CODES(code)(chip) counts both from 0.
    constant {macro}_CODES : {prefix}_codes_type := (
{table}
    );
end package;
""".encode()


def coe_table(text: str) -> tuple[Table, Digits | None]:
    """The vector of a coefficient file: a code in each word if they are long, and else codes end to end."""
    text = re.sub(r";.*", ";", re.sub(r"(?m)^[ \t]*;.*[^;\s].*", "", text))  # a comment follows each semicolon
    radix = re.search(r"radix\s*=\s*(\d+)", text, re.IGNORECASE)
    vector = re.search(r"(?:vector|coefdata)\s*=([^;]*)(;?)", text, re.IGNORECASE)
    if not (radix and radix[1] in _RADIXES and vector):
        raise InputError("a .coe file needs a radix of 2, 10 or 16 and then a vector, on lines of their own: check it")
    if not vector[2]:
        raise InputError("no semicolon ends its vector: the file is cut short, so copy it again")
    (digits, prefix), words = _RADIXES[radix[1]], vector[1].replace(",", " ").split()
    line = text.count("\n", 0, vector.start()) + 1
    if {*words} <= {"0", "1", "-1"}:
        return Table([Row(line, words)]), None
    if digits == "decimal" and max(len(word.lstrip("-")) for word in words) > 3:
        raise InputError("decimal words wider than a byte do not show their width: write the file in radix 16")
    if not _is_machine_word(words[0], digits == "binary"):
        return Table([Row(line + place, [word]) for place, word in enumerate(words, 1)]), digits
    return Table([Row(line, [prefix + word for word in words])], wrapped=True), digits


def mem_table(text: str) -> Table:
    """The words of a memory file. Its addresses may count words or bytes, but must leave no gap."""
    rows, count, origin = list[Row](), 0, None
    for number, line in enumerate(without_remarks(text).split("\n"), 1):
        if address := re.match(r"\s*@([0-9a-fA-F]+)\b", line):
            origin = int(address[1], 16) if origin is None and not count else origin or 0
            word_bytes = len(rows[0].cells[0]) / 2 if rows else 1
            if int(address[1], 16) - origin not in (count, count * word_bytes):
                raise InputError(f"line {number}: @{address[1]:.20} is not the next address: put the words in order")
            line = line[address.end() :]
        # A remark that is only a label, such as `// PRN 7`, has been left in place.
        if not NUMBERED.fullmatch(line) and (words := line.replace("_", "").split()):
            rows.append(Row(number, words))
            count += len(words)
    binary = not any("".join(row.cells).strip("01") for row in rows)
    return Table(rows, separator=None, wrapped=count > 1 and _is_machine_word(rows[0].cells[0], binary))


def vhdl_table(text: str, variable: str | None) -> tuple[Table, Digits]:
    """A constant's bit strings, each from its leftmost bit. Constants such as PRN1, PRN2 and so on are one table."""
    constants = _constants(re.sub(r"--.*", "", text).lower())
    numbered = len({re.sub(r"\d+", "N", name) for name in constants}) == 1 < len(constants)
    if numbered and variable is None and all(len(rows) == 1 for rows in constants.values()):
        rows, keys = [row for (row,) in constants.values()], tuple(constants)
    else:
        name = chosen_variable(list(constants), constants, variable and variable.lower(), "constant")
        rows, keys = constants[name], ()
    wrapped = len(rows) > 1 and _is_machine_word(rows[0].cells[0], binary=True)
    return Table(rows, wrapped=wrapped, keys=keys), "binary"


def _is_machine_word(word: str, binary: bool) -> bool:
    """A memory of such words does not show where each code ends."""
    return 1 < len(word) <= (_WORD_BITS if binary else WORD_DIGITS)


def _constants(text: str) -> dict[str, list[Row]]:
    """Those that hold bit strings."""
    constants, line = {}, 1
    *statements, unended = text.split(";")
    if name := _DECLARED.search(unended):
        raise InputError(f"no semicolon ends {name[1]:.40}: the file is cut short, so copy it again")
    for statement in statements:
        declaration, _, value = statement.partition(":=")
        if (name := _DECLARED.search(declaration)) and '"' in value:
            constants[name[1]] = _strings(value, line + declaration.count("\n"))
        line += statement.count("\n")
    return {name: rows for name, rows in constants.items() if rows}


def _strings(value: str, line: int) -> list[Row]:
    """The bits of each element of an array, in which `&` joins strings. `others` only fills the memory up."""
    rows, place, index = list[Row](), 0, None
    for element in _ELEMENT.finditer(value):
        line, place = line + value.count("\n", place, element.start()), element.start()
        if element["index"] == "others":
            break
        if element["index"]:
            if index is not None and int(element["index"]) <= index:
                raise InputError(f"line {line}: element {element['index']} follows {index}: list them in rising order")
            index = int(element["index"])
        elif element["joined"] and rows:
            rows[-1].cells.append(_bits(element))
        else:
            rows.append(Row(line, [_bits(element)]))
    return [Row(row.line, ["".join(row.cells)]) for row in rows]


def _bits(literal: re.Match[str]) -> str:
    digits, bits = literal["digits"].replace("_", ""), _BITS_A_DIGIT[literal["base"] or ""]
    width = int(literal["width"] or bits * len(digits))
    if not digits or digits.strip("0123456789abcdef"[: 2**bits]) or width > bits * len(digits) + _WORD_BITS:
        return digits and f"{digits}?"  # to be refused with its line
    return f"{int(digits, 2**bits):0{width}b}"
