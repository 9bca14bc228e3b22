"""Correlation with a neighbour: a signal of another length, chip rate or modulation in the same band.

A receiver correlates one period of its own replica with the other signal, which arrives at any offset and Doppler
shift, and may flip its sign at any one of its own code boundaries. Both waveforms are taken at a common sample rate.
With X one period of ours, Y one of theirs, of N samples, and w the turn of phase in a sample, sidelobes are sums of

    A(i) = Σ X[n] wⁿ Y[n − i + N],   for i from 0 up to the two periods together.

The interferer's periods give terms that lie one of those periods, the stride, apart. Sidelobe i is the sum of the terms
at i + k · stride, with those before i negated. So each i stands for one offset and one place of the flip, or for none.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.family import Family
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.modulation import BPSK, Modulation
from spreadsearch.errors import InputError, blaming
from spreadsearch.metrics.correlations.doppler import shift_grid

MAX_SAMPLES_A_LEVEL = 64  # at the common rate, in a chip or sub-chip of either signal
MAX_PERIOD_SAMPLES = 1 << 19
MAX_SAMPLES = 1 << 27  # the neighbour's codes × the two periods: their spectra take 8 bytes each
MAX_CYCLES = 4096  # turns of phase in the longer period


@dataclass(frozen=True)
class Sampling:
    """One signal at the common rate."""

    length: int
    modulation: Modulation
    samples_a_chip: int

    @property
    def period(self) -> int:
        return self.length * self.samples_a_chip

    def waveform(self, chips: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(self.modulation.waveform(chips), self.samples_a_chip // self.modulation.sub_chips, -1)

    @property
    def pulse(self) -> NDArray[np.int8]:
        return self.waveform(np.ones(1, np.int8))

    @property
    def alternates(self) -> bool:
        """Whether every other chip has the inverse pulse, as with an odd number of sub-chips."""
        return bool(self.waveform(np.ones(2))[self.samples_a_chip] < 0)


class Direction(NamedTuple):
    """Whose receiver it is. Its shifts are every so many of the neighbour's grid."""

    name: str  # "on_ours" is what their signal does to our receiver
    window: int  # the victim's period, which is also its main peak
    stride: int
    every: int
    scale: float  # from its sidelobes to the score's unit, in which those of random codes have the variance L


