"""A matched filter for every m-sequence of a length, at every phase. It needs one sample a chip.

Each phase of an m-sequence is a parity of its register's state. So when chips are put in the order of their states,
one Walsh–Hadamard transform correlates a segment with all the phases.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from spreadsearch.codes.registers import primitive_delays, register_bits
from spreadsearch.errors import InputError
from spreadsearch.period.arrays import Samples, unit_power
from spreadsearch.period.estimators.conditioning import View
from spreadsearch.period.estimators.finding import Finding, likeliest, likeliest_or_none
from spreadsearch.period.estimators.segments import cut, unit_rows

LENGTHS = tuple(2**degree - 1 for degree in range(5, 14))
MOST_SAMPLES = 1 << 15
_BLOCK = 1 << 17  # numbers transformed at once, to stay in the cache


def match_bank(samples: Samples, candidates: Sequence[float] | None = None) -> Finding:
    """The length and the polynomial of the m-sequence in `samples`."""
    if not set(candidates or ()) <= set(LENGTHS):
        raise InputError(
            "the bank's candidates are m-sequence lengths, 2^n - 1 from 31 to 8191: use the default method"
        )
    lengths = [int(length) for length in candidates or LENGTHS if 2 * length <= len(samples)]
    samples = unit_power(samples - samples.mean())
    odds = [_log_odds(samples, length) for length in lengths]
    # Any repeated code matches the best of many sequences a little. An m-sequence matches one far better than the rest.
    leads = [each.max() - 2 * max(np.sort(each)[-2], 0) for each in odds]
    finding = likeliest(lengths, [each.max() for each in odds]) if candidates else likeliest_or_none(lengths, leads)
    if finding.period is None or leads[index := lengths.index(int(finding.period))] < 3:
        return finding
    return replace(finding, taps=primitive_delays(lengths[index].bit_length())[odds[index].argmax()])


def _log_odds(samples: Samples, length: int) -> NDArray[np.float64]:
    """For each polynomial, the log likelihood ratio of its best phase, less the price of having tried them all."""
    orders = _state_orders(length.bit_length())
    timings = 2 if len(orders) < 64 else 1
    rows = unit_rows(cut(View(samples), length, timings).rows)
    # An m-sequence times itself one chip later is the same sequence, free of data and of any carrier offset.
    products = cut(View(samples[1:] * samples[:-1].conj()), length, 1).rows.sum(1, keepdims=True)
    groups = [np.ascontiguousarray(group.T).view(np.float32) for group in (*rows, *unit_rows(products))]
    columns = np.pad(np.hstack(groups), ((0, 1), (0, 0)))  # (chips and a zero, real numbers of all segments)
    present = np.maximum([np.vdot(group, group) for group in groups], 1)
    membership = np.repeat(np.diag(1 / present).astype(np.float32), [group.shape[1] for group in groups], axis=0)

    low = length.bit_length() // 2
    first, second = _hadamard(length.bit_length() - low), _hadamard(low)
    peaks = []
    for block in np.array_split(orders, min(len(orders), 1 + len(orders) * columns.size // _BLOCK)):
        sums = first @ columns.take(block, axis=0).reshape(len(block), len(first), -1)
        sums = (second @ sums.reshape(-1, len(second), columns.shape[1])).reshape(-1, columns.shape[1])
        energies = membership.T @ np.square(sums, out=sums).T
        peaks.append(energies.reshape(len(groups), len(block), -1).max(-1))
    means = np.maximum(np.hstack(peaks), 1)
    shapes = present[:, None] * (1 if np.iscomplexobj(samples) else 0.5)
    return np.asarray((shapes * (means - 1 - np.log(means))).max(0) - np.log(20 * orders.size * len(groups)))


@cache
def _state_orders(degree: int) -> NDArray[np.intp]:
    """Shape (polynomials, states): the chip at which the register is in each state. It is never all zeros."""
    length, polynomials = 2**degree - 1, primitive_delays(degree)
    orders = np.full((len(polynomials), length + 1), length)
    for order, delays in zip(orders, polynomials, strict=True):
        bits = register_bits(delays, np.ones(degree, np.uint8), length + degree - 1)
        order[sliding_window_view(bits, degree) @ (1 << np.arange(degree))] = np.arange(length)
    return orders


@cache
def _hadamard(bits: int) -> NDArray[np.float32]:
    indices = np.arange(1 << bits)
    return np.where(np.bitwise_count(indices[:, None] & indices) % 2, -1, 1).astype(np.float32)
