"""Printing a table to a terminal or a pipe."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from spreadsearch.cells import Best, cell_text


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print every cell whole and as plain text: names are never read as markup, and figures are never cut."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        table.add_column(Text(header), justify="right" if index else "left", no_wrap=True)
    indent, marked = "", False
    for first, *others in rows:
        if others:
            table.add_row(Text(indent + cell_text(first)), *map(_cell, others))
            marked |= any(isinstance(value, Best) for value in others)
        else:
            table.add_row(Text("\n" * bool(table.rows) + cell_text(first), style="bold"))
            indent = "  "
    console = Console(width=10_000)
    if title:
        console.print(Text(title, style="bold"))
    console.print(table)
    if marked:
        console.print(Text("\n* the best of its row"))


def _cell(value: object) -> Text:
    return Text(f"* {value}", style="bold") if isinstance(value, Best) else Text(cell_text(value))
