"""Which pairs of codes are the worst, as a map for each family."""

import numpy as np
from matplotlib.colors import Normalize

from spreadsearch.metrics.exact.evaluation import Evaluation
from spreadsearch.report.content import Block, Plot
from spreadsearch.report.plots import Floats, finish, in_decibels, panels, shortened

MAP_CELLS = 256  # along each side
REACH_DB = (3, 6)  # how far the shades go below the lowest typical cell of any map, and above the highest
WIDEST_SCALE_DB = 15


def pair_maps(families: dict[str, Evaluation]) -> list[Block]:
    levels = {name: _levels(each) for name, each in families.items() if len(each.family) > 1}
    lengths = {name: families[name].family.shape[1] for name in levels}
    scales = {
        length: shading([cells for name in levels if lengths[name] == length for cells in levels[name]])
        for length in set(lengths.values())
    }
    terms = (
        "Each cell is the highest sidelobe of one pair of codes at 0 Hz, darker for worse, with autocorrelation on the "
        "diagonal. Families of one length share a scale, and a cell beyond it takes the shade of its end."
    )
    maps = [_map(name, families[name], levels[name], scales[lengths[name]]) for name in levels]
    return [terms, *maps] if maps else []


def shading(maps: list[Floats]) -> tuple[float, float]:
    """The ends of a scale that fits the typical cells.

    An m-sequence's autocorrelation is 36 dB below the rest of a Gold family, and a repeated code 24 dB above it.
    """
    drawn = [cells for cells in maps if not np.isnan(cells).all()]
    typical = [np.nanquantile(cells, 0.5, method="higher") for cells in drawn]
    if not drawn:
        return -WIDEST_SCALE_DB, 0
    high = min(max(map(np.nanmax, drawn)), max(typical) + REACH_DB[1])
    low = max(min(map(np.nanmin, drawn)), min(typical) - REACH_DB[0], high - WIDEST_SCALE_DB)
    return (low, high) if high - low >= 1 else (high - 1, high + 1)


def _levels(evaluation: Evaluation) -> list[Floats]:
    size, length = evaluation.family.shape
    starts = np.arange(0, size, -(-size // MAP_CELLS))
    uppers = (evaluation.histogram.pair_peaks[kind] for kind in evaluation.sidelobes.correlations)
    pooled = (np.maximum.reduceat(np.maximum.reduceat(upper, starts, 0), starts, 1) for upper in uppers)
    return [in_decibels(np.maximum(peaks, peaks.T) / length) for peaks in pooled]


def _map(name: str, evaluation: Evaluation, levels: list[Floats], scale: tuple[float, float]) -> Plot:
    prns = evaluation.labelled.prns
    figure, axes = panels(len(levels), height=3.1)
    ticks = np.unique(np.linspace(0, len(prns) - 1, 5).round().astype(int))
    edges = (-0.5, len(prns) - 0.5, len(prns) - 0.5, -0.5)
    for kind, cells, panel in zip(evaluation.sidelobes.correlations, levels, axes, strict=True):
        image = panel.imshow(cells, "YlOrRd", Normalize(*scale), extent=edges, interpolation="none")
        panel.set_title(f"{shortened(name)}\n{kind} correlation", size=9)
        panel.set(xlabel="PRN", ylabel="PRN")
        panel.grid(False)
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_ticks(ticks, [str(prns[tick]) for tick in ticks])
    figure.colorbar(image, ax=axes, label="Peak (dB)", format="{x:.1f}", extend="both")
    pooled = " A cell shows the worst of several pairs." * (len(levels[0]) < len(prns))
    blank = " A white cell has no sidelobe but 0." * bool(np.isnan(levels).any())
    return finish(figure, (pooled + blank).strip())
