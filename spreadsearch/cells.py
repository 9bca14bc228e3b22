"""How a value reads in a table, in a terminal or on a page. A row with a single cell is the heading of a group."""

import math


class Best(str):
    """The text of a cell that is the best of its row."""


class Prose(str):
    """The text of a cell that may run over several lines."""


def cell_text(value: object) -> str:
    if value is None or value != value:
        return "-"
    return f"{value:.5g}" if isinstance(value, float) else str(value)


def frequency_unit(hertz: float) -> tuple[float, str]:
    """The power of a thousand to divide by, and its prefix."""
    step = min(int(math.log10(max(hertz, 1))) // 3, 3)
    return 1000.0**step, ("", "k", "M", "G")[step]


def frequency_text(hertz: float, unit: str = "Hz", digits: int = 5) -> str:
    """8800 reads "8.8 kHz"."""
    scale, prefix = frequency_unit(hertz)
    return f"{hertz / scale:.{digits}g} {prefix}{unit}"
