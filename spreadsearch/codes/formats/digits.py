"""Codes written as strings of hex or binary digits: first chip in the top bit, logic levels."""

import math
import re
from dataclasses import dataclass

import numpy as np

from spreadsearch.codes.family import Family, check_shape
from spreadsearch.codes.formats.reading import FORMAT_VERSION, VERSION_KEY, Reading
from spreadsearch.codes.polynomials import Bits
from spreadsearch.codes.registers import as_chips
from spreadsearch.errors import InputError

WORD = 32  # padding fills at most the last word
LETTERLESS_LIMIT = 48  # random hex has this many digits without a letter once in 6 billion


@dataclass
class Digits:
    """One code, or one line of it."""

    place: str
    text: str


def is_binary(text: str) -> bool:
    """Mostly 0 and 1, so that one mistyped digit is refused and does not turn the whole file into hex."""
    return 4 * (text.count("0") + text.count("1")) > 3 * len(text)


def fits(count: int, length: int, binary: bool) -> bool:
    """Whether `count` digits hold `length` chips, padded to a whole digit, byte or word."""
    if binary:
        return count == length
    return 4 * count in {math.ceil(length / unit) * unit for unit in (4, 8, 16, WORD)}


def decode(codes: list[Digits], reading: Reading, binary: bool) -> Family:
    allowed = "01" if binary else "0-9a-fA-F"
    for code in codes:
        if stray := re.search(f"[^{allowed}]", code.text):
            kind = "0 or 1" if binary else "a hex digit"
            raise InputError(f"{code.place}, digit {stray.start() + 1}: {stray[0]!r} is not {kind}")
    widths = [len(code.text) for code in codes]
    width = max(dict.fromkeys(widths), key=widths.count)
    for code in codes:
        if len(code.text) != width:
            raise InputError(
                f"{code.place}: {len(code.text)} digits, where {codes[widths.index(width)].place} has {width}; "
                "mend it or, if codes run over several lines, give --length"
            )
    check_shape(len(codes), max(width, 2))
    text = "".join(code.text for code in codes)
    if binary:
        return as_chips(np.frombuffer(text.encode(), np.uint8) & 1).reshape(len(codes), width)
    if len(text) >= LETTERLESS_LIMIT and text.isdigit() and reading.padding is None:
        raise InputError("its digits look octal or decimal, which are not read; if they are hex, give --padding")
    return _without_padding(as_chips(hex_bits(text)).reshape(len(codes), -1), reading)


def hex_bits(digits: str) -> Bits:
    octets = bytes.fromhex(digits + "0" * (len(digits) % 2))
    return np.unpackbits(np.frombuffer(octets, np.uint8), count=4 * len(digits))


def _without_padding(chips: Family, reading: Reading) -> Family:
    """Padding is zeros in every code, so a single 1 rules out a side. Zeros alone prove nothing: they may be chips."""
    width, length = chips.shape[1], reading.length
    used = np.append((chips < 0).any(axis=0), True), np.append((chips[:, ::-1] < 0).any(axis=0), True)
    zeros = {"front": int(used[0].argmax()), "end": int(used[1].argmax())}
    if reading.padding:
        zeros = {reading.padding: zeros[reading.padding]}
    if length is None:
        side = max(zeros, key=zeros.__getitem__)
        if zeros[side]:
            raise InputError(
                f"every code has {width} bits with {zeros[side]} zero at the {side}, which may be padding: "
                f"give --length, from {max(width - zeros[side], 2)} to {width}"
            )
        return chips
    if not fits(width // 4, length, binary=False):
        raise InputError(
            f"its codes have {width // 4} hex digits, or {width} bits, which does not fit --length {length}"
        )
    sides = [side for side, count in zeros.items() if count >= width - length]
    if not sides:
        raise InputError(
            f"--length {length} leaves {width - length} of {width} bits as padding, but the codes are not all zero "
            f"at the {' or the '.join(zeros)}: check --length and --padding"
        )
    if len(sides) == 2 and width > length:
        raise InputError("the zeros at either end could be the padding: give --padding end or --padding front")
    return chips[:, :length] if sides == ["end"] else chips[:, width - length :]


def hex_text(family: Family) -> bytes:
    digits = math.ceil(family.shape[1] / 4)
    lines = (row.tobytes().hex().upper()[:digits] for row in np.packbits(family < 0, axis=1))
    return "\n".join([_heading(family, "hex, zeros at the end"), *lines, ""]).encode()


def binary_text(family: Family) -> bytes:
    lines = (row.tobytes().decode() for row in (family < 0).astype(np.uint8) + ord("0"))
    return "\n".join([_heading(family, "binary"), *lines, ""]).encode()


def _heading(family: Family, kind: str) -> str:
    size, length = family.shape
    return f"# {VERSION_KEY} {FORMAT_VERSION}: {size} codes of {length} chips, {kind}; logic 0 is +1"


HEADING = re.compile(rf"# {VERSION_KEY} (?P<version>\d+)(?:: \d+ codes of (?P<length>\d{{1,9}}) chips, (?P<kind>\w+))?")
