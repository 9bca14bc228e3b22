"""The page of a recording: its spectrum, the comb of each period, and the recovered codes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from spreadsearch.cells import frequency_unit
from spreadsearch.report.content import Plot, Section, Table
from spreadsearch.report.page import check_page, write_page
from spreadsearch.report.plots import PAGE_INCHES, PALETTE, Floats, finish, panels

MOST_CODES = 12
SHOWN_CHIPS = 128


class Transmitter(Protocol):
    @property
    def soft_chips(self) -> Floats: ...
    @property
    def carrier_offset(self) -> float: ...


class Recovery(Protocol):
    """What the page reads of the answer of `recover_codes`."""

    @property
    def source(self) -> str: ...
    @property
    def rate(self) -> float | None: ...
    @property
    def transmitters(self) -> Sequence[Transmitter]: ...
    @property
    def spectrum(self) -> tuple[Floats, Floats]: ...
    @property
    def combs(self) -> Sequence[tuple[float | None, Floats, Floats]]: ...
    def table(self) -> tuple[list[str], list[list[object]]]: ...
    def summary(self) -> str: ...
    def remark(self) -> str: ...


def write_recording_report(recovery: Recovery, out: str | Path, overwrite: bool = False) -> None:
    """Write one self-contained page with the evidence for a recording's periods and codes.

    Args:
        recovery: The answer of `recover_codes`.
        out: The page's path, which ends in .html.
        overwrite: Whether to replace a page that exists.

    Returns:
        None.

    >>> from spreadsearch.period.recover import recover_codes
    >>> write_recording_report(recover_codes(np.random.default_rng(0).normal(size=2000)), "noise.html")
    >>> Path("noise.html").exists()
    True
    """
    check_page(out, overwrite)
    summary = recovery.summary()
    answer: list[str | Table] = [f"{summary[0].upper()}{summary[1:]}.", recovery.remark()]
    if recovery.transmitters:
        answer.insert(
            1, Table(*recovery.table(), "The share of wrong chips is what the noise on them leads one to expect.")
        )
    sections = [
        Section("Answer", answer),
        Section("Spectrum", [_spectrum(recovery)]),
        Section("Periods", [_combs(recovery)]),
    ]
    if recovery.transmitters:
        sections.append(Section("Codes", [_codes(recovery.transmitters)]))
    write_page(out, f"Recording: {recovery.source}", sections)


def _spectrum(recovery: Recovery) -> Plot:
    figure, (panel,) = panels(height=2.6)
    figure.set_figwidth(PAGE_INCHES)
    frequencies, decibels = recovery.spectrum
    hertz, prefix = frequency_unit((recovery.rate or 1) / 2)
    panel.plot(frequencies * (recovery.rate or 1) / hertz, decibels, color=PALETTE[0], linewidth=0.9)
    for each in recovery.transmitters:
        panel.axvline(each.carrier_offset / hertz, color=PALETTE[1], linewidth=0.7, linestyle=":")
    unit = f"{prefix}Hz" if recovery.rate else "cycles a sample"
    panel.set(xlabel=f"frequency ({unit})", ylabel="power over the median (dB)")
    carriers = " Dotted lines are the recovered carriers." * bool(recovery.transmitters)
    return finish(figure, f"The mean power spectrum. A spread signal may lie wholly under the noise.{carriers}")


def _combs(recovery: Recovery) -> Plot:
    figure, axes = panels(len(recovery.combs), columns=1, height=2.4)
    figure.set_figwidth(PAGE_INCHES)
    for panel, (period, lags, heights) in zip(axes, recovery.combs, strict=True):
        panel.plot(lags, heights, color=PALETTE[0], linewidth=0.9)
        if period:
            teeth = np.arange(period, lags[-1], period)
            panel.plot(teeth, np.full(len(teeth), 1.08 * heights.max()), "v", color=PALETTE[1], ms=5)
        panel.set(title=f"period {period} samples" if period else "no period", xlim=(0, None))
        panel.set(xlabel="lag (samples)", ylabel="standard deviations")
    return finish(
        figure,
        "The energy of the record's correlation with itself, above that of noise. A code gives a tooth at each "
        "multiple of its period (marked); several make the teeth uneven. Stronger periods are cancelled first.",
    )


def _codes(transmitters: Sequence[Transmitter]) -> Plot:
    shown = transmitters[:MOST_CODES]
    figure, axes = panels(2 * len(shown), columns=2, height=1.25)
    axes[0].get_gridspec().set_width_ratios([4, 1])  # type: ignore[union-attr]
    for number, (each, chips, counts) in enumerate(zip(shown, axes[::2], axes[1::2], strict=True), 1):
        values = each.soft_chips / np.abs(each.soft_chips).mean()
        chips.stairs(values[:SHOWN_CHIPS], baseline=0, fill=True, color=PALETTE[0])
        chips.set(ylabel=f"code {number}", ylim=(-2.5, 2.5), xlim=(0, min(len(values), SHOWN_CHIPS)))
        counts.hist(values, np.linspace(-2.5, 2.5, 41).tolist(), color=PALETTE[0])
        counts.set_yticks([])
    axes[-2].set_xlabel("chip")
    axes[-1].set_xlabel("soft value")
    more = f" Only the strongest {MOST_CODES} codes are drawn." * (len(transmitters) > MOST_CODES)
    return finish(
        figure,
        f"Left: up to {SHOWN_CHIPS} chips of each code, before their signs are taken. Right: the histogram of all its "
        f"chips. A binary code has two humps, and chips between them may be wrong.{more}",
    )
