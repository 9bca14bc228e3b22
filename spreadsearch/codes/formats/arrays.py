"""NumPy's and MATLAB's array files. Neither is ever unpickled."""

import io
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spreadsearch.codes.family import MAX_CHIPS, Family, as_rows
from spreadsearch.codes.formats.labels import column_prns
from spreadsearch.codes.formats.reading import (
    FORMAT_VERSION,
    VERSION_KEY,
    Reading,
    along,
    check_version,
    chips_of,
    chosen_variable,
    code_axis,
    end_to_end,
)
from spreadsearch.codes.formats.record import RECORD_KEY, Contents, record_json
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.errors import InputError

_MAT_TITLE = b"MATLAB 5.0 MAT-file, written by spreadsearch".ljust(116)  # in place of SciPy's, which has the time


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """Around a library's reader, which may meet a damaged file with an exception of any class."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = f"no {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise InputError(
            f"cannot read it as {kind} ({reason:.100}): if it is truncated or damaged, save it again"
        ) from error


def read_array(values: ArrayLike, length: int | None = None) -> Family:
    """One code a row, always. A flat array may hold several, end to end."""
    if isinstance(values, np.ndarray) and values.ndim == 1 and 0 < values.size <= MAX_CHIPS:
        values = end_to_end(values, length)
    return chips_of(as_rows(values))


def mapped_npy(path: Path) -> NDArray[Any]:
    with refusing_damage("a NumPy array, which is never unpickled"):
        array: np.memmap[Any, Any] = np.lib.format.open_memmap(path, mode="r")
    if spare := path.stat().st_size - array.offset - array.nbytes:
        raise InputError(f"{spare} bytes follow the array of shape {array.shape} that its header gives: save one array")
    return array


def read_npy(path: Path, reading: Reading) -> Contents:
    if reading.codes_in == "columns":
        raise InputError("a .npy file always has one code a row: save its transpose")
    return Contents(read_array(mapped_npy(path), reading.length))


def read_npz(path: Path, reading: Reading) -> Contents:
    with refusing_damage("NumPy arrays, which are never unpickled"), path.open("rb") as file, np.load(file) as archive:
        _check_sizes(member.file_size // 9 for member in archive.zip.infolist())
        array = _chosen_array(arrays := dict(archive), reading)
    chips = read_array(array.T if reading.codes_in == "columns" else array, reading.length)
    return Contents(chips, _prns(arrays, len(chips)))


def npy_bytes(family: Family) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, family, allow_pickle=False)
    return buffer.getvalue()


def read_mat(path: Path, reading: Reading) -> Contents:
    from scipy.io import matlab

    with refusing_damage("a MATLAB file, as save(..., '-v7') writes"):
        shapes = {name: shape for name, shape, kind in matlab.whosmat(path) if kind not in ("cell", "struct", "sparse")}
        _check_sizes(map(math.prod, shapes.values()))
        arrays = {name: np.asarray(array) for name, array in matlab.loadmat(path, variable_names=list(shapes)).items()}
        if ours := VERSION_KEY in arrays:
            check_version(" ".join(f"{value:g}" for value in arrays[VERSION_KEY].ravel()))
    chips = chips_of(_chosen_array(arrays, reading))
    chips = chips if ours and not reading.codes_in else along(code_axis(chips, reading), chips, reading)
    records = (
        arrays[RECORD_KEY].ravel().tolist() if RECORD_KEY in arrays and reading.variable in (None, "codes") else []
    )
    return Contents(chips, _prns(arrays, len(chips)), list(map(str, records)))


def _prns(arrays: dict[str, NDArray[Any]], size: int) -> list[int]:
    """From a variable such as `prn`, if it has a number for each code."""
    columns = {name: list(map(str, each.ravel().tolist())) for name, each in arrays.items() if each.size == size}
    return column_prns({name: cells for name, cells in columns.items() if name.isidentifier()})


def _check_sizes(sizes: Iterable[int]) -> None:
    if max(sizes, default=0) > MAX_CHIPS:
        raise InputError(f"it holds a variable of more than {MAX_CHIPS} values: save the codes alone")


def _chosen_array(arrays: dict[str, NDArray[Any]], reading: Reading) -> NDArray[Any]:
    arrays = {
        name: each for name, each in arrays.items() if each.dtype.kind in "biuf" and each.ndim < 3 and each.size > 1
    }
    # Mostly chips, so that a matrix with a stray value is refused and not passed over for another.
    likely = [name for name, array in arrays.items() if np.isin(array.flat[: 1 << 16], (0, 1, -1)).mean() > 0.5]
    likely = [name for name in likely if name.lower() not in ("prn", "prns")]
    return arrays[chosen_variable(likely or list(arrays), arrays, reading.variable, "matrix")]


def mat_bytes(family: LabelledFamily) -> bytes:
    from scipy.io import savemat

    buffer = io.BytesIO()
    # Doubles, because MATLAB's int8 sums saturate at 127 and would spoil any correlation.
    variables: dict[str, Any] = {
        "codes": family.chips.astype(np.float64),
        "prn": np.array(family.prns, np.float64)[:, None],
        VERSION_KEY: FORMAT_VERSION,
        RECORD_KEY: record_json(family),
    }
    savemat(buffer, variables, do_compression=True)  # type: ignore[arg-type]
    return _MAT_TITLE + buffer.getvalue()[len(_MAT_TITLE) :]
