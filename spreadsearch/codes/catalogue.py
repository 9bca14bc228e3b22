"""Families by name."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

import numpy as np

from spreadsearch.codes.constructions.base import Construction
from spreadsearch.codes.constructions.registry import CONSTRUCTIONS, variants
from spreadsearch.codes.constructions.table import GeneratorTable
from spreadsearch.codes.family import Family, check_shape, checked_size
from spreadsearch.codes.registers import MAX_DEGREE, as_chips, as_delays
from spreadsearch.codes.signals.gnss import SIGNALS, signal_family
from spreadsearch.errors import InputError

NAMES = (*CONSTRUCTIONS, "random", *SIGNALS)


def generate(
    name: str,
    length: int | None = None,
    size: int | None = None,
    seed: int = 0,
    delays: Sequence[Iterable[int]] = (),
) -> Family:
    """Make the codes of a named family.

    Args:
        name: A construction ("m-sequence", "gold", "kasami", "large-kasami", "weil", "sidelnikov", "z4", "walsh",
            "truncated-gold", "padded-weil" or "truncated-weil"), "random", or a GNSS signal such as "gps-l1ca".
        length: Chips in a code. GNSS signals have their own.
        size: Take the first so many codes: all of them by default, but only one m-sequence.
        seed: The seed of "random".
        delays: Registers of your own, such as [(3, 10)]: one for each m-sequence, two for Gold codes, and one for
            Kasami and Z4 codes. By default, those with the fewest taps.

    Returns:
        The ±1 chips as int8, of shape (size, length).

    >>> generate("gold", length=31, size=5).shape
    (5, 31)
    """
    known = known_name(name)
    if known is None:
        raise InputError(f"no family is named {name!r}: {suggestion(name)}")
    if known in CONSTRUCTIONS:
        generator, count = _first_members(known, length, size, delays)
        return generator.codes(np.arange(count))
    if len(delays):
        raise InputError(f"--delays is for codes of shift registers, such as gold, not {known}")
    if known in SIGNALS:
        return signal_family(known, length, size)
    return _random(_given_length(known, length), size, seed)


def generator_table(
    name: str, length: int | None = None, size: int | None = None, delays: Sequence[Iterable[int]] = ()
) -> GeneratorTable:
    """The parameters of the codes that `generate` makes, for a name in CONSTRUCTIONS."""
    generator, count = _first_members(name, length, size, delays)
    return GeneratorTable.of(generator, np.arange(count))


def known_name(text: str) -> str | None:
    """The catalogue's spelling of a name typed in any case, with or without its dashes, as in `GPS L1 C/A`."""
    return {name.replace("-", ""): name for name in NAMES}.get(re.sub(r"[-_ ]", "", text.lower().replace("c/a", "ca")))


def suggestion(text: str) -> str:
    if text.lower().startswith("galileo"):
        return "Galileo's memory codes are not included, so give the path of your own copy"
    longer = [name for name in NAMES if name.startswith(text.lower())]
    return "use " + ", ".join(longer or get_close_matches(text.lower(), NAMES) or NAMES)


def _first_members(
    name: str, length: int | None, size: int | None, delays: Sequence[Iterable[int]]
) -> tuple[Construction, int]:
    kind, registers = CONSTRUCTIONS[name], [as_delays(taps) for taps in delays]
    if registers and length is None and kind.cyclic:
        if registers[0][-1] > MAX_DEGREE:
            raise InputError(f"every --delays must end in one degree, of at most {MAX_DEGREE}")
        length = kind.length_of_degree(registers[0][-1])
    length = _given_length(name, length)
    if not registers:
        kind.check_length(length)
    generator = kind.with_delays(length, registers) if registers else variants(name, length)[0]
    if size is None and name == "m-sequence":
        size = len(registers) or 1
    return generator, checked_size(name, size, generator.count, length)


def _given_length(name: str, length: int | None) -> int:
    if length is None:
        raise InputError(f"{name} comes in many lengths: give --length")
    check_shape(1, length)
    return length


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