@dataclass(frozen=True)
class Neighbour:
    name: str = field(compare=False)
    chips: bytes = field(repr=False)  # int8 rows; bytes keep a problem hashable
    ours: Sampling
    theirs: Sampling
    doppler: float  # the greatest shift, in cycles a sample

    @classmethod
    def of(
        cls, other: LabelledFamily, length: int, chip_rate: float | None, modulation: Modulation | None, doppler: float
    ) -> Self:
        """`other` beside codes of `length` chips, over ± `doppler` hertz. What it does not state is taken as ours."""
        their_length, our_shape = other.chips.shape[1], modulation or BPSK
        their_shape, ratio = other.modulation or our_shape, 1.0
        with blaming(other.name):
            if meets_chip_for_chip(other, length, chip_rate, modulation):
                our_shape = their_shape = BPSK  # between whole chips a shared pulse only averages two sidelobes
            elif other.chip_rate and not chip_rate:
                raise InputError(f"it runs at {other.chip_rate:.10g} chips a second: give your own --chip-rate too")
            elif other.chip_rate and chip_rate:
                ratio = other.chip_rate / chip_rate
            ours, theirs = _samples_a_level(ratio * their_shape.sub_chips / our_shape.sub_chips)
            own = Sampling(length, our_shape, ours * our_shape.sub_chips)
            sampled = Sampling(their_length, their_shape, theirs * their_shape.sub_chips)
            shift = doppler / (chip_rate * own.samples_a_chip) if chip_rate else 0.0
            return cls(other.name, other.chips.tobytes(), own, sampled, shift)

    def __post_init__(self) -> None:
        longer = max(self.ours.period, self.theirs.period)
        if longer > MAX_PERIOD_SAMPLES:
            raise InputError(f"at a common rate a code period has {longer:,} samples, over {MAX_PERIOD_SAMPLES:,}")
        if len(self.codes) * self.span > MAX_SAMPLES:
            raise InputError(f"its codes are too many at a common rate: pick {MAX_SAMPLES // self.span} with :prn=")
        if self.doppler * longer > MAX_CYCLES:
            raise InputError(f"--doppler must be at most {MAX_CYCLES} cycles in the longer of the two code periods")

    @property
    def codes(self) -> Family:
        return np.frombuffer(self.chips, np.int8).reshape(-1, self.theirs.length)

    @property
    def span(self) -> int:
        """The number of terms, and so of sidelobes, for one pair of codes in one direction at one shift."""
        return self.ours.period + self.theirs.period

    @cached_property
    def directions(self) -> tuple[Direction, Direction]:
        """Each has shifts at most a quarter of a cycle of its own window apart, and one grid holds those of both."""
        periods = self.ours.period, self.theirs.period
        steps = [max(1, len(shift_grid(self.doppler, period)) - 1) for period in periods]
        every, noise = -(-max(steps) // min(steps)), self._variance_a_sample()
        on_ours, on_theirs = (
            Direction(name, window, stride, every if window < stride else 1, (self.ours.length / window / noise) ** 0.5)
            for name, window, stride in [("on_ours", *periods), ("on_theirs", *periods[::-1])]
        )
        return on_ours, on_theirs

    @cached_property
    def shifts(self) -> tuple[float, ...]:
        """In cycles a sample, from 0 up."""
        shorter = min(self.directions, key=lambda direction: direction.window)
        steps = (len(shift_grid(self.doppler, shorter.window)) - 1) * shorter.every
        return tuple(np.linspace(0, self.doppler, steps + 1).tolist())

    def directions_at(self, index: int) -> list[Direction]:
        return [direction for direction in self.directions if index % direction.every == 0]

    def steps(self, direction: Direction) -> int:
        """How many shifts above 0 it has."""
        return (len(self.shifts) - 1) // direction.every

    def weight(self, direction: Direction, index: int) -> float:
        """A sidelobe's share in a sum. A shift stands for both signs, and the two directions share that."""
        return (1 if index else 0.5) / (2 * self.steps(direction) + 1)

    def term_weights(self, direction: Direction, index: int) -> NDArray[np.complex128]:
        """Of the terms a stride apart. In their receiver the carrier runs on their clock, which turns each term."""
        turn = -self.shifts[index] * direction.stride * (direction.name == "on_theirs")
        return _turning(turn, -(-self.span // direction.stride))

    def carrier(self, index: int) -> NDArray[np.complex128]:
        return _turning(self.shifts[index], self.ours.period)

    def advanced_waveforms(self, size: int, rows: slice = slice(None)) -> NDArray[np.int8]:
        """Theirs, at the end of rows of this size, so that a circular correlation with ours holds A(i) at i."""
        return np.pad(self.theirs.waveform(self.codes[rows]), ((0, 0), (size - self.theirs.period, 0)))

    def _variance_a_sample(self) -> float:
        """Of a sidelobe of random codes, over the window's samples, at the offset where the two pulses agree best."""
        ours, theirs = self.ours.samples_a_chip, self.theirs.samples_a_chip
        samples, variances = np.arange(math.lcm(ours, theirs)), []
        for offset in range(math.gcd(ours, theirs)):
            products = self.ours.pulse[samples % ours] * self.theirs.pulse[(samples + offset) % theirs]
            overlaps = np.bincount(samples // ours + (samples + offset) // theirs, products)  # of two chips each
            variances.append(float(overlaps @ overlaps) / len(samples))
        return max(variances)


def meets_chip_for_chip(
    other: LabelledFamily, length: int, chip_rate: float | None, modulation: Modulation | None
) -> bool:
    """Whether it has our length, and nothing that is stated of the two signals differs."""
    rates_agree = not (chip_rate and other.chip_rate) or math.isclose(chip_rate or 0, other.chip_rate or 0)
    shapes = {each.sub_chips for each in (modulation, other.modulation) if each is not None}
    return other.chips.shape[1] == length and rates_agree and len(shapes) < 2


def _turning(cycles: float, count: int) -> NDArray[np.complex128]:
    return np.asarray(np.exp(2j * np.pi * cycles * np.arange(count)))


def _samples_a_level(ratio: float) -> tuple[int, int]:
    """For our signal and for theirs, whose level changes `ratio` times as often."""
    fraction = Fraction(ratio).limit_denominator(MAX_SAMPLES_A_LEVEL) if math.isfinite(ratio) else Fraction(0)
    if not (0 < fraction.numerator <= MAX_SAMPLES_A_LEVEL and math.isclose(fraction, ratio, rel_tol=1e-6)):
        raise InputError(
            f"its rate is {ratio:.7g} times yours, sub-chips counted, so the two have no small common multiple: "
            f"give chip rates in the ratio of two whole numbers up to {MAX_SAMPLES_A_LEVEL}"
        )
    return fraction.numerator, fraction.denominator
