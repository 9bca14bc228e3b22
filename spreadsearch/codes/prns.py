"""Lists of PRN numbers as text: `5-8,12`, or `5-8x2` for two codes under each number.

A PRN number is the name that a signal's specification gives to a code, or to a satellite's pilot and data codes.
"""

import re
from collections.abc import Sequence
from itertools import groupby
from numbers import Integral

from spreadsearch.codes.family import MAX_SIZE
from spreadsearch.errors import InputError

MAX_PRN = 999_999


def parse_prns(text: str) -> tuple[int, ...]:
    prns: list[int] = []
    for item in re.split(r"[,;\s]+", re.sub(r" ?(?:[-–]|\.\.) ?", "-", text).strip("[](), ")):
        match = re.fullmatch(r"([0-9]{1,30})(?:-([0-9]{1,30}))?(?:x([1-9][0-9]{0,3}))?", item)
        if not match or (first := int(match[1])) > (last := int(match[2] or match[1])):
            raise InputError(f"PRNs are whole numbers and rising ranges, such as 5-8,12, not {text!r:.40}")
        copies = int(match[3] or 1)
        if last > MAX_PRN or len(prns) + (last + 1 - first) * copies > MAX_SIZE:
            raise InputError(f"{text!r:.40} is too much: PRNs go up to {MAX_PRN}, and a family has {MAX_SIZE} at most")
        prns += [prn for prn in range(first, last + 1) for _ in range(copies)]
    return tuple(prns)


def prns_text(prns: Sequence[int]) -> str:
    counted = [(prn, len(list(same))) for prn, same in groupby(prns)]
    items = []
    for (_, copies), run in groupby(enumerate(counted), lambda pair: (pair[1][0] - pair[0], pair[1][1])):
        first, *rest = (prn for _, (prn, _) in run)
        items.append(f"{first}" + (f"-{rest[-1]}" if rest else "") + (f"x{copies}" if copies > 1 else ""))
    return ",".join(items)


def check_first_prn(first_prn: int, count: int = 1) -> None:
    if not isinstance(first_prn, Integral) or not 0 <= first_prn <= MAX_PRN + 1 - count:
        raise InputError(f"--first-prn must be a whole number from 0 to {MAX_PRN + 1 - count}, not {first_prn!r:.40}")
