"""What `run` gives back, for a search or a study."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Listing:
    """A table for the command line to print."""

    title: str
    headers: Sequence[str]
    rows: list[Any]


@dataclass(frozen=True)
class Summary:
    results: str  # where the tables are
    finished: int = 0  # runs or trials that this call completed
    skipped: int = 0  # those that were already done
    failures: dict[str, str] = field(default_factory=dict)  # the error of each one that kept failing
    listings: Sequence[Listing] = field(default=(), repr=False)  # the leaderboard, or the plan of a dry run
