"""Codes written as strings of hex, octal or binary digits: first chip in the top bit, logic levels."""

import math
import re
from itertools import islice

import numpy as np

from spreadsearch.codes.family import Family, check_shape
from spreadsearch.codes.formats.reading import FORMAT_VERSION, VERSION_KEY, LengthNeeded, Reading, check_widths
from spreadsearch.codes.formats.record import record_remark
from spreadsearch.codes.formats.text import Row
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.polynomials import Bits
from spreadsearch.codes.registers import as_chips
from spreadsearch.errors import InputError

WORD_DIGITS = 16  # in the widest machine word; a longer field is a whole code
CHECK_CHIPS = 24  # at each end of a code, as in the specifications of GPS L1C and BeiDou B1C
BITS_A_DIGIT = {"binary": 1, "octal": 3, "hex": 4}
_PREFIXES = {"0x": "hex", "0o": "octal", "0b": "binary"}
_VERILOG = re.compile(r"(\d{1,6})'([bodh])([\da-f_]+)", re.IGNORECASE)
_FEW = 8  # hex of fewer digits often has no letter
_PLAINLY_OCTAL = 48  # so many digits with hardly an 8 to F are not hex
_VALUES = bytes.maketrans(b"0123456789abcdefABCDEF", bytes([*range(16), *range(10, 16)]))


def bare_digits(rows: list[Row], kind: str | None) -> tuple[list[Row], str | None]:
    """The words of each row without quotes or prefixes, and the kind of digit if it is given or the words show it."""
    texts = [" ".join(row.cells).replace('"', "").replace("_", "") for row in rows]
    texts = [_VERILOG.sub(_sized, text).replace("'", "") if "'" in text else text for text in texts]
    rows = [Row(row.line, text.split(), row.label) for row, text in zip(rows, texts, strict=True)]
    words = [word for row in rows for word in row.cells]
    prefix = next((word[:2].lower() for word in words[:9] if word != "0"), "")
    if prefix == "0x" or (prefix in _PREFIXES and all(word.startswith(prefix) for word in words)):
        # An integer may have lost its leading zeros, but a whole code that is short may have lost any digit.
        bare = [word[2:].rstrip("uUlL") if word[:2].lower() == prefix else word + "?" * (word != "0") for word in words]
        width, kind = max(map(len, bare)), _PREFIXES[prefix]
        width *= width * BITS_A_DIGIT[kind] <= 4 * WORD_DIGITS
        spelt = (word.zfill(width) for word in bare)
    elif kind == "decimal" or (kind is None and len({*map(len, words)}) > 1 and all(map(_is_byte, set(words)))):
        octets = {word: f"{int(word) % 256:02x}" for word in set(words) if _is_byte(word.removeprefix("-"))}
        spelt, kind = (octets.get(word) or f"{word}?" for word in words), "hex"
    else:
        for row in rows:
            if len({*map(len, row.cells[:-1])}) > 1 or (row.cells and len(row.cells[-1]) > len(row.cells[0])):
                raise InputError(
                    f"line {row.line}: its groups of digits differ in width: pad them, or take out any label"
                )
        return rows, kind
    return [Row(row.line, list(islice(spelt, len(row.cells))), row.label) for row in rows], kind


def _is_byte(word: str) -> bool:
    return bool(re.fullmatch(r"0|[1-9][0-9]{0,2}", word)) and int(word) < 256


def _sized(literal: re.Match[str]) -> str:
    try:
        return f"0b{int(literal[3], {'b': 2, 'o': 8, 'd': 10, 'h': 16}[literal[2].lower()]):0{literal[1]}b}"
    except ValueError:
        return literal[0]


def digit_kind(text: str) -> str:
    """Mostly 0 and 1 is binary, so that one mistyped digit is refused and does not turn the whole file into hex."""
    text = text[: 1 << 16]
    if 4 * (text.count("0") + text.count("1")) > 3 * len(text):
        return "binary"
    high = len(re.findall("[89a-fA-F]", text[:4096]))
    if len(text) >= _PLAINLY_OCTAL and 20 * high < len(re.findall("[0-7]", text[:4096])):
        return "octal"
    if text.isdigit() and len(text) >= _FEW:
        raise InputError(
            "its digits have no letters: give digits=hex, octal or decimal (bytes), as in FILE:digits=octal"
        )
    return "hex"


