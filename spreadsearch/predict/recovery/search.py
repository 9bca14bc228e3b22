"""Finding the register of a stream with no hints: the methods share the time, and the evidence decides."""

import time
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from spreadsearch.codes.polynomials import Bits
from spreadsearch.predict.recovery.evidence import ENOUGH_EVIDENCE, Fit, weigh
from spreadsearch.predict.recovery.folding import find_hold, find_period, fold
from spreadsearch.predict.recovery.parity import parity_search
from spreadsearch.predict.recovery.register import Guesses, Register, register_through
from spreadsearch.predict.recovery.soft import Weights, decisions, equal_weights, weighted_chips
from spreadsearch.predict.recovery.triples import triple_correlation
from spreadsearch.predict.recovery.windows import SHORT_STREAM, sliding, whole_stream

_METHODS: dict[str, Callable[[Bits, Weights], Guesses]] = {
    "berlekamp-massey": whole_stream,
    "sliding-windows": sliding,
    "parity-search": parity_search,
    "triple-correlation": triple_correlation,
}
_QUICK = ("berlekamp-massey", "sliding-windows")  # these end within milliseconds on a code
_DECISIVE = 100.0  # bits of evidence
_SEARCHED = 1 << 21  # the last bits of a longer stream; the register is then weighed against all of it


class Found(NamedTuple):
    fit: Fit | None
    method: str | None
    timed_out: bool = False


def find_register(bits: Bits, deadline: float, weights: Weights | None = None, *, quick: bool = False) -> Found:
    """The register that makes the end of `bits`, or else of some stretch.

    `deadline` is on time.monotonic's clock. A `quick` search tries only the methods for light noise.
    """
    best, weights = Found(None, None), equal_weights(bits) if weights is None else weights
    start = max(0, len(bits) - _SEARCHED)
    while True:
        found = _search(bits[start:], weights[start:], deadline, _QUICK if quick else (*_METHODS, *_VOTING))
        if found.fit is None:
            return best._replace(timed_out=found.timed_out)
        fit = found.fit
        if start:
            fit = Fit(fit.register.earlier(start), start + fit.start, start + fit.stop, fit.errors, fit.evidence)
            whole = weigh(fit.register, bits)
            fit = whole if whole.stop >= fit.stop and whole.evidence > fit.evidence else fit
        best, start = found._replace(fit=fit), fit.stop
        # If the stream goes on, a slip, an inversion or another register follows, and decides what comes next.
        if start == len(bits):
            return best


def _search(bits: Bits, weights: Weights, deadline: float, names: Collection[str]) -> Found:
    best = Found(None, None)
    if len(bits) < ENOUGH_EVIDENCE or bits.min() == bits.max():
        return best
    methods = {name: method(bits, weights) for name, method in _METHODS.items()}
    methods |= {name: method(bits, weights, deadline) for name, method in _VOTING.items()}
    spent = dict.fromkeys(names, 0.0)
    weighed: set[Register | None] = {None}
    while spent:
        name, started = min(spent, key=spent.__getitem__), time.monotonic()
        try:
            register = next(methods[name])
        except StopIteration:
            del spent[name]
            continue
        if register and register not in weighed:
            weighed.add(register)
            fit = weigh(register, bits)
            if fit.evidence > (best.fit.evidence if best.fit else ENOUGH_EVIDENCE):
                # Errors that repeat are not noise: a Gold code resembles each of its two registers, and text a pattern
                # of eight bits. If they repeat with the stream itself, the register is only a likeness.
                repeat = find_period((register.bits(len(bits)) ^ bits)[fit.start : fit.stop])
                if not repeat or (find_period(bits) or 1) % repeat:
                    best = Found(fit, name)
                    if not repeat and _is_decisive(fit, len(bits)):
                        break
        spent[name] += time.monotonic() - started
        if time.monotonic() > deadline:
            return best._replace(timed_out=True)
    return best


def _is_decisive(fit: Fit, length: int) -> bool:
    """A long register can fit a short stream's errors too, so there only a clear fit ends the search."""
    is_clear = fit.errors == 0 or (fit.evidence > _DECISIVE and 16 * len(fit.register.state) <= length)
    return length > SHORT_STREAM or (is_clear and fit.stop - fit.start == length)


def _folding(bits: Bits, weights: Weights, deadline: float) -> Guesses:
    if period := find_period(bits, weights):
        voted, sureness = decisions(fold(weighted_chips(bits, weights), period))
        if fit := _search(voted, sureness, (time.monotonic() + deadline) / 2, _METHODS).fit:
            yield fit.register
        yield register_through((period,), voted)


def _held(bits: Bits, weights: Weights, deadline: float) -> Guesses:
    """If each bit is sent several times in a row, the copies vote."""
    if found := find_hold(chips := weighted_chips(bits, weights)):
        hold, first = found
        chips = chips[first:]
        voted, sureness = decisions(np.add.reduceat(chips, np.arange(0, len(chips), hold), dtype=np.int64))
        if fit := _search(voted, sureness, (time.monotonic() + deadline) / 2, _METHODS).fit:
            taps, state = tuple(hold * delay for delay in fit.register.taps), fit.register.state
            yield register_through(taps, np.repeat(np.frombuffer(state, np.uint8), hold), first, fit.register.inverted)


# These make a shorter and surer stream by a vote, and hand it to the other methods.
_VOTING = {"folding": _folding, "held-bits": _held}
