"""A generator's table as TOML: the generator, then each PRN's parameters with its first and last chips as a check."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spreadsearch.codes.constructions.base import Construction
from spreadsearch.codes.constructions.registry import CONSTRUCTIONS
from spreadsearch.codes.constructions.table import GeneratorTable
from spreadsearch.codes.family import Family, check_shape
from spreadsearch.codes.formats.digits import CHECK_CHIPS, octal_text
from spreadsearch.errors import InputError, blaming

FORMAT_VERSION = 1
MAX_CHARACTERS = 1 << 23
LABELS = ("chip_rate", "modulation", "provenance")
_VERSION_KEY = "spreadsearch_generator"


class StoredTable(NamedTuple):
    table: GeneratorTable
    chips: Family
    prns: tuple[int, ...]
    labels: dict[str, Any]  # those of LABELS that it has, unchecked


def table_text(table: GeneratorTable, prns: Sequence[int] = (), labels: Mapping[str, Any] | None = None) -> str:
    stated = {key: value for key, value in (labels or {}).items() if value}
    provenance = stated.pop("provenance", None)
    generator, chips = table.generator, table.chips()
    checked = min(CHECK_CHIPS, generator.length)
    rows = (
        {"prn": prn, **row, "first": octal_text(code[:checked]), "last": octal_text(code[-checked:])}
        for prn, row, code in zip(prns or range(1, len(chips) + 1), table.rows, chips, strict=True)
    )
    lines = [
        f"# {len(chips)} × {generator.length}: {generator.description}. Logic 0 is +1.",
        f"# `first` and `last` are a code's first and last {checked} chips, in octal.",
        *_pairs({_VERSION_KEY: FORMAT_VERSION, "generator": generator.name, **generator.model_dump(), **stated}),
        "codes = [",
        *(f"  {{ {', '.join(_pairs(row))} }}," for row in rows),
        "]",
        *(["", "[provenance]", *_pairs(provenance)] if provenance else []),
    ]
    return "\n".join(lines) + "\n"


def read_table(text: str) -> StoredTable:
    """Raises InputError if it is no table, or if a code's parameters do not give its check values."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"a generator's table has at most {MAX_CHARACTERS >> 20} MiB")
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}. Bits and octal digits go in quotes") from error
    values = _lower(document)
    version, rows = values.pop(_VERSION_KEY, FORMAT_VERSION), values.pop("codes", None)
    labels = {key: values.pop(key) for key in LABELS if key in values}
    values.pop("title", None)
    if str(version) != str(FORMAT_VERSION):
        raise InputError(f"this table has format {version!r:.20}, not {FORMAT_VERSION}: upgrade spreadsearch")
    if not (isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows) and "generator" in values):
        raise InputError("a family in TOML needs `generator`, `length` and a list `codes`, as `design` writes them")
    generator = _generator(values, len(rows))
    prns, parameters, codes = [0], [], []
    for row in map(_lower, rows):
        prns.append(row.pop("prn", prns[-1] + 1))
        if type(prns[-1]) is not int:
            raise InputError(f"prn must be a whole number, not {prns[-1]!r:.40}")
        with blaming(f"PRN {prns[-1]}"):
            checks = {end: row.pop(end) for end in ("first", "last") if end in row}
            parsed = generator.Row.parse(row)
            parameters.append(parsed.model_dump(mode="json", exclude_unset=True))
            codes.append(generator.code(parsed))
            for end, stated in checks.items():
                _check(codes[-1], end, stated)
    return StoredTable(GeneratorTable(generator, tuple(parameters)), np.array(codes), tuple(prns[1:]), labels)


def _generator(values: dict[str, Any], size: int) -> Construction:
    name = re.sub(r"[\s_]+", "-", str(values.pop("generator")).strip().lower())
    if name not in CONSTRUCTIONS:
        raise InputError(f"there is no generator {name!r:.40}: use {', '.join(CONSTRUCTIONS)}")
    generator = CONSTRUCTIONS[name].parse(values)
    check_shape(size, generator.length)
    generator.check()
    return generator


def _check(code: NDArray[np.int8], end: str, stated: object) -> None:
    """The value may also be of 10 chips, as in the specification of GPS C/A, or of any multiple of 3."""
    digits = "".join(str(stated).split()).lower().removeprefix("0o")
    if not (isinstance(stated, str) and re.fullmatch("[0-7]+", digits)):
        raise InputError(f'{end} must be octal digits in quotes, such as "05752067", not {stated!r:.40}')
    counts = [min(3 * len(digits), len(code)), *[10] * (len(digits) == 4 and len(code) > 12)]
    made = [octal_text(code[:count] if end == "first" else code[-count:]) for count in counts]
    if digits not in made:
        raise InputError(f"its parameters give {end} = {made[-1]:.20}, not {digits:.20}: one of them is mistyped")


def _lower(table: dict[str, Any]) -> dict[str, Any]:
    lowered = {key.strip().lower(): value for key, value in table.items()}
    if len(lowered) < len(table):
        raise InputError(f"a key is given twice, in different case, among {', '.join(table):.100}")
    return lowered


def _pairs(values: Mapping[str, Any]) -> list[str]:
    return [f"{key if re.fullmatch('[a-z_]+', key) else _toml(key)} = {_toml(value)}" for key, value in values.items()]


def _toml(value: Any) -> str:
    """Numbers, strings and lists are spelt as in JSON, but for one control character and lone surrogates."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f").encode(errors="replace").decode()
