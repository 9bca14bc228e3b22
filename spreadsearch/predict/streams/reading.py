"""Reading and writing bit streams. As everywhere, + is logic 0 and − is logic 1."""

import io
import os
import re
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.catalogue import known_name
from spreadsearch.codes.formats.arrays import npy_bytes, refusing_damage
from spreadsearch.codes.formats.raw import RAW, raw_samples
from spreadsearch.codes.formats.reading import VERSION_KEY
from spreadsearch.codes.formats.text import decoded
from spreadsearch.codes.loading import Source, load_family
from spreadsearch.codes.polynomials import Bits
from spreadsearch.codes.registers import as_chips
from spreadsearch.errors import InputError, blaming
from spreadsearch.predict.recovery.soft import Weights, decisions, equal_weights
from spreadsearch.predict.streams.text import text_values

MAX_BITS = 10**8
MAX_FILE_BYTES = 1 << 28
FORMATS = ("text", "hex", "decimal", "soft", "packed", "packed-lsb", "bytes", "npy")
_SUFFIX_FORMATS = {".npy": "npy", ".hex": "hex", ".f32": "rf32", ".rf32": "rf32", ".rf64": "rf64"}
_OWN_FAMILY = re.compile(rb"\W*(?:%s |prn,chip_1,)" % VERSION_KEY.encode())


class Stream(NamedTuple):
    bits: Bits
    weights: Weights
    word: int = 0  # if the bits came in bytes or words whose order is not known, how many in each
    note: str | None = None


def read_stream(
    source: Source | bytes,
    format: str | None = None,
    *,
    variable: str | None = None,
    code: int | None = None,
    length: int | None = None,
) -> Stream:
    """From a file, standard input ("-"), the digits themselves, an array, or one code of a family of that `length`."""
    if format not in (None, *FORMATS) and not (RAW.fullmatch(format or "") and format and format[0] == "r"):
        raise InputError(f"unknown format {format!r}: use {', '.join(FORMATS)}, or a type such as rf32 or ri8")
    if isinstance(source, bytes):
        return _from_content(source, ".bin", format, variable)
    if isinstance(source, str | os.PathLike) and code is None:
        text, path = os.fspath(source), Path(os.path.expanduser(source))  # noqa: PTH111, as in load_family
        exists = os.path.exists(path)  # noqa: PTH110
        if not exists and re.fullmatch(r"[01\s,]*|[\da-fA-FxX\s,:]{%d,}" % (1 if format else 8), text):  # noqa: UP031
            return _from_content(text.encode(), "", format, variable)
        if path.suffix.lower() not in (".mat", ".npz", ".parquet", ".pq") and (
            exists or not (known_name(text) or re.search("[=+]", text))
        ):
            try:
                with nullcontext(sys.stdin.buffer) if source == "-" else path.open("rb") as file:
                    with blaming(text):
                        _check_bytes(path.stat().st_size if exists else 0)
                    content = file.read(MAX_FILE_BYTES + 1)
            except OSError as error:
                raise InputError(f"cannot read {text:.200}: {error.strerror}") from error
            if not (exists and _OWN_FAMILY.match(content)):
                with blaming(text):
                    return _from_content(content, path.suffix.lower(), format, variable)
    elif code is None:
        return _from_values(np.asarray(source))
    family = load_family(source, length, variable=variable)
    if not 1 <= (code if code is not None else int(len(family) == 1)) <= len(family):
        raise InputError(f"the family has {len(family)} codes: give --code, from 1 to {len(family)}")
    return _from_values(family[(code or 1) - 1])


def bit_text(bits: Bits) -> str:
    return (bits + np.uint8(ord("0"))).tobytes().decode()


def stream_bytes(digits: str, suffix: str) -> bytes:
    """A string of 0 and 1 as a text file, or as a .npy of ±1."""
    if suffix.lower() != ".npy":
        return digits.encode() + b"\n"
    return npy_bytes(as_chips(np.frombuffer(digits.encode(), np.uint8) & 1))


def _from_content(content: bytes, suffix: str, stated: str | None, variable: str | None) -> Stream:
    _check_bytes(len(content))
    octets = np.frombuffer(content, np.uint8)
    format = stated or ("npy" if content.startswith(np.lib.format.MAGIC_PREFIX) else _SUFFIX_FORMATS.get(suffix))
    if format is None and re.search("[\0-\10\16-\37]|\ufffd.{0,3}\ufffd", content[:4096].decode(errors="replace")):
        format = _binary_format(octets, suffix)
    if format == "npy":
        with refusing_damage("a NumPy array of numbers"):
            return _from_values(np.lib.format.read_array(io.BytesIO(content)))
    if format in ("packed", "packed-lsb"):
        _check_size(8 * len(content))
        return _from_values(
            np.unpackbits(octets, bitorder="big" if format == "packed" else "little"), 0 if stated else 8
        )
    if format == "bytes" or (format and RAW.fullmatch(format)):
        return _from_values(raw_samples(octets, "ri8" if format == "bytes" else format, 0, MAX_BITS + 1))
    return _from_values(*text_values(decoded(content), suffix, format, variable))


def _binary_format(octets: NDArray[np.uint8], suffix: str) -> str | None:
    """Packed bits soon use most of the 256 values, and few of their words are floats of a moderate size."""
    for kind in ("ri64", "ri32", "ri16", "rf32", "rf64", "rf32_be", "rf64_be"):
        with np.errstate(invalid="ignore"):
            sizes = np.abs(raw_samples(octets, kind, 0, 4096).astype(float))
        plain = (sizes == 0) | ((sizes == 1) if "i" in kind else (sizes > 1e-12) & (sizes < 1e12))
        if len(sizes) >= 16 and plain.all() and sizes.any():
            found = (
                f"integers: give --format {kind}"
                if "i" in kind
                else "floats: give --format rf32 or rf64, with _be if big-endian"
            )
            raise InputError(f"it holds {found}")
    if suffix not in (".bin", ".dat", ".raw"):
        return None
    return "bytes" if any(not octets.tobytes().translate(None, pair) for pair in (b"\0\1", b"\1\xff")) else "packed"


def _check_bytes(count: int) -> None:
    if count > MAX_FILE_BYTES:
        raise InputError(f"the file is over {MAX_FILE_BYTES >> 20} MiB: give a part of it")


def _check_size(count: int) -> None:
    if not 0 < count <= MAX_BITS:
        raise InputError(f"the stream has {count:,} bits: give from 1 to {MAX_BITS:,}")


def _from_values(array: NDArray[Any], word: int = 0, note: str | None = None) -> Stream:
    _check_size(array.size)
    if array.size != max(array.shape, default=1):
        raise InputError(f"the array has shape {array.shape}: give one row or column of bits, or --code for a family")
    array = array.ravel()
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise InputError("the values must be real numbers, with no NaN: all 0 and 1, all ±1, or soft values")
    if (logic := ((array == 0) | (array == 1)).all()) or (np.abs(array) == 1).all():
        bits = array.astype(np.uint8) if logic else (array < 0).view(np.uint8)
        return Stream(bits, equal_weights(bits), word, note)
    # Bits with a stray value, and soft values about another middle than zero, would be read as nearly all 0.
    if 10 * np.count_nonzero(array < 0) < np.count_nonzero(array) or len(array) < 8:
        raise InputError("the values are not all 0 and 1, nor all ±1, nor soft values of both signs (+ for logic 0)")
    return Stream(*decisions(array), note=note)
