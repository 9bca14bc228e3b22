"""Reading the part of a recording that is needed. Binary files are never loaded whole."""

import io
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spreadsearch.codes.formats.arrays import refusing_damage
from spreadsearch.codes.formats.raw import RAW, raw_samples, sample_bits
from spreadsearch.errors import InputError, blaming
from spreadsearch.period.arrays import Samples
from spreadsearch.period.recordings.sigmf_files import read_sigmf
from spreadsearch.period.recordings.text_samples import read_text_samples

_ALIASES = {
    **dict.fromkeys(["cfile", "fc32", "complex64"], "cf32"),
    **dict.fromkeys(["cs8", "sc8"], "ci8"),
    **dict.fromkeys(["cs16", "sc16"], "ci16"),
    **dict.fromkeys(["f32", "float32"], "rf32"),
    **dict.fromkeys(["tsv", "txt"], "csv"),
    **dict.fromkeys(["sigmf-meta", "sigmf-data"], "sigmf"),
}
_DESCRIBED = ("npy", "csv", "sigmf", "wav")
_FORMATS = "c (I/Q) or r (real), then i1, i2, i4, i8, u8, i16, u16, i32, u32, f32 or f64; or npy, csv, sigmf, wav"
_WAV_FRAME = 16  # bytes, at most, in two channels


class Recording(NamedTuple):
    samples: Samples
    rate: float | None = None  # samples a second, if the file says
    note: str | None = None  # what was left out, or may have been misread


def read_recording(
    source: str | Path | ArrayLike,
    format: str | None,
    skip: int,
    most: int,
    *,
    columns: Sequence[int] | None = None,
    decimal: str | None = None,
    member: str | None = None,
) -> Recording:
    """At most `most` samples after the first `skip`, of a file or an array."""
    if not isinstance(source, str | Path):
        with blaming("the array"):
            return Recording(_samples(np.asarray(source), skip, most, skip))
    path = Path(source).expanduser()
    if not path.exists() and Path(f"{path}.sigmf-meta").is_file():
        path = Path(f"{path}.sigmf-meta")
    if not path.is_file() or not path.stat().st_size:
        raise InputError(f"{path} is {'empty' if path.is_file() else 'not a file'}: give the path of a recording")
    kind, rate, spare, note = _kind(path, format), 0.0, 0, None
    with blaming(path), refusing_damage("SigMF" if kind == "sigmf" else kind):
        if kind == "sigmf":
            values, rate, spare = read_sigmf(path, member, skip, most)
        elif kind == "wav":
            rate, values = _wav(path, skip + most)
        elif kind == "npy":
            values = np.lib.format.open_memmap(path, "r")
        elif kind == "csv":
            values, note = read_text_samples(path, skip + most, columns, decimal, member)
        else:
            values = _raw(path, kind, skip, most)
            spare = 8 * path.stat().st_size % sample_bits(kind) // 8
        samples = _samples(values, skip if kind in ("wav", "npy", "csv") else 0, most, skip)
    if spare:
        note = (
            f"{spare} spare byte{'s' * (spare > 1)} after the last whole sample: it is cut short, or of another format"
        )
    return Recording(samples, float(rate) if 0 < rate < np.inf else None, note)


def _kind(path: Path, format: str | None) -> str:
    """A file that describes itself is read as it says, so one command can mix such files with raw ones."""
    suffix = re.sub(r"\.sigmf\.(gz|xz|zip)$", ".sigmf", path.name.lower()).rpartition(".")[2]
    stated, own = (_ALIASES.get(name, name) for name in ((format or "").lower().lstrip("."), suffix))
    if format and not (stated in _DESCRIBED or RAW.fullmatch(stated)):
        raise InputError(f"unknown format {format!r}: use {_FORMATS}")
    bare_data = path.suffix == ".sigmf-data" and not path.with_suffix(".sigmf-meta").exists()
    if own in _DESCRIBED and not bare_data:
        return own
    if not stated and not RAW.fullmatch(own):
        cause = "it has no .sigmf-meta beside it" if bare_data else "its name does not tell"
        raise InputError(f"unknown format of {path}: {cause}.\nGive --format: {_FORMATS}")
    return stated or own


def _raw(path: Path, kind: str, skip: int, most: int) -> NDArray[Any]:
    """Read and not mapped, since a map of a huge file would break a limit on the process's memory."""
    bits, size = sample_bits(kind), path.stat().st_size
    first = min(skip // 8 * bits, size)  # eight samples fill whole bytes
    octets = np.fromfile(path, np.uint8, min((most // 8 + 2) * bits, size - first), offset=first)
    return raw_samples(octets, kind, skip % 8, most)


def _wav(path: Path, count: int) -> tuple[float, NDArray[Any]]:
    from scipy.io import wavfile

    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:  # about chunks that hold no samples
        with suppress(ValueError, OSError):
            return wavfile.read(path, mmap=True)
        # 24-bit samples cannot be mapped, nor can a file that was cut short: read its start, up to a whole frame.
        head = file.read(min(_WAV_FRAME * count + (1 << 20), path.stat().st_size))
        for spare in range(_WAV_FRAME):
            with suppress(ValueError):
                return wavfile.read(io.BytesIO(head[: len(head) - spare]))
        return wavfile.read(io.BytesIO(head))


def _samples(values: NDArray[Any], skip: int, most: int, skipped: int) -> Samples:
    values = np.atleast_1d(values.squeeze())
    if values.ndim == 2 and values.shape[0] == 2:
        values = values.T
    pairs = values.ndim == 2 and values.shape[1] == 2 and values.dtype.kind != "c"
    if values.dtype.kind not in "biufc" or (values.ndim > 1 and not pairs):
        raise InputError(f"it holds {values.dtype} of shape {values.shape}: give one row of numbers, or I and Q")
    with np.errstate(invalid="ignore"):
        values = np.array(values[skip : skip + most], complex if values.dtype.kind == "c" else float, order="C")
    values = values.view(complex)[:, 0] if pairs else values
    if len(bad := np.flatnonzero(~np.isfinite(values))):
        raise InputError(f"it has NaN or infinity at sample {skipped + bad[0]}: check the format, or mend it")
    if np.iscomplexobj(values) and not values.imag.any():
        values = values.real
    # Counts stay whole numbers, which tells how finely they were rounded. Other scales must not overflow float32.
    largest = np.abs(values).max(initial=0)
    if largest and not 1e-3 < largest < 1e6:
        values = values / largest
    return values.astype(np.complex64 if np.iscomplexobj(values) else np.float32)
