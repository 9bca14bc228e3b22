"""One look for every plot. Figures are made without pyplot, so they need no display and leave no global state."""

import io
import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, NullLocator

from spreadsearch.report.content import Plot

PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#7a4fb5", "#8c564b", "#444444")
CLASSICAL_COLOURS = {"gold": "#d9a400", "weil": "#8a94a6"}
PAGE_INCHES = 10.5
LONGEST_LABEL = 48

_RENDERING: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "spreadsearch",
    "text.parse_math": False,
    "text.usetex": False,
}


def panels(count: int = 1, columns: int = 3, height: float = 3.0) -> tuple[Figure, list[Axes]]:
    """A figure as wide as the page, with `count` axes in rows of up to `columns`, each `height` inches high."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    width = PAGE_INCHES if columns > 1 else 0.7 * PAGE_INCHES
    figure = Figure(figsize=(width, rows * height + 0.4), layout=ConstrainedLayoutEngine(hspace=0.08))
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(color="#e6e8eb", linewidth=0.7)
        panel.set_axisbelow(True)
        panel.tick_params(labelsize=9)
    return figure, axes


def colours(labels: Iterable[str]) -> dict[str, str]:
    """A colour for each label, in order of first appearance. Gold and Weil always keep theirs."""
    palette = cycle(PALETTE)
    return {label: CLASSICAL_COLOURS.get(label) or next(palette) for label in dict.fromkeys(labels)}


def shortened(label: str) -> str:
    """The end of a long label, which is where paths differ."""
    return label if len(label) <= LONGEST_LABEL else "…" + label[1 - LONGEST_LABEL :]


def legend(figure: Figure, colour_of: dict[str, str]) -> None:
    """One legend above all the panels."""
    labels = list(map(shortened, colour_of))
    handles = [Line2D([], [], color=colour, linewidth=2.5) for colour in colour_of.values()]
    columns = max(1, int(11 * figure.get_figwidth()) // (8 + max(map(len, labels), default=0)))
    figure.legend(handles, labels, loc="outside upper center", ncols=columns, frameon=False)


def finish(figure: Figure, caption: str) -> Plot:
    return Plot(rendered(figure, "svg"), caption)


def rendered(figure: Figure, kind: str) -> bytes:
    """The figure as an SVG or PNG file, with every label drawn as typed."""
    buffer = io.BytesIO()
    with _plain_text(figure):
        figure.savefig(buffer, format=kind, dpi=110, metadata={"Date": None} if kind == "svg" else None)
    return buffer.getvalue()


@contextmanager
def _plain_text(figure: Figure) -> Iterator[None]:
    """Without this, a name with two dollar signs would be set as mathematics, or fail to parse."""
    for axis in (axis for panel in figure.axes for axis in (panel.xaxis, panel.yaxis)):
        if axis.get_scale() in ("log", "symlog") and axis.isDefault_majfmt:
            low, high = axis.get_view_interval()
            if axis.get_scale() == "log" and high < 100 * low:
                axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter("{x:g}")
        axis.set_minor_locator(NullLocator())
    for text in figure.findobj(Text):
        text.set_parse_math(False)
        text.set_text("".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in text.get_text()))
    with mpl.rc_context(_RENDERING), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser supplies its own fonts
        yield