def digit_bits(rows: list[Row], kind: str) -> Bits:
    bits, text = BITS_A_DIGIT[kind], "".join(word for row in rows for word in row.cells)
    allowed = "0123456789abcdefABCDEF"[: 22 if bits == 4 else 2**bits]
    if (octets := text.encode()).translate(None, allowed.encode()):
        line, word = next((row.line, word) for row in rows for word in row.cells if word.strip(allowed))
        start = len(word) - len(word.lstrip(allowed))
        found = (
            f"{word[start]!r} in {word[max(start - 8, 0) : start + 9]!r}" if word[start:] != "?" else repr(word[:-1])
        )
        raise InputError(f"line {line}: {found} is not {kind} as the rest is; mend it, or start a remark with #")
    values = np.frombuffer(octets.translate(_VALUES), np.uint8)
    return (
        values.copy() if bits == 1 else np.unpackbits(values[:, None] << np.uint8(8 - bits), axis=1, count=bits).ravel()
    )


def fitting_widths(length: int, kind: str, word: int = 1) -> list[int]:
    """The digits that `length` chips may fill: hex is padded to a digit, a byte or a word, and all to their words."""
    bits = BITS_A_DIGIT[kind]
    units = {math.lcm(unit, word * bits) for unit in ((4, 8, 16, 32) if kind == "hex" else (bits,))}
    return sorted({math.ceil(length / unit) * unit // bits for unit in units})


def decode(codes: list[Row], kind: str, reading: Reading, word: int = 1) -> Family:
    """One code a row. `word` is the number of digits in each of the words that a code is made of."""
    chips = as_chips(digit_bits(codes, kind))
    widths = [sum(map(len, code.cells)) for code in codes]
    check_widths(codes, widths, "digits")
    check_shape(len(codes), max(widths[0], 2))
    chips, length = chips.reshape(len(codes), -1), reading.length
    fitting = length is not None and widths[0] in fitting_widths(length, kind) + fitting_widths(length, kind, word)
    if kind == "binary" and not fitting:
        return chips
    if length is not None and not fitting:
        raise LengthNeeded(
            f"its codes have {widths[0]} {kind} digits, or {chips.shape[1]} bits, which does not fit --length {length}"
        )
    return _without_padding(chips, length, reading.padding)


def _without_padding(chips: Family, length: int | None, padding: str | None) -> Family:
    """Padding is zeros in every code, so a single 1 rules out a side. Zeros alone prove nothing: they may be chips."""
    width, used = chips.shape[1], chips.min(axis=0) < 0
    ends = {"front": used, "end": used[::-1]}
    zeros = {side: int(np.append(bits, True).argmax()) for side, bits in ends.items() if padding in (None, side)}
    if length is None:
        side = max(zeros, key=zeros.__getitem__)
        if zeros[side]:
            raise LengthNeeded(
                f"every code has {width} bits with {zeros[side]} zero at the {side}, which may be padding: "
                f"give --length, from {max(width - zeros[side], 2)} to {width}"
            )
        return chips
    sides = [side for side, count in zeros.items() if count >= width - length]
    if not sides:
        raise LengthNeeded(
            f"--length {length} leaves {width - length} of {width} bits as padding, but the codes are not all zero "
            f"at the {' or the '.join(zeros)}: check --length and --padding"
        )
    if len(sides) == 2 and width > length:
        raise InputError("the zeros at either end could be the padding: give --padding end or --padding front")
    return chips[:, :length] if sides == ["end"] else chips[:, width - length :]


def hex_lines(chips: Family) -> list[str]:
    digits = math.ceil(chips.shape[1] / 4)
    return [row.tobytes().hex().upper()[:digits] for row in np.packbits(chips < 0, axis=1)]


def binary_lines(chips: Family) -> list[str]:
    return [row.tobytes().decode() for row in (chips < 0).astype(np.uint8) + ord("0")]


def octal_text(code: Family) -> str:
    """As one number, so with any zeros of padding at the front."""
    return f"{int(binary_lines(code[None])[0], 2):0{math.ceil(len(code) / 3)}o}"


def hex_text(family: LabelledFamily) -> bytes:
    return _listing(family, "hex, zeros at the end", hex_lines(family.chips))


def binary_text(family: LabelledFamily) -> bytes:
    return _listing(family, "binary", binary_lines(family.chips))


def heading(family: LabelledFamily, layout: str) -> str:
    size, length = family.chips.shape
    return f"{VERSION_KEY} {FORMAT_VERSION}: {size} codes of {length} chips, {layout}; logic 0 is +1"


def _listing(family: LabelledFamily, layout: str, lines: list[str]) -> bytes:
    """All but the codes is on the first line, since users' programs skip just that one."""
    return "\n".join([f"# {heading(family, layout)}; {record_remark(family)}", *lines, ""]).encode()
