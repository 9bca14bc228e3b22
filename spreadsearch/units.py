"""Quantities as people type them."""

import re

from spreadsearch.errors import InputError

_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}


def hertz(option: str, text: str | None) -> float | None:
    if text is None:
        return None
    match = re.fullmatch(r"(.*?) ?([kmg]?)(?:hz|sps|s/s|cps|chips?/s)?", text.strip().lower(), re.DOTALL)
    assert match  # every part may be empty
    try:
        return float(f"{float(match[1]) * _PREFIXES[match[2]]:.15g}")  # 1.023 × 1e6 is not quite 1023000
    except ValueError:
        raise InputError(f"{option} {text!r} is not a frequency: write it as 4000000, 4e6 or 4MHz") from None
