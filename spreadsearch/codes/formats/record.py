"""The labels that our own files carry beside their chips, as one line of JSON wherever the format has room for text."""

import json
import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from pydantic import ConfigDict, Field

from spreadsearch.codes.family import Family
from spreadsearch.codes.formats.reading import Reading
from spreadsearch.codes.labelled import LabelledFamily, joined
from spreadsearch.codes.modulation import Modulation
from spreadsearch.codes.prns import parse_prns, prns_text
from spreadsearch.errors import InputError, blaming
from spreadsearch.settings import Settings

RECORD_KEY = "spreadsearch_record"
_IN_TEXT = re.compile(RECORD_KEY + r" (\{(?:.*\})?)")


class Contents(NamedTuple):
    """What a reader found in a file."""

    chips: Family
    prns: Sequence[int] = ()  # from labels beside the codes
    records: Sequence[str] = ()  # several, if files were joined


class _Record(Settings):
    model_config = ConfigDict(extra="ignore")  # a later release may record more

    prns: str | None = None
    chip_rate: float | None = Field(None, gt=0)
    modulation: str | None = None
    provenance: dict[str, str] = Field(default_factory=dict)
    size: int = Field(0, ge=0)  # of the family that was summed, which tells a file cut by hand from a damaged one
    sha256: str | None = None


def record_json(family: LabelledFamily) -> str:
    """Plain ASCII on one line, in which users' text cannot close or open a comment, nor form a trigraph of C."""
    record = _Record(
        prns=prns_text(family.prns),
        chip_rate=family.chip_rate,
        modulation=str(family.modulation) if family.modulation else None,
        provenance={key: str(value) for key, value in family.provenance.items()},
        size=len(family.chips),
        sha256=family.checksum,
    )
    return json.dumps(record.model_dump(exclude_defaults=True)).replace("*", r"\u002a").replace("??", r"?\u003f")


def record_remark(family: LabelledFamily) -> str:
    return f"{RECORD_KEY} {record_json(family)}"


def split_records(text: str) -> tuple[str, list[str]]:
    """The text without its records, and those."""
    pieces = _IN_TEXT.split(text)
    return "".join(pieces[::2]), pieces[1::2]


def labelled(name: str, contents: Contents, reading: Reading) -> LabelledFamily:
    """The family in a file, once its chips have been checked against its record."""
    records = [_parsed(text) for text in contents.records]
    family = LabelledFamily(name, contents.chips, tuple(contents.prns))
    if not records:
        return family
    if sum(record.size for record in records) != len(family.chips):
        return _edited(family, records[0], bool(contents.prns))
    parts = []
    for record, end in zip(records, accumulate(record.size for record in records), strict=True):
        part = _described(family.take(range(end - record.size, end)), record, bool(contents.prns))
        if record.sha256 not in (None, part.checksum):
            if reading.checksum != "ignore":
                raise InputError(
                    "its chips no longer fit the checksum that it records: "
                    f"copy it again or, if you changed them yourself, read it as {name}:checksum=ignore"
                )
            part = replace(part, provenance={})
        parts.append(part)
    return parts[0] if len(parts) == 1 else joined(name, parts)


def _parsed(text: str) -> _Record:
    with blaming(f"its {RECORD_KEY} is damaged, so copy it again or delete that"):
        try:
            return _Record.parse(json.loads(text))
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(str(error)) from None


def _described(family: LabelledFamily, record: _Record, numbered: bool) -> LabelledFamily:
    """Labels that stand beside the codes outrank the record's, since they follow their codes through any editing."""
    return replace(
        family,
        prns=parse_prns(record.prns) if record.prns and not numbered else family.prns,
        chip_rate=record.chip_rate,
        modulation=Modulation.parse(record.modulation) if record.modulation else None,
        provenance=record.provenance,
    )


def _edited(family: LabelledFamily, record: _Record, numbered: bool) -> LabelledFamily:
    """Codes were taken out or put in by hand. The signal is the same, but the checksum and the command are not its."""
    lost = not numbered and len(parse_prns(record.prns) if record.prns else ()) != len(family.chips)
    logging.getLogger(__name__).warning(
        "warning: %s was written with %d codes and now has %d, so its checksum cannot be checked%s",
        family.name,
        record.size,
        len(family.chips),
        ", and its codes are numbered from 1: correct the prns that it records" if lost else "",
    )
    kept = record.model_copy(update={"provenance": {}, "prns": None if lost else record.prns})
    return _described(family, kept, numbered)
