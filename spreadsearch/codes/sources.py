"""How a family is typed: `a+b` joins two, and `a:key=value,key=value` gives one its own options."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from spreadsearch.errors import InputError

MAX_PARTS = 256

_KEY = r" *[A-Za-z][\w-]* *="
_PLUS = re.compile(r"(?<![\d.][eE])\+|\+(?!\d+(?:[,:+]|$))")  # but not that of 1.023e+6


def existing_path(text: str) -> Path | None:
    path = os.path.expanduser(text)  # noqa: PTH111, as Path.expanduser raises on an unknown user
    return Path(path) if os.path.exists(path) else None  # noqa: PTH110, as Path.exists raises on a name too long


def spelt_as(text: str, names: Iterable[str]) -> str | None:
    """The one of `names` that was typed in any case, with or without its dashes, as in `GPS L1 C/A`."""
    letters = re.sub(r"[-_ ]", "", text.lower().replace("c/a", "ca"))
    return next((name for name in names if name.replace("-", "") == letters), None)


def split_options(text: str) -> tuple[str, dict[str, str]]:
    """A name or a path, and its options. A value may hold commas, and the name of a file that exists anything."""
    colons = [match.start() for match in re.finditer(rf"(?<=.):(?={_KEY})", text)]
    if not colons or existing_path(text):
        return text, {}
    end = next((colon for colon in reversed(colons) if existing_path(text[:colon])), colons[0])
    pairs = (option.partition("=") for option in re.split(rf"[,:](?={_KEY})", text[end + 1 :]))
    return text[:end], {key.strip().lower().replace("-", "_"): value.strip() for key, _, value in pairs}


def split_parts(text: str) -> list[str]:
    """The families that + joins. The name of a file that exists may have a + of its own."""
    pieces, parts = _PLUS.split(text), list[str]()
    if len(pieces) > MAX_PARTS:
        raise InputError(f"at most {MAX_PARTS} families can be joined, not {len(pieces)}: put their codes in one file")
    while pieces:
        count = next((count for count in range(len(pieces), 1, -1) if _is_one_file(pieces[:count])), 1)
        parts.append("+".join(pieces[:count]))
        del pieces[:count]
    return parts if all(parts) else [text]


def _is_one_file(pieces: list[str]) -> bool:
    path, _ = split_options("+".join(pieces))
    return len(path) > len("+".join(pieces[:-1])) and bool(existing_path(path))
