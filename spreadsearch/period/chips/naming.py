"""What a recovered code is: a deployed signal's, or else the output of a shift register."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from spreadsearch.codes.constructions.gold import preferred_pairs
from spreadsearch.codes.polynomials import Delays, polynomial_text
from spreadsearch.codes.registers import primitive_pair
from spreadsearch.codes.signals.gnss import signals_of_length
from spreadsearch.period.arrays import Floats
from spreadsearch.period.chips.extraction import agreement

_SECONDS = 15.0  # a bound on the search for a register, which ends by itself within a second or two
_MOST_MISSES = 2  # codes without a register, after which only the quick search is made
_MOST_DIFFERING = 0.2  # the share of chips that may differ from a named code's


@dataclass(frozen=True)
class Identity:
    """What is unknown is None."""

    signal: str | None = None  # a name that `generate` knows
    prn: int | None = None
    taps: Delays | None = None  # the delays d in b[n] = xor of b[n − d]
    gold_taps: tuple[Delays, Delays] | None = None  # the two registers of a Gold code
    differing_chips: int | None = None  # between the recovered code and the signal's or the register's

    def describe(self) -> str:
        if self.signal:
            return f"{self.signal} PRN {self.prn}"
        if self.gold_taps:
            return "Gold: " + " and ".join(map(polynomial_text, self.gold_taps))
        return polynomial_text(self.taps) if self.taps else "unknown"


def identities(codes: Sequence[Floats], *, deployed: bool) -> Iterator[Identity]:
    """For codes of soft chips, + for logic 0, in any phase and polarity."""
    misses = 0
    for soft in codes:
        found = (_deployed(soft) if deployed else None) or _register(soft, quick=misses >= _MOST_MISSES)
        misses += found is None
        yield found or Identity()


def _deployed(soft: Floats) -> Identity | None:
    """The nearest code among all PRNs. Of those that are rotations of one code, the first is named."""
    chips, matches = np.where(soft < 0, -1, 1), []
    for signal in signals_of_length(len(soft)):
        differing = np.rint((1 - agreement(chips, signal.chips)) / 2 * len(chips))
        matches.append((int(differing.min()), signal.name, signal.prns[differing.argmin()]))
    if not matches:
        return None
    count, name, prn = min(matches, key=lambda match: match[0])
    return Identity(name, prn, differing_chips=count) if count <= _MOST_DIFFERING * len(chips) else None


def _register(soft: Floats, *, quick: bool) -> Identity | None:
    from spreadsearch.predict.recovery.search import find_register  # loads Numba
    from spreadsearch.predict.recovery.soft import decisions

    bits, weights = decisions(soft)
    fit = find_register(bits, time.monotonic() + _SECONDS, weights, quick=quick).fit
    if fit is None or fit.noise > _MOST_DIFFERING or fit.stop - fit.start < len(soft) / 2:
        return None
    taps = fit.register.taps
    pair = primitive_pair(taps)
    is_gold = pair is not None and tuple(sorted(pair)) in preferred_pairs(pair[0][-1])
    return Identity(taps=taps, gold_taps=pair if is_gold else None, differing_chips=fit.errors)
