"""What a page is made of. Every string here is plain text, which the page escapes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    """Cells read as `spreadsearch.cells` says. `strong` lists the rows to set in bold."""

    headers: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    strong: Sequence[int] = ()
    title: str = ""


@dataclass(frozen=True)
class Plot:
    svg: bytes
    caption: str


@dataclass(frozen=True)
class Headline:
    text: str


@dataclass(frozen=True)
class Facts:
    """Values by name. Empty ones are left out."""

    title: str
    values: Mapping[str, object]


@dataclass(frozen=True)
class Listing:
    """Lines in a font of fixed width."""

    title: str
    text: str


Block = str | Table | Plot | Headline | Facts | Listing  # a string is a paragraph


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
