"""The shape of a chip: plain (BPSK), or multiplied by a square subcarrier (BOC, binary offset carrier)."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from spreadsearch.errors import InputError

BASE_RATE = 1_023_000  # hertz: m and n of BOC(m,n) are multiples of this
MAX_SUB_CHIPS = 64

_NUMBER = r"(\d{1,6}(?:\.\d{0,6})?|\.\d{1,6})"
_TEXT = re.compile(rf"bpsk(?:-?r)?(?:\({_NUMBER}\))?|(?:boc|boc_?s(?:in)?|sin-?boc)\({_NUMBER},{_NUMBER}\)")


@dataclass(frozen=True)
class Modulation:
    """BPSK, BPSK(n) or sine-phased BOC(m,n): a subcarrier of m × 1.023 MHz on chips at n × 1.023 MHz."""

    m: Fraction | None = None
    n: Fraction | None = None

    @classmethod
    def parse(cls, text: "str | Self") -> Self:
        """From "bpsk", "bpsk(n)" or "boc(m,n)", in any case and spacing."""
        if isinstance(text, cls):
            return text
        match = _TEXT.fullmatch("".join(str(text).lower().split()))
        if not match or any(Fraction(number) == 0 for number in match.groups() if number):
            raise InputError(
                f"modulation {text!r:.40} is not known: give bpsk or a sine-phased boc(m,n), such as boc(1,1)"
            )
        if not match[2]:
            return cls(None, Fraction(match[1]) if match[1] else None)
        modulation = cls(m := Fraction(match[2]), n := Fraction(match[3]))
        if (2 * m / n).denominator != 1 or 2 * m / n > MAX_SUB_CHIPS:
            raise InputError(
                f"{modulation} has {float(2 * m / n):g} half-cycles of its subcarrier in a chip: "
                f"2m/n must be a whole number, at most {MAX_SUB_CHIPS}"
            )
        return modulation

    @property
    def sub_chips(self) -> int:
        """The stretches of constant level in one chip."""
        return int(2 * self.m / self.n) if self.m and self.n else 1

    @property
    def chip_rate(self) -> float | None:
        """In hertz, if n is named. A chip rate that is given outright wins over this, and m:n is then only a ratio."""
        return float(self.n * BASE_RATE) if self.n else None

    def waveform(self, chips: NDArray[Any]) -> NDArray[Any]:
        """The sub-chips along the last axis. The subcarrier runs +, −, +, ... from the start of the code's period."""
        levels = np.repeat(chips, self.sub_chips, axis=-1)
        if self.m:
            levels[..., 1::2] *= -1
        return levels

    def __str__(self) -> str:
        numbers = ",".join(f"{float(number):f}".rstrip("0").rstrip(".") for number in (self.m, self.n) if number)
        return ("boc" if self.m else "bpsk") + (f"({numbers})" if numbers else "")


BPSK = Modulation()
