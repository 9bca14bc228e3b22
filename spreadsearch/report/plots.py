"""One look for every plot. Figures are made without pyplot, so they need no display and leave no global state."""

import io
import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import Any, TypeVar

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike, NDArray

from spreadsearch.report.content import Plot

Item = TypeVar("Item")
Floats = NDArray[np.float64]
Style = dict[str, Any]  # the keywords of a line

PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#7a4fb5", "#8c564b", "#444444")
CLASSICAL_COLOURS = {"gold": "#d9a400", "weil": "#8a94a6"}
MARKERS = "osD^vP"
PAGE_INCHES = 9.5
MOST_PANELS = 12
LONGEST_LABEL = 48

_RENDERING: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "spreadsearch",
    "text.parse_math": False,
    "text.usetex": False,
}


def panels(count: int = 1, columns: int = 0, height: float = 3.0, shared: bool = False) -> tuple[Figure, list[Axes]]:
    """A figure as wide as the page, with `count` axes in rows of up to `columns`, each `height` inches high.

    By default rows are of three, or of four where that fills them better. With `shared`, all have the first's scales.
    """
    columns = min(columns or (4 if count in (4, 7, 8) else 3), count)
    rows = math.ceil(count / columns)
    width = PAGE_INCHES if columns > 1 else 0.7 * PAGE_INCHES
    figure = Figure(figsize=(width, rows * height + 0.4), layout=ConstrainedLayoutEngine(hspace=0.08))
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(color="#e6e8eb", linewidth=0.7)
        panel.set_axisbelow(True)
        panel.tick_params(labelsize=9)
        if shared and panel is not axes[0]:
            panel.sharex(axes[0])
            panel.sharey(axes[0])
    return figure, axes


def evenly(items: Sequence[Item], most: int) -> list[Item]:
    """No more than `most` of them, from the first to the last."""
    return [items[index] for index in np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def left_out(shown: int, count: int, things: str) -> str:
    """A last sentence for a caption, if it needs one."""
    return f" {shown} of {count} {things} are shown." if shown < count else ""


def label_rows(axes: Iterable[Axes], label: str) -> None:
    """Name the vertical axis once for each row of panels."""
    for panel in axes:
        if panel.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            panel.set_ylabel(label)


def whole_ticks(panel: Axes) -> None:
    panel.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))


def colours(labels: Iterable[str]) -> dict[str, str]:
    """A colour for each label, in order of first appearance. Gold and Weil always keep theirs."""
    palette = cycle(PALETTE)
    return {label: CLASSICAL_COLOURS.get(label) or next(palette) for label in dict.fromkeys(labels)}


def line_styles(labels: Iterable[str]) -> dict[str, Style]:
    """Each line is wider and paler than the last and lies under it, so lines that coincide all show, even in grey."""
    colour_of = colours(labels)
    step = 1 / max(2, len(colour_of) - 1)
    return {
        label: {
            "color": _paler(colour, 0.4 * step * place),
            "linewidth": 1.3 + 3 * step * place,
            "zorder": 3 - step * place,
            "marker": MARKERS[place % len(MARKERS)],
            "markersize": 5 + 5 * step * place,
        }
        for place, (label, colour) in enumerate(colour_of.items())
    }


def _paler(colour: str, share: float) -> tuple[float, ...]:
    return tuple(part + share * (1 - part) for part in to_rgb(colour))


def in_decibels(shares: ArrayLike) -> Floats:
    """Of magnitudes, as shares of the main peak. A magnitude of 0 becomes NaN, which is left undrawn."""
    values = np.asarray(shares, np.float64)
    return 20 * np.log10(np.where(values > 0, values, np.nan))


def shortened(label: str, longest: int = LONGEST_LABEL) -> str:
    """The end of a long label, which is where paths differ."""
    return label if len(label) <= longest else "…" + label[1 - longest :]


def legend(figure: Figure, looks: Mapping[str, str | Style]) -> None:
    """One legend above all the panels, from each label's colour or style."""
    labels = list(map(shortened, looks))
    styles = [{"color": look, "linewidth": 2.5} if isinstance(look, str) else look for look in looks.values()]
    handles = [Line2D([], [], **style) for style in styles]
    letters, widths = int(11 * figure.get_figwidth()), [8 + len(label) for label in labels]
    columns = max(1, len(labels) if sum(widths) <= letters else letters // max(widths))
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
