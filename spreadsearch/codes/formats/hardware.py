"""Tables for an FPGA: Verilog's memory files, AMD's (Xilinx) coefficient files, and VHDL packages."""

import re

import numpy as np

from spreadsearch.codes.formats.digits import WORD_DIGITS, binary_lines, heading, hex_lines
from spreadsearch.codes.formats.header import identifier, prn_lines
from spreadsearch.codes.formats.reading import Digits, chosen_variable
from spreadsearch.codes.formats.record import record_remark
from spreadsearch.codes.formats.text import Row, Table
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.errors import InputError

COE_WORD = 32  # bits. A word for each code would not do: a generated block memory is at most 4608 bits wide
LINE_DIGITS = 96

_RADIXES: dict[str, tuple[Digits, str]] = {"2": ("binary", "0b"), "10": ("decimal", ""), "16": ("hex", "0x")}
_CONSTANT = re.compile(r"\b(?:constant|signal)\s+(\w+)[^;]*?:=([^;]*)(;?)", re.IGNORECASE)
_LITERAL = re.compile(r'(&\s*)?([bx]?)"([^"\n]*)"', re.IGNORECASE)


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
        raise InputError("a .coe file needs a memory_initialization_vector, and a radix of 2, 10 or 16: check it")
    if not vector[2]:
        raise InputError("no semicolon ends its vector: the file is cut short, so copy it again")
    (digits, prefix), words = _RADIXES[radix[1]], vector[1].replace(",", " ").split()
    line = text.count("\n", 0, vector.start()) + 1
    if {*words} <= {"0", "1", "-1"}:
        return Table([Row(line, words)]), None
    if len(words[0]) > (4 * WORD_DIGITS if digits == "binary" else WORD_DIGITS):
        return Table([Row(line + place, [word]) for place, word in enumerate(words, 1)]), digits
    return Table([Row(line, [prefix + word for word in words])], wrapped=True), digits


def vhdl_table(text: str, variable: str | None) -> tuple[Table, Digits]:
    """A constant's bit strings, a code in each. `&` joins them."""
    text, tables = re.sub(r"--.*", "", text), dict[str, list[list[re.Match[str]]]]()
    for constant in _CONSTANT.finditer(text):
        if not constant[3]:
            raise InputError(f"no semicolon ends {constant[1]:.40}: the file is cut short, so copy it again")
        for literal in _LITERAL.finditer(text, *constant.span(2)):
            codes = tables.setdefault(constant[1].lower(), [])
            if not (literal[1] and codes):
                codes.append([])
            codes[-1].append(literal)
    codes = tables[chosen_variable(list(tables), tables, variable and variable.lower(), "constant")]
    in_hex = all(literal[2].lower() == "x" for code in codes for literal in code)
    rows, line, place = [], 1, 0
    for code in codes:
        line, place = line + text.count("\n", place, code[0].start()), code[0].start()
        rows.append(Row(line, ["".join(literal[3] if in_hex else _bits(literal) for literal in code)]))
    return Table(rows), "hex" if in_hex else "binary"


def _bits(literal: re.Match[str]) -> str:
    """A stray character stays, to be refused with its line."""
    digits = literal[3].replace("_", "")
    if literal[2].lower() == "x" and re.fullmatch("[0-9a-fA-F]+", digits):
        return f"{int(digits, 16):0{4 * len(digits)}b}"
    return digits
