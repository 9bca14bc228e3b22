"""Lists of PRN numbers as text, such as `5-8,12`. A PRN number is the name of a code in a signal's specification."""

import re
from collections.abc import Sequence
from itertools import groupby

from spreadsearch.codes.family import MAX_SIZE
from spreadsearch.errors import InputError

MAX_PRN = 999_999


def parse_prns(text: str) -> tuple[int, ...]:
    prns: list[int] = []
    for item in re.split(r"[,;\s]+", re.sub(r"\s*(?:[-–]|\.\.)\s*", "-", text).strip("[](), ")):
        match = re.fullmatch(r"([0-9]{1,30})(?:-([0-9]{1,30}))?", item)
        if not match or (first := int(match[1])) > (last := int(match[2] or match[1])):
            raise InputError(f"PRNs are whole numbers and rising ranges, such as 5-8,12, not {text!r:.40}")
        if last > MAX_PRN or len(prns) + last - first >= MAX_SIZE:
            raise InputError(f"{text!r:.40} is too much: PRNs go up to {MAX_PRN}, and a family has {MAX_SIZE} at most")
        prns += range(first, last + 1)
    return tuple(prns)


def prns_text(prns: Sequence[int]) -> str:
    runs = ([prn for _, prn in run] for _, run in groupby(enumerate(prns), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def check_first_prn(first_prn: int, count: int = 1) -> None:
    if not isinstance(first_prn, int) or not 0 <= first_prn <= MAX_PRN + 1 - count:
        raise InputError(f"--first-prn must be a whole number from 0 to {MAX_PRN + 1 - count}, not {first_prn!r:.40}")
