"""What a family is, and the limits on its shape."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spreadsearch.errors import InputError

Family = NDArray[np.int8]  # (size, length) of ±1

MAX_LENGTH = 1 << 17
MAX_SIZE = 1 << 13
MAX_CHIPS = 1 << 26


def check_shape(size: int, length: int) -> None:
    if not 2 <= length <= MAX_LENGTH:
        raise InputError(f"length must be from 2 to {MAX_LENGTH} chips, not {length}")
    if not 1 <= size <= MAX_SIZE:
        raise InputError(f"size must be from 1 to {MAX_SIZE} codes, not {size}")
    if size * length > MAX_CHIPS:
        raise InputError(f"size × length must be at most {MAX_CHIPS} chips, not {size} × {length}")


def checked_size(name: str, size: int | None, available: int, length: int) -> int:
    """How many codes to take of a named family that has `available`: all of them by default."""
    if size is not None and size > available:
        raise InputError(f"{name} has {available} codes of {length} chips, not {size}: give --size {available} or less")
    try:
        check_shape(available if size is None else size, length)
    except InputError as error:
        raise InputError(f"{name}: {error}; choose a --size within that") from None
    return available if size is None else size


def as_rows(values: ArrayLike) -> NDArray[Any]:
    """One code a row, within the limits, whatever the values are. One code may be flat."""
    try:
        array = np.atleast_2d(values)
    except ValueError as error:
        raise InputError("its codes differ in length: give one code a row, all of one length") from error
    if array.ndim != 2:
        raise InputError(f"a family has one code a row, not shape {array.shape}")
    check_shape(*array.shape)
    return np.asarray(array)


def as_family(chips: ArrayLike) -> Family:
    """Check that `chips` is ±1 with one code a row, and give it as contiguous int8."""
    array = as_rows(chips)
    if array.dtype.kind not in "iuf" or not (np.abs(array) == 1).all():
        raise InputError("chips must be +1 or -1; for logic levels pass 1 - 2 * bits.astype(int)")
    return np.ascontiguousarray(array, dtype=np.int8)
