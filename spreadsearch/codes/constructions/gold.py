"""Gold codes: the products of a preferred pair of m-sequences, at every relative delay.

R. Gold, "Optimal binary sequences for spread spectrum multiplexing", IEEE Trans. Inf. Theory 13 (1967).
"""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spreadsearch.codes.constructions.base import Integers, Parameters, within
from spreadsearch.codes.constructions.members import advanced
from spreadsearch.codes.constructions.register_sums import RegisterSum, check_degree
from spreadsearch.codes.family import Family
from spreadsearch.codes.polynomials import Delays
from spreadsearch.codes.registers import MAX_DEGREE, as_delays, coset_leaders, delays_by_decimation, m_sequence
from spreadsearch.codes.signals.in_use import REGISTERS
from spreadsearch.errors import InputError
from spreadsearch.settings import Settings

Pair = tuple[Delays, Delays]

MOST_PAIRS = 8192  # on offer, of the 131,070 at degree 17


class DelayOrStates(Settings):
    """Either says it all. If both are given they must agree."""

    delay: int | None = None
    advance: int | None = None
    states: tuple[str, ...] | None = None


class Gold(RegisterSum):
    """With P the registers' period, member i < P is u(t) xor v(t − i), member P is u, and member P + 1 is v."""

    name = family = "gold"
    title = "Gold codes"
    rule = "2^n − 1 where n is not a multiple of 4"
    Row = DelayOrStates

    @classmethod
    def exists(cls, length: int) -> bool:
        return length == (1 << _degree(length)) - 1

    @classmethod
    def variants(cls, length: int) -> Sequence[Self]:
        specified = {tuple(sorted(pair)): pair for pair in REGISTERS.values()}  # a signal says which is the first
        pairs = preferred_pairs(_degree(length))[:MOST_PAIRS]
        return [cls(length=length, delays=specified.get(pair, pair)) for pair in pairs]

    def check(self) -> None:
        super().check()
        if len(self.delays) != 2:
            raise InputError("gold takes two registers: give --delays twice, as in --delays 2,5 --delays 2,3,4,5")
        longer = max((0, *self.delays[0])) * (not self.cyclic)  # truncated codes may come from any longer registers
        check_degree(self.delays, max(_degree(self.length), min(longer, MAX_DEGREE)), self.length)
        _verified_sequences(*map(as_delays, self.delays))

    @property
    def count(self) -> int:
        return self.period + 2

    def streams(self, members: Integers) -> Sequence[Family]:
        first, second = _verified_sequences(*map(as_delays, self.delays))
        firsts, seconds = np.tile(first, (len(members), 1)), advanced(second, -members)
        seconds[members == self.period] = firsts[members > self.period] = 1
        seconds[members > self.period] = second
        return firsts, seconds

    def parameters(self, member: int, point: int) -> Parameters:
        return ({"delay": member, "advance": point} if member < self.period else {}) | super().parameters(member, point)

    def code(self, row: Any) -> NDArray[np.int8]:
        if row.delay is None:
            if row.states is None or row.advance is not None:
                raise InputError("give delay, with or without advance, or else states alone")
            return super().code(row)
        member, point = within("delay", row.delay, 0, self.period - 1), row.advance or 0
        code: NDArray[np.int8] = self.codes([member], within("advance", point, 0, self.period - 1))[0]
        if row.states is not None and not np.array_equal(code, super().code(row)):
            states = " and ".join(self.parameters(member, point)["states"])
            raise InputError(f"its delay and advance give the states {states}: correct one of them, or leave it out")
        return code


class TruncatedGold(Gold):
    """A stretch of a longer Gold code, as in BeiDou B1I and Galileo E5."""

    name = "truncated-gold"
    title = "truncated Gold codes"
    rule = "lengths from 4 that have no whole Gold codes"
    cyclic = False

    @classmethod
    def exists(cls, length: int) -> bool:
        return 3 < length < (1 << _degree(length)) - 1


def preferred_pairs(degree: int) -> list[Pair]:
    """Every unordered preferred pair of a degree, those with the fewest taps first. Multiples of 4 have none."""
    return list(_preferred_pairs(degree)) if degree > 2 and degree % 4 else []


def gold_family(pair: Sequence[Iterable[int]], indices: ArrayLike | None = None) -> Family:
    """These members of `Gold`, or all of them."""
    delays = tuple(map(as_delays, pair))
    gold = Gold(length=(1 << delays[0][-1]) - 1, delays=delays)
    return gold.codes(np.arange(gold.count) if indices is None else indices)


@lru_cache(maxsize=256)
def _verified_sequences(first: Delays, second: Delays) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
    sequences = m_sequence(first), m_sequence(second)
    if first[-1] != second[-1] or not _is_preferred(*sequences):
        cure = " and ".join(map(str, preferred_pairs(_degree(len(sequences[0])) or MAX_DEGREE)[0]))
        raise InputError(f"delays {first} and {second} are not a preferred pair: use a pair such as {cure}")
    return sequences


def _is_preferred(first: NDArray[np.int8], second: NDArray[np.int8]) -> bool:
    """Whether the cross-correlation takes only the values −1 and −1 ± 2^⌊(degree + 2) / 2⌋."""
    length, degree = len(first), len(first).bit_length()
    padded = 2 << degree  # 2^degree − 1 is often prime, and slow to transform
    product = np.fft.rfft(np.tile(first, 2), padded) * np.fft.rfft(second, padded).conj()
    distances = np.abs(np.rint(np.fft.irfft(product)[:length]) + 1)
    return degree > 2 and bool(np.isin(distances, (0, 1 << (degree + 2) // 2)).all())


@cache
def _preferred_pairs(degree: int) -> tuple[Pair, ...]:
    if degree > MAX_DEGREE:
        raise InputError(f"Gold codes are made up to degree {MAX_DEGREE}, not {degree}")
    # Decimating both sequences only reorders their correlation, so one test of (1, d) verifies (k, kd) for every k.
    polynomials, leaders = delays_by_decimation(degree), coset_leaders(degree)
    base = m_sequence(polynomials[1])
    length = len(base)
    ratios = np.array(list(polynomials))
    for j in np.unique(leaders)[1:]:
        # McEliece's theorem gives the power of 2 that divides every correlation + 1, which rules out most d cheaply.
        ratios = ratios[np.bitwise_count(j) + np.bitwise_count(-j * ratios % length) >= (degree + 2) // 2]
    ratios = ratios[[_is_preferred(base, base[np.arange(length) * ratio % length]) for ratio in ratios]]
    pairs = (
        (first, polynomials[partner])
        for k, first in polynomials.items()
        for partner in leaders[k * ratios % length].tolist()
    )
    return tuple(sorted((pair for pair in pairs if pair[0] < pair[1]), key=lambda p: (len(p[0]) + len(p[1]), p)))


def _degree(length: int) -> int:
    """The least degree with Gold codes at least this long, or 0."""
    return next((degree for degree in range(max(3, length.bit_length()), MAX_DEGREE + 1) if degree % 4), 0)
