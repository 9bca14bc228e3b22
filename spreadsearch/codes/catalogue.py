"""Families by name."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

import numpy as np

from spreadsearch.codes.constructions.base import Construction, Integers
from spreadsearch.codes.constructions.registry import CONSTRUCTIONS, variants
from spreadsearch.codes.constructions.table import GeneratorTable
from spreadsearch.codes.family import Family, check_shape, checked_size
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.registers import MAX_DEGREE, as_chips, as_delays
from spreadsearch.codes.signals.gnss import SIGNALS, labelled_signal, signal_family
from spreadsearch.codes.sources import spelt_as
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
        generator, members = _members(known, length, size, delays)
        return generator.codes(members)
    if len(delays):
        raise InputError(f"--delays is for codes of shift registers, such as gold, not {known}")
    if known in SIGNALS:
        return signal_family(known, length, size)
    return _random(_given_length(known, length), size, seed)


def named_family(
    name: str, length: int | None, size: int | None, seed: int, prns: Sequence[int] | None = None
) -> LabelledFamily:
    """For one of NAMES: a family that holds at least `prns`, which are empty for all that there are."""
    if name in SIGNALS:
        return labelled_signal(name, whole=prns is not None, size=size)
    if prns is None or name == "random":
        return LabelledFamily(name, generate(name, length, max(1, *prns) if prns else size, seed))
    generator, members = _members(name, length, size, (), prns)
    return LabelledFamily(name, generator.codes(members), tuple(members + 1))


def generator_table(
    name: str,
    length: int | None = None,
    size: int | None = None,
    delays: Sequence[Iterable[int]] = (),
    prns: Sequence[int] | None = None,
) -> GeneratorTable:
    """The parameters of the codes that `generate` makes, or of those with `prns`, for a name in CONSTRUCTIONS."""
    return GeneratorTable.of(*_members(name, length, size, delays, prns))


def known_name(text: str) -> str | None:
    return spelt_as(text, NAMES)


def suggestion(text: str) -> str:
    longer = [name for name in NAMES if name.startswith(text.lower())]
    if text.lower().startswith("galileo") and not longer:
        return "of Galileo's codes only those of galileo-e5a are included, so give the path of your own copy"
    return "use " + ", ".join(longer or get_close_matches(text.lower(), NAMES) or NAMES)


def _members(
    name: str, length: int | None, size: int | None, delays: Sequence[Iterable[int]], prns: Sequence[int] | None = None
) -> tuple[Construction, Integers]:
    """The generator, and which of its members are meant. They count from 0, and PRNs from 1."""
    kind, registers = CONSTRUCTIONS[name], [as_delays(taps) for taps in delays]
    if registers and length is None and kind.cyclic:
        if registers[0][-1] > MAX_DEGREE:
            raise InputError(f"every --delays must end in one degree, of at most {MAX_DEGREE}")
        length = kind.length_of_degree(registers[0][-1])
    length = _given_length(name, length)
    if not registers:
        kind.check_length(length)
    generator = kind.with_delays(length, registers) if registers else variants(name, length)[0]
    if prns:
        if strays := [prn for prn in prns if not 1 <= prn <= generator.count]:
            raise InputError(f"{name} has no PRN {strays[0]} at length {length}: choose from 1-{generator.count}")
        check_shape(len(prns), length)
        return generator, np.subtract(list(dict.fromkeys(prns)), 1)
    if size is None and prns is None and name == "m-sequence":
        size = len(registers) or 1
    return generator, np.arange(checked_size(name, size, generator.count, length))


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
