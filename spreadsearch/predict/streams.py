"""Reading and writing bit streams. As everywhere, +1 is logic 0 and −1 is logic 1."""

import codecs
import io
import os
import re
import string
import sys
from contextlib import nullcontext
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from spreadsearch.codes.registers import as_chips
from spreadsearch.errors import InputError
from spreadsearch.predict.polynomials import Bits

MAX_BITS = 10**8
MAX_FILE_BYTES = 1 << 28
FORMATS = ("text", "hex", "packed", "packed-lsb", "bytes", "npy")
_BINARY_SUFFIXES = (".bin", ".dat", ".raw")
_SEPARATORS = dict.fromkeys(map(ord, " \t\r\n\f\u00a0\u202f\u200b\ufeff,;:|_[](){}\"'"))
_TITLE_LINES = 20
_COMMENT = r"(#|//|%)(?<!\S#)(?![A-Z]+[/!?]).*"  # but not a spreadsheet's #N/A
_AMBIGUOUS = {
    r"[,;] *[,;][,; ]*[-+01]": "an empty cell would shift every bit after it: fill it in",
    r"\(1\)|1-(?![-+1])": "write a negative value as -1",
}


def read_bits(source: str | Path | ArrayLike, format: str | None = None) -> Bits:
    """The bits of a file, of standard input ("-"), of a string of 0 and 1, or of an array of 0 and 1 or of ±1."""
    if format not in (None, *FORMATS):
        raise InputError(f"unknown format {format!r}: use one of {', '.join(FORMATS)}")
    if isinstance(source, bytes):
        bits = _from_content(source, ".bin", format)
    elif not isinstance(source, str | Path):
        bits = _from_array(np.asarray(source))
    elif isinstance(source, str) and re.fullmatch(r"[01\s,]*", source) and not os.path.exists(source):  # noqa: PTH110
        bits = _from_text(source, format)
    else:
        path = Path(source).expanduser()
        try:
            with nullcontext(sys.stdin.buffer) if source == "-" else path.open("rb") as file:
                content = file.read(MAX_FILE_BYTES + 1)
            bits = _from_content(content, path.suffix.lower(), format)
        except OSError as error:
            raise InputError(f"cannot read {source!s:.200}: {error.strerror}") from error
        except InputError as error:
            raise InputError(f"{source}: {error}") from error
    _check_size(len(bits))
    return bits


def bit_text(bits: Bits) -> str:
    return (bits + np.uint8(ord("0"))).tobytes().decode()


def stream_bytes(digits: str, suffix: str) -> bytes:
    """A string of 0 and 1 as a text file, or as a .npy of ±1."""
    if suffix.lower() != ".npy":
        return digits.encode() + b"\n"
    buffer = io.BytesIO()
    np.save(buffer, as_chips(np.frombuffer(digits.encode(), np.uint8) & 1))
    return buffer.getvalue()


def _check_size(count: int) -> None:
    if not 0 < count <= MAX_BITS:
        raise InputError(f"the stream has {count:,} bits: give from 1 to {MAX_BITS:,}")


def _from_content(content: bytes, suffix: str, format: str | None) -> Bits:
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"the file is over {MAX_FILE_BYTES >> 20} MiB: give a part of it")
    if format is None and content.startswith(np.lib.format.MAGIC_PREFIX):
        format = "npy"
    if format is None and suffix in _BINARY_SUFFIXES:
        # Packed bits soon use most of the 256 values.
        if not content.translate(None, b"\x00\x01") or not content.translate(None, b"\x01\xff"):
            format = "bytes"
        elif content[:4096].removeprefix(codecs.BOM_UTF8).translate(None, string.printable.encode()):
            format = "packed"
    format = format or {".npy": "npy", ".hex": "hex"}.get(suffix)
    if format == "npy":
        try:
            array = np.lib.format.read_array(io.BytesIO(content))
        except (ValueError, EOFError, MemoryError) as error:
            raise InputError("not a whole NumPy array of numbers: save it with numpy.save(path, bits)") from error
        return _from_array(array)
    if format == "bytes":
        return _from_array(np.frombuffer(content, np.int8))
    if format in ("packed", "packed-lsb"):
        _check_size(8 * len(content))
        return np.unpackbits(np.frombuffer(content, np.uint8), bitorder="big" if format == "packed" else "little")
    text = content.decode("utf-8-sig", errors="replace")
    if re.search("[\0-\10]", text):
        raise InputError("not UTF-8 text: save it as UTF-8, or pass --format packed (8 bits a byte) or bytes (1 bit)")
    return _from_text(text, format)


