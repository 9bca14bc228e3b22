"""Berlekamp–Massey on the whole stream, and then on windows of it, in the hope that one has no error.

Every 2ᵏ-th bit obeys the same recurrence, as p(x)² = p(x²), so each decimation brings a fresh set of windows.
"""

from collections import Counter

import numpy as np

from spreadsearch.codes.polynomials import Bits, Delays, taps_of
from spreadsearch.codes.words import ONE, ZERO, ones
from spreadsearch.compiled import kernel
from spreadsearch.predict.recovery.massey import berlekamp_massey
from spreadsearch.predict.recovery.register import MAX_DEGREE, Guesses, Register, register_through
from spreadsearch.predict.recovery.soft import Weights
from spreadsearch.predict.recovery.state import state_forms

_MARGIN = 4  # bits past twice the degree that a window must fit before its register is tried on what follows
_WINDOW = 2 * 64 + _MARGIN
_SLICE = 1 << 15
_MAX_TRIES = 3  # of one set of taps
SHORT_STREAM = 1024  # bits; too few for every right guess to stand out at once


def whole_stream(bits: Bits, weights: Weights) -> Guesses:
    """Clean streams of any degree up to the limit, then nearly clean ones of a degree too high for `sliding`."""
    for size in (512, 4096, 2 * MAX_DEGREE + 64):
        yield _from_block(bits, max(0, len(bits) - size), size)
        if size >= len(bits):
            break
    for size in (256, 1024, 4096):
        for start in range(0, min(len(bits) - size, 1 << 18), size // 4):
            yield _from_block(bits, start, size)


def _from_block(bits: Bits, start: int, size: int) -> Register | None:
    block = bits[start : start + size]
    taps, complexity = berlekamp_massey(block)
    if not taps or 2 * complexity + 12 > len(block):
        return None
    return register_through(taps, block[-taps[-1] :], start + len(block) - taps[-1])


def sliding(bits: Bits, weights: Weights) -> Guesses:
    """Any register of degree up to 64, from the windows that start at every bit."""
    tries: Counter[Delays] = Counter()
    stride = 1
    while stride == 1 or len(bits) // stride >= 64:
        rows = len(bits) // stride
        lanes = np.ascontiguousarray(bits[: rows * stride].reshape(rows, stride).T).ravel()
        begin = 0
        while begin < len(lanes):
            start, found, end = _scan(lanes, begin, min(begin + _SLICE, len(lanes)), len(bits) <= SHORT_STREAM)
            begin, taps = start + 1, taps_of(2 * int(found) + 1)
            tries[taps] += 1
            if taps and tries[taps] <= _MAX_TRIES:
                lane, row = divmod(end - taps[-1], rows)
                state = _state_from_samples(taps, lanes[end - taps[-1] : end], stride)
                yield register_through(taps, state, lane + row * stride)
            else:
                yield None
        stride *= 2


def _state_from_samples(taps: Delays, samples: Bits, stride: int) -> Bits:
    """The first bits of the stream whose every `stride`-th bit is `samples`, by Gaussian elimination."""
    pivots: dict[int, int] = {}
    for form, sample in zip(state_forms(taps, len(samples), stride).tolist(), samples.tolist(), strict=True):
        row = form << 1 | sample
        while row.bit_length() in pivots:
            row ^= pivots[row.bit_length()]
        if row > 1:
            pivots[row.bit_length()] = row
    solution = 1
    for size in sorted(pivots):
        solution |= ((pivots[size] & solution).bit_count() & 1) << (size - 1)
    return np.array([solution >> stage & 1 for stage in range(1, taps[-1] + 1)], np.uint8)


@kernel
def _scan(bits: Bits, begin: int, stop: int, short: bool) -> tuple[int, np.uint64, int]:
    """The first window to give a register that goes on to predict: its start, its taps (bit d − 1) and its end."""
    for start in range(begin, stop):
        # One word holds each of Massey's polynomials, without the constant term.
        taps, earlier, history, complexity = ZERO, ONE, ZERO, 0
        for n in range(min(_WINDOW, len(bits) - start)):
            bit = np.uint64(bits[start + n])
            wrong = (ones(taps & history) ^ bit) & ONE
            history = history << ONE | bit
            # Masks in place of branches, which the processor would mispredict half of the time.
            grows = wrong & np.uint64(2 * complexity <= n)
            taps, earlier = (
                taps ^ (earlier & (ZERO - wrong)),
                (earlier ^ ((earlier ^ taps) & (ZERO - grows))) << ONE | grows,
            )
            complexity += int(np.int64(grows)) * (n + 1 - 2 * complexity)
            if complexity > 64:
                break
            if (
                n + 1 == 2 * complexity + _MARGIN
                and taps > ONE
                and _predicts(bits[start + n + 1 :], taps, history, short)
            ):
                return start, taps, start + n + 1
    return stop - 1, ZERO, 0


@kernel
def _predicts(bits: Bits, taps: np.uint64, history: np.uint64, short: bool) -> bool:
    """Wald's sequential test of the register's free run against `bits`: 25% of errors, or chance?"""
    odds = 0.0  # log₂
    for bit in bits:
        output = ones(taps & history) & ONE
        history = history << ONE | output
        odds += 0.585 - 1.585 * float(output ^ np.uint64(bit))
        if odds < -4 or odds > 24:
            return odds > 0
    return short and odds > 2
