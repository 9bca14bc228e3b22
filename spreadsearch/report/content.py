"""What a page is made of. Every string here is plain text, which the page escapes."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    """Floats show five digits, and None or NaN a dash. `strong` lists the rows to set in bold."""

    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    strong: Sequence[int] = ()


@dataclass(frozen=True)
class Plot:
    svg: bytes
    caption: str


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[str | Table | Plot]  # a string is a paragraph
