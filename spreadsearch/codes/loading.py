"""A family from whatever stands for one: a name, a file, an array, or several of them joined."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from numbers import Number
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from spreadsearch.codes.catalogue import known_name, named_family, suggestion
from spreadsearch.codes.family import Family
from spreadsearch.codes.formats.arrays import read_array
from spreadsearch.codes.formats.files import read_file
from spreadsearch.codes.formats.reading import LengthNeeded, Reading
from spreadsearch.codes.labelled import LabelledFamily, joined
from spreadsearch.codes.modulation import Modulation
from spreadsearch.codes.repeats import exact_repeats
from spreadsearch.codes.signals.gnss import known_signal
from spreadsearch.codes.sources import existing_path, split_options, split_parts
from spreadsearch.errors import InputError, blaming

Source = str | os.PathLike[str] | ArrayLike | LabelledFamily

NAMED_REPEATS = 5


class ReadingOptions(TypedDict, total=False):
    """The keywords of `load_family` after `length`, for the functions that pass them on."""

    size: int | None
    padding: str | None
    codes_in: str | None
    variable: str | None
    digits: str | None
    seed: int | None


class LoadingOptions(ReadingOptions, total=False):
    """With those that other functions take only after a colon, for one family at a time."""

    prn: str | int | Iterable[int] | None
    chip_rate: float | str | None
    modulation: str | Modulation | None
    checksum: str | None


def load_family(source: Source, length: int | None = None, **options: Unpack[LoadingOptions]) -> Family:
    """Read a family from a name, a file or an array.

    Args:
        source: A name such as "gps-l1ca", a path, or an array of 0/1 or ±1. A string may carry its own options, as in
            "gold:length=31,size=5", and "a+b" joins two families.
        length: Chips in a code, for names that come in many lengths, padded hex, and codes that stand end to end.
        **options: `size` keeps the first so many codes. `padding` ("end" or "front") is where digits are padded.
            `codes_in` ("rows" or "columns") is how a table lies. `variable` picks one of a file's several tables.
            `digits` is "hex", "octal", "binary" or "decimal" (bytes). `seed` is for the name "random".
            `prn` picks codes by number, as "5-8,12" or [5, 6]. `chip_rate` (hertz) and `modulation` label the family.
            `checksum="ignore"` reads a file whose chips you have changed.

    Returns:
        The ±1 chips as int8, of shape (size, length). Logic 0 is +1.

    Raises:
        InputError: If the source is damaged or could be read in two ways. The message names the option to give.

    >>> load_family([[0, 1, 1], [1, 0, 1]]).tolist()
    [[1, -1, -1], [-1, 1, -1]]
    >>> load_family("gold:size=5+m-sequence", length=31).shape
    (6, 31)
    """
    return load_labelled([source], length, **options)[0].chips


def load_labelled(
    sources: Sequence[Source], length: int | None = None, **options: Unpack[LoadingOptions]
) -> list[LabelledFamily]:
    """Read several families, with their PRN numbers, chip rates, modulations and provenance.

    Args:
        sources: Each as for `load_family`.
        length: For those that need one. It must fit at least one of them.
        **options: Those of `load_family`, for every source.

    Returns:
        A `LabelledFamily` for each source.

    >>> sbas, = load_labelled(["gps-l1ca:prn=5-7,12"])
    >>> sbas.prns, sbas.chip_rate, str(sbas.modulation)
    ((5, 6, 7, 12), 1023000.0, 'bpsk')
    """
    sources = [sources] if isinstance(sources, str | os.PathLike) else sources
    families = _load_together(sources, _given({"length": length, **options}))
    if length is not None and families and all(family.chips.shape[1] != length for family in families):
        size, found = families[0].chips.shape
        raise InputError(f"{families[0].name} has {size} codes of {found} chips, but --length is {length}")
    for family in families:
        _warn_of_repeats(family)
    return families


def load_neighbours(
    sources: Source | Sequence[Source], length: int | None = None, **options: Unpack[LoadingOptions]
) -> list[LabelledFamily]:
    """Families of any lengths, one for each source and for each part of "a+b". `length` is only a hint."""
    neighbours = []
    for source in _listed(sources):
        for part in split_parts(source) if isinstance(source, str) else [source]:
            try:
                neighbours.append(_load(part, _given({"length": length, **options})))
            except InputError as error:
                neighbours.append(_load_unhinted(part, _given(options), error))
    return neighbours


def source_name(source: Source) -> str:
    if isinstance(source, LabelledFamily):
        return source.name
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "array"


def _listed(sources: Any) -> Sequence[Source]:
    """A list of chips or of codes is one family, and any other list is several."""
    if not isinstance(sources, list | tuple):
        return [sources]
    first = next(iter(sources), "")
    first = next(iter(first), 0) if isinstance(first, list | tuple | np.ndarray) and np.iterable(first) else first
    return [sources] if isinstance(first, Number | np.bool_) else sources


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}


def _warn_of_repeats(family: LabelledFamily) -> None:
    if repeats := exact_repeats(family.chips):
        word = "code" if family.counts_from_one else "PRN"
        named = ", ".join(
            f"{word} {family.prns[later]} repeats {word} {family.prns[first]}"
            for first, later in repeats[:NAMED_REPEATS]
        )
        more = f", and {len(repeats) - NAMED_REPEATS} more" if len(repeats) > NAMED_REPEATS else ""
        logging.getLogger(__name__).warning("warning: %s: %s%s", family.name, named, more)


def _load_unhinted(source: Source, options: dict[str, Any], hinted_error: InputError) -> LabelledFamily:
    """For a neighbour that the family's own length does not suit. Its cure is not --length, which is that family's."""
    try:
        return _load(source, options)
    except InputError as error:
        if not isinstance(error.__cause__, LengthNeeded):
            raise hinted_error from None
        name, cause = source_name(source), error.__cause__.args[0].replace("--length", "its length")
        raise InputError(f"{name}: {cause}, as in {split_options(name)[0]}:length=N") from None


def _load_together(sources: Sequence[Source], options: dict[str, Any]) -> list[LabelledFamily]:
    """A file that needs a length takes it from the others, if just one of theirs fits."""
    families: dict[int, LabelledFamily] = {}
    faults: dict[int, InputError] = {}
    for index, source in enumerate(sources):
        try:
            families[index] = _load(source, options)
        except InputError as fault:
            if not isinstance(fault.__cause__, LengthNeeded):
                raise
            faults[index] = fault
    lengths = {family.chips.shape[1] for family in families.values()}
    for index, error in faults.items():
        fitting = []
        for length in lengths:
            with suppress(InputError):
                family = _load(sources[index], options | {"length": length})
                fitting += [family] * (family.chips.shape[1] == length)
        if len(fitting) != 1:
            raise error
        families[index] = fitting[0]
    return [families[index] for index in range(len(sources))]


def _load(source: Source, options: dict[str, Any]) -> LabelledFamily:
    name = source_name(source)
    if not isinstance(source, str | os.PathLike):
        reading = Reading.parse(options)
        given = (
            source if isinstance(source, LabelledFamily) else LabelledFamily(name, read_array(source, reading.length))
        )
        return _as_asked(given, reading)
    if len(parts := split_parts(name)) > 1:
        families = _load_together(parts, options)
        with blaming(name):
            return joined(name, _counting_on(families))
    bare, own = split_options(name)
    with blaming(name) if own else nullcontext():
        reading = Reading.parse(options | own)
    family = _named_or_stored(bare, reading)
    if "length" in own and family.chips.shape[1] != reading.length:
        raise InputError(f"{bare} has {family.chips.shape[1]} chips, not {reading.length}")
    with blaming(bare):
        return replace(_as_asked(family, reading), name=name)


def _named_or_stored(text: str, reading: Reading) -> LabelledFamily:
    if name := known_name(text):
        return named_family(name, reading.length, reading.size, reading.seed, reading.prn)
    if path := existing_path(text):
        with blaming(text):
            return read_file(text, path, reading)
    cure = "check the path" if Path(text).suffix else suggestion(text)
    raise InputError(f"{text} is neither a file nor the name of a family: {cure}")


def _as_asked(family: LabelledFamily, reading: Reading) -> LabelledFamily:
    """The codes that the options pick, under the labels that they give."""
    if reading.prn:
        family = family.pick(reading.prn)
    elif reading.size is not None and reading.size > (size := len(family.chips)):
        raise InputError(f"there are {size} codes, not {reading.size}: give --size {size} or less")
    family = family.take(range(len(family.chips))[: reading.size])
    if modulation := reading.modulation:
        # The n of BPSK(n) can only mean a rate. That of BOC(m,n) is just part of a ratio once the rate is known.
        known, named = family.chip_rate, modulation.chip_rate
        rate = (known or named) if modulation.m else (named or known)
        family = replace(family, modulation=modulation, chip_rate=rate, note="")
    return replace(family, chip_rate=reading.chip_rate) if reading.chip_rate else family


def _counting_on(parts: list[LabelledFamily]) -> list[LabelledFamily]:
    """A part whose codes are merely counted from 1 goes on from the parts before it. A signal keeps its PRNs."""
    numbered: list[LabelledFamily] = []
    for part in parts:
        counted = numbered and part.counts_from_one and not known_signal(part.name)
        numbered.append(part.numbered_from(max(max(each.prns) for each in numbered) + 1) if counted else part)
    return numbered
