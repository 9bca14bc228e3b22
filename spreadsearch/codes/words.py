"""Bits packed 64 to a word, lowest first, for the kernels."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from spreadsearch.codes.polynomials import Bits
from spreadsearch.compiled import kernel

Words = NDArray[np.uint64]
ZERO, ONE = np.uint64(0), np.uint64(1)  # in Numba, a plain integer would make a word signed


def pack(bits: Bits) -> Words:
    """Pack the last axis, padded with zeros."""
    count = bits.shape[-1]
    octets = np.zeros((*bits.shape[:-1], -(-count // 64) * 8), np.uint8)
    octets[..., : -(-count // 8)] = np.packbits(bits, axis=-1, bitorder="little")
    return octets.view(np.uint64)


@intrinsic  # type: ignore[untyped-decorator]
def ones(_context: Any, _word: Any = None) -> Any:
    """In a kernel: the number of set bits of a word, by the processor's own instruction."""
    return types.uint64(types.uint64), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@kernel
def word_at(bits: Words, word: np.uint64, shift: np.uint64) -> np.uint64:
    """The 64 bits from bit `shift` of `word` on. Two shifts, because a single one by 64 is undefined."""
    return np.uint64(bits[word] >> shift | bits[word + ONE] << ONE << (np.uint64(63) - shift))


@kernel
def parity_at(mask: Words, count: int, bits: Words, position: int) -> np.uint64:
    """The xor of those bits from `position` on that the first `count` words of `mask` pick."""
    total = ZERO
    for index in range(count):
        total ^= mask[index] & word_at(bits, np.uint64(position // 64 + index), np.uint64(position % 64))
    return np.uint64(ones(total) & ONE)


def unpack(words: Words) -> Bits:
    return np.unpackbits(words.view(np.uint8), bitorder="little")
