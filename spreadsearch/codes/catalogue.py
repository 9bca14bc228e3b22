"""Families by name."""

import re
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches

import numpy as np

from spreadsearch.codes.constructions.gold import gold_family, preferred_pairs
from spreadsearch.codes.constructions.kasami import kasami_family
from spreadsearch.codes.constructions.weil import weil_family
from spreadsearch.codes.family import MAX_LENGTH, Family, check_shape, checked_size
from spreadsearch.codes.polynomials import Delays
from spreadsearch.codes.primes import is_odd_prime, odd_prime_up_to
from spreadsearch.codes.registers import MAX_DEGREE, as_chips, as_delays, m_sequence, primitive_delays
from spreadsearch.codes.signals.gnss import SIGNALS, signal_family
from spreadsearch.errors import InputError

NAMES = ("m-sequence", "gold", "kasami", "weil", "random", *SIGNALS)


def generate(
    name: str,
    length: int | None = None,
    size: int | None = None,
    seed: int = 0,
    delays: Sequence[Iterable[int]] = (),
) -> Family:
    """Make the codes of a named family.

    Args:
        name: "m-sequence", "gold", "kasami", "weil", "random", or a GNSS signal such as "gps-l1ca".
        length: Chips in a code. GNSS signals have their own.
        size: Take the first so many codes: all of them by default, but only one m-sequence.
        seed: The seed of "random".
        delays: Registers of your own, such as [(3, 10)]: one for each m-sequence, or two for Gold codes. By default,
            those with the fewest taps.

    Returns:
        The ±1 chips as int8, of shape (size, length).

    >>> generate("gold", length=31, size=5).shape
    (5, 31)
    """
    known = known_name(name)
    if known is None:
        raise InputError(f"no family is named {name!r}: {suggestion(name)}")
    registers = [as_delays(taps) for taps in delays]
    if registers:
        if known not in ("m-sequence", "gold"):
            raise InputError(f"--delays is for m-sequence and gold, not {known}")
        degree = max(taps[-1] for taps in registers)
        if degree > MAX_DEGREE or any(taps[-1] != degree for taps in registers) or length not in (None, 2**degree - 1):
            raise InputError(f"every --delays must end in one degree n, at most {MAX_DEGREE}, with a length of 2^n − 1")
        length = 2**degree - 1
    if known in SIGNALS:
        return signal_family(known, length, size)
    if length is None:
        raise InputError(f"{known} comes in many lengths: give --length")
    check_shape(1, length)
    if known == "m-sequence":
        return _m_sequences(length, size, registers)
    if known == "gold":
        return _gold(length, size, registers)
    if known == "kasami":
        degree = _degree(known, length, "2^n − 1 for even n from 4", lambda n: n >= 4 and n % 2 == 0)
        return kasami_family(degree, range(checked_size(known, size, 2 ** (degree // 2), length)))
    return _weil(length, size) if known == "weil" else _random(length, size, seed)


def known_name(text: str) -> str | None:
    """The catalogue's spelling of a name typed in any case, with or without its dashes, as in `GPS L1 C/A`."""
    return {name.replace("-", ""): name for name in NAMES}.get(re.sub(r"[-_ ]", "", text.lower().replace("c/a", "ca")))


def suggestion(text: str) -> str:
    if text.lower().startswith("galileo"):
        return "Galileo's memory codes are not included, so give the path of your own copy"
    longer = [name for name in NAMES if name.startswith(text.lower())]
    return "use " + ", ".join(longer or get_close_matches(text.lower(), NAMES) or NAMES)


def _m_sequences(length: int, size: int | None, registers: list[Delays]) -> Family:
    if len(set(registers)) < len(registers):
        raise InputError("the same --delays is given twice: leave one out")
    choices = registers or primitive_delays(_degree("m-sequence", length, "2^n − 1", lambda n: n >= 2))
    count = checked_size("m-sequence", len(registers) or 1 if size is None else size, len(choices), length)
    return np.array([m_sequence(taps) for taps in choices[:count]])


def _gold(length: int, size: int | None, registers: list[Delays]) -> Family:
    degree = _degree("gold", length, "2^n − 1 where n is not a multiple of 4", lambda n: n >= 3 and n % 4 > 0)
    if len(registers) not in (0, 2):
        raise InputError("gold takes two registers: give --delays twice, as in --delays 2,5 --delays 2,3,4,5")
    count = checked_size("gold", size, length + 2, length)
    return gold_family(registers or preferred_pairs(degree)[0], range(count))


def _weil(length: int, size: int | None) -> Family:
    if not is_odd_prime(length):
        below, above = odd_prime_up_to(length), next(filter(is_odd_prime, range(length, MAX_LENGTH)), 0)
        nearest = " or ".join(str(prime) for prime in (below, above) if prime)
        raise InputError(f"no weil codes exist at length {length}, only at odd primes: use --length {nearest}")
    return weil_family(length, range(checked_size("weil", size, length // 2, length)))


def _random(length: int, size: int | None, seed: int) -> Family:
    if size is None:
        raise InputError("random has no size of its own: give --size")
    if seed < 0:
        raise InputError(f"--seed must be 0 or more, not {seed}")
    checked_size("random", size, 2 ** min(length - 1, 62), length)  # a code and its inverse count as one
    generator = np.random.default_rng(seed)
    codes: dict[bytes, Family] = {}
    while len(codes) < size:
        for code in as_chips(generator.integers(0, 2, (size, length), np.int8)):
            codes.setdefault((code * code[0]).tobytes(), code)
    return np.array(list(codes.values())[:size])


def _degree(name: str, length: int, rule: str, allowed: Callable[[int], bool]) -> int:
    lengths = {2**degree - 1: degree for degree in range(1, MAX_DEGREE + 1) if allowed(degree)}
    if length not in lengths:
        nearest = " or ".join(map(str, sorted(sorted(lengths, key=lambda other: abs(other - length))[:2])))
        raise InputError(f"no {name} codes exist at length {length}, only at {rule}: use --length {nearest}")
    return lengths[length]
