"""Printing a table to a terminal or a pipe."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from spreadsearch.cells import cell_text


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print every cell whole and as plain text: names are never read as markup, and figures are never cut."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        table.add_column(Text(header), justify="right" if index else "left", no_wrap=True)
    for row in rows:
        table.add_row(*(Text(cell_text(value)) for value in row))
    console = Console(width=10_000)
    if title:
        console.print(Text(title, style="bold"))
    console.print(table)
