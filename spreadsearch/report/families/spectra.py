"""The spectral lines of each family as it is sent, and how it shares the band."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from spreadsearch.cells import frequency_unit
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.modulation import BPSK
from spreadsearch.metrics.exact.aperiodic import row_blocks
from spreadsearch.metrics.exact.evaluation import Evaluation
from spreadsearch.report.content import Block, Plot
from spreadsearch.report.plots import (
    Floats,
    colours,
    finish,
    in_decibels,
    label_rows,
    legend,
    line_styles,
    panels,
    shortened,
)

BINS = 250
DEPTH_DB = 35  # of each plot, below its highest point


class Spectrum(NamedTuple):
    """Powers are those of one line, as a share of the signal's, over all the codes and the lines of a bin."""

    frequencies: Floats  # in chip rates from the carrier
    mean: Floats
    strongest: Floats


def spectrum(family: LabelledFamily, reach: float = 0) -> Spectrum:
    """Out to `reach` chip rates, or else to twice the rate of the waveform's steps.

    A period of N rectangular steps w has the power |W[k mod N] / N|² sinc²(k / N) in its k-th line, for W = DFT(w).
    """
    (size, length), modulation = family.chips.shape, family.modulation or BPSK
    steps = length * modulation.sub_chips
    total, strongest = np.zeros((2, steps // 2 + 1))
    for rows in row_blocks(0, size, 2 * steps):
        powers = np.abs(fft.rfft(modulation.waveform(family.chips[rows]).astype(np.float32)) / steps) ** 2
        total, strongest = total + powers.sum(0), np.maximum(strongest, powers.max(0))
    lines = np.arange((round(reach * length) or 2 * steps) + 1)
    mirrored, pulse = np.minimum(lines % steps, -lines % steps), np.sinc(lines / steps) ** 2
    starts = lines[:: -(-len(lines) // BINS)]
    counts = np.diff(starts, append=len(lines))
    return Spectrum(
        np.add.reduceat(lines, starts) / counts / length,
        np.add.reduceat(total[mirrored] * pulse, starts) / counts / size,
        np.maximum.reduceat(strongest[mirrored] * pulse, starts),
    )


def spectrum_plots(families: dict[str, Evaluation]) -> list[Block]:
    signals = {name: each.labelled for name, each in families.items()}
    neighbours = {f"{each.name} (neighbour)": each for each in next(iter(families.values())).neighbours}
    band = signals | neighbours
    shared = neighbours and all(each.chip_rate for each in band.values())
    return [_lines(signals), *([_band(band)] if shared else [])]


def _lines(signals: dict[str, LabelledFamily]) -> Plot:
    figure, axes = panels(len(signals), 2 if len(signals) == 4 else 3, height=2.6)
    colour_of, spectra = colours(signals), [spectrum(each) for each in signals.values()]
    tops = [float(_power_db(each.strongest.max())) for each in spectra]
    for panel, (name, family), lines in zip(axes, signals.items(), spectra, strict=True):
        rate = family.chip_rate or 1
        scale, prefix = frequency_unit(rate * lines.frequencies[-1] if family.chip_rate else 1)
        frequencies, few = lines.frequencies * rate / scale, len(lines.frequencies) <= BINS // 2
        panel.plot(frequencies, _power_db(lines.strongest), "." if few else "-", color=colour_of[name], linewidth=0.9)
        if len(family.chips) > 1 or not few:
            panel.plot(frequencies, _power_db(lines.mean), color="black", linewidth=0.8)
        strongest = (
            f"{str(family.modulation or BPSK).upper()}, strongest line {_power_db(lines.strongest.max()):.1f} dB"
        )
        panel.set_title(f"{shortened(name, 36)}\n{strongest}", size=9)
        panel.set(xlabel=f"From the carrier ({f'{prefix}Hz' if family.chip_rate else 'chip rates'})")
        panel.set_ylim(min(tops) - DEPTH_DB, max(tops) + 3)
    label_rows(axes, "Power of a line (dB)")
    return finish(
        figure,
        "A code that repeats with no data or overlay has a line at each multiple of its repetition rate. In colour: "
        "the strongest line of any code near each frequency, relative to the signal's whole power. In black: the mean. "
        "Chips are rectangular and unfiltered, and the other side of the carrier is the mirror image.",
    )


def _band(signals: dict[str, LabelledFamily]) -> Plot:
    rates = {name: each.chip_rate or 1 for name, each in signals.items()}
    reach = 2 * max(rates[name] * (each.modulation or BPSK).sub_chips for name, each in signals.items())
    (figure, (panel,)), styles, (scale, prefix) = panels(height=2.8), line_styles(signals), frequency_unit(reach)
    for style in styles.values():
        del style["marker"]
    tops = []
    for name, family in signals.items():
        lines = spectrum(family, reach / rates[name])
        density = _power_db(lines.mean * family.chips.shape[1] / rates[name])
        panel.plot(lines.frequencies * rates[name] / scale, density, **styles[name])
        tops.append(np.nanmax(density))
    panel.set(xlabel=f"From the carrier ({prefix}Hz)", ylabel="Power density (dB/Hz)")
    panel.set_ylim(min(tops) - DEPTH_DB, max(tops) + 3)
    legend(figure, styles)
    return finish(figure, "How the signals share the band: their mean spectra, at equal power and on one carrier.")


def _power_db(powers: Floats) -> Floats:
    return in_decibels(powers) / 2