def _from_array(array: np.ndarray) -> Bits:
    _check_size(array.size)
    if array.size != max(array.shape, default=1):
        raise InputError(f"the array has shape {array.shape}: give one row or one column of bits")
    array = array.ravel()
    if array.dtype.kind in "biuf":
        if ((array == 0) | (array == 1)).all():
            return array.astype(np.uint8)
        if (np.abs(array) == 1).all():
            return (array < 0).view(np.uint8)
    raise InputError("the values must be all 0 and 1, or all ±1: unpack bytes, or take the signs of soft values")


def _from_text(original: str, format: str | None) -> Bits:
    text = _without_titles(re.sub(_COMMENT, "", original.replace("\r\n", "\n").replace("\r", "\n")))
    text = text.replace("−", "-").replace("–", "-")
    digits = (
        re.sub(r"\b0[xX]([0-9a-fA-F])\b", r"0x0\1", text) if re.search(r"\b0[xX][0-9a-fA-F]{2}\b", text[:200]) else text
    )
    digits = re.sub(r"\b0[xX]", "", digits).translate(_SEPARATORS)
    if format == "hex" or (format is None and _looks_hex(text[:4096], digits[:4096])):
        _refuse_others(text, digits, "0-9a-fA-F", "is not a hex digit: correct it")
        _check_size(4 * len(digits))
        return np.unpackbits(np.frombuffer(bytes.fromhex(digits + "0" * (len(digits) % 2)), np.uint8))[
            : 4 * len(digits)
        ]
    if "," in text and not re.search(r",(?!0+(?![\d,.]))", text):
        text = text.replace(",", ".")  # every comma is a decimal comma
    text = re.sub(r"\b0b(?=[01])", "", text) if "b" in text else text
    text = re.sub(r"\.(?<=\b[01]\.)0*(?![\d.])|[eE][+-]?00?\b", "", text)  # 1.0 and 1.000e+00
    for pattern, complaint in _AMBIGUOUS.items():
        if match := re.search(pattern, text):
            raise InputError(f"line {_line_of(text, match.start())}: {complaint}")
    digits = text.translate(_SEPARATORS)
    _refuse_others(text, digits, "01+-", "is not a bit: give only 0 and 1 or ±1, with no other column, or --format hex")
    if "-" in digits or "+" in digits:
        if "0" in digits:
            raise InputError("the stream has both signs and zeros: give either 0 and 1, or ±1")
        digits = digits.replace("-1", "-").replace("+1", "+").translate(str.maketrans("-+1", "100"))
    return np.frombuffer(digits.encode(), np.uint8) - np.uint8(ord("0"))


def _without_titles(text: str) -> str:
    """Blank the lines of words above the data, and a label such as `bits =` in front of it. Line numbers stay."""
    lines = text.split("\n", _TITLE_LINES + text[: len(text) - len(text.lstrip())].count("\n"))
    for number, line in enumerate(lines[:-1] or lines):
        line = re.sub(r"^[^\W\d][\w ]*(?:=|: )(?=.{16})(?=[\W\d]*$)", "", line)
        has_words = len(line) < 500 and re.search(r"[^\W\d_a-fA-FxX]", line)
        lines[number] = (
            "" if has_words and len(re.findall("[01]", line)) < min(16, len(line.translate(_SEPARATORS)) / 2) else line
        )
        if lines[number].translate(_SEPARATORS):
            break
    return "\n".join(lines)


def _looks_hex(text: str, digits: str) -> bool:
    """Hex has letters and few 0s and 1s. Decimal numbers, and bits with a slip of the finger, are not guessed at."""
    letters = len(re.findall("[a-dfA-DF]", digits))  # e may be an exponent
    return bool(re.search(r"\b0[xX]", text)) or (letters > len(digits) / 8 and not re.search(r"[^\W\da-fA-F]{2}", text))


def _refuse_others(text: str, digits: str, allowed: str, complaint: str) -> None:
    if stray := re.search(f"[^{allowed}]", digits):
        raise InputError(f"line {_line_of(text, text.index(stray[0]))}: {stray[0]!r} {complaint}")


def _line_of(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
