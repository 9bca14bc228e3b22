"""The deployed navigation signals, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from spreadsearch.codes.family import Family, checked_size
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.modulation import BASE_RATE, BPSK, Modulation
from spreadsearch.codes.registers import as_chips
from spreadsearch.codes.signals import beidou, galileo, gps, navic
from spreadsearch.codes.signals.assignments import beidou as bds
from spreadsearch.codes.signals.assignments import galileo as gal
from spreadsearch.codes.signals.assignments import gps as gps_table
from spreadsearch.codes.signals.assignments import navic as navic_table
from spreadsearch.codes.signals.rules import LONG_CODE, LONG_OVERLAY, cut_weil, table_bits
from spreadsearch.codes.sources import spelt_as, split_options
from spreadsearch.errors import InputError


@dataclass(frozen=True)
class Signal:
    build: Callable[[], Family]  # every code, from PRN 1
    length: int
    chip_rate: float  # hertz
    modulation: Modulation = BPSK
    usual_size: int | None = None  # the codes that the bare name stands for, if not all
    shared: bool = False  # an overlay that is one code for all satellites
    note: str = ""

    @cached_property
    def codes(self) -> Family:
        codes = np.ascontiguousarray(self.build())
        codes.flags.writeable = False
        return codes


def _listed_overlay(table: str, base: int, length: int) -> Signal:
    """One that its specification lists chip by chip. Each of these has a chip for every millisecond."""
    return Signal(lambda: as_chips(table_bits(table, base, length)), length, 1000.0, shared=len(table.split()) == 1)


_BASE, _TENFOLD = float(BASE_RATE), 10.0 * BASE_RATE
_BOC = Modulation.parse("boc(1,1)")
_NH10, _NH20 = _listed_overlay("0000110101", 2, 10), _listed_overlay("00000100110101001110", 2, 20)  # Neuman-Hofman
_TMBOC = "Sent as TMBOC(6,1,4/33): the 4 chips in 33 that are BOC(6,1) are taken as BOC(1,1)."
_QMBOC = "Sent as QMBOC(6,1,4/33): the BOC(6,1) part, with 4/33 of the power, is left out."
_SBOC = "Sent as SBOC(6,1,1/11), a synthesized BOC: the BOC(6,1) part is left out."
_ALTBOC = "Sent as the lower sideband of AltBOC(15,10): it is taken alone, as BPSK(10)."

# fmt: off
SIGNALS = {
    "gps-l1ca": Signal(gps.l1ca, 1023, _BASE, usual_size=32),
    "gps-l1c-pilot": Signal(
        partial(gps.l1c, gps_table.L1C_PILOT_INDICES, gps_table.L1C_PILOT_INSERTIONS), LONG_CODE, _BASE, _BOC,
        usual_size=63, note=_TMBOC,
    ),
    "gps-l1c-data": Signal(
        partial(gps.l1c, gps_table.L1C_DATA_INDICES, gps_table.L1C_DATA_INSERTIONS), LONG_CODE, _BASE, _BOC,
        usual_size=63,
    ),
    "gps-l1c-overlay": Signal(gps.l1c_overlay, LONG_OVERLAY, 100.0, usual_size=63),
    "gps-l5i": Signal(partial(gps.l5, gps_table.L5I_ADVANCES), LONG_CODE, _TENFOLD, usual_size=32),
    "gps-l5i-overlay": _NH10,
    "gps-l5q": Signal(partial(gps.l5, gps_table.L5Q_ADVANCES), LONG_CODE, _TENFOLD, usual_size=32),
    "gps-l5q-overlay": _NH20,

    "galileo-e5a-i": Signal(partial(galileo.e5a, gal.E5A_I_STATES), LONG_CODE, _TENFOLD, note=_ALTBOC),
    "galileo-e5a-i-overlay": _listed_overlay("842E9", 16, 20),
    "galileo-e5a-q": Signal(partial(galileo.e5a, gal.E5A_Q_STATES), LONG_CODE, _TENFOLD, note=_ALTBOC),
    "galileo-e5a-q-overlay": _listed_overlay(gal.E5A_Q_OVERLAYS, 16, 100),

    "beidou-b1i": Signal(beidou.b1i, 2046, 2 * _BASE),
    "beidou-b1i-overlay": _NH20,
    "beidou-b1c-pilot": Signal(
        partial(cut_weil, beidou.B1C_PRIME, bds.B1C_PILOT_PHASES, bds.B1C_PILOT_TRUNCATIONS, LONG_CODE),
        LONG_CODE, _BASE, _BOC, note=_QMBOC,
    ),
    "beidou-b1c-data": Signal(
        partial(cut_weil, beidou.B1C_PRIME, bds.B1C_DATA_PHASES, bds.B1C_DATA_TRUNCATIONS, LONG_CODE),
        LONG_CODE, _BASE, _BOC,
    ),
    "beidou-b1c-overlay": Signal(
        partial(cut_weil, beidou.B1C_OVERLAY_PRIME, bds.B1C_OVERLAY_PHASES, bds.B1C_OVERLAY_TRUNCATIONS, LONG_OVERLAY),
        LONG_OVERLAY, 100.0,
    ),
    "beidou-b2a-pilot": Signal(
        partial(beidou.b2a, beidou.B2A_PILOT_REGISTERS, bds.B2A_PILOT_STATES), LONG_CODE, _TENFOLD,
    ),
    "beidou-b2a-pilot-overlay": Signal(
        partial(cut_weil, beidou.B2A_OVERLAY_PRIME, bds.B2A_OVERLAY_PHASES, bds.B2A_OVERLAY_TRUNCATIONS, 100),
        100, 1000.0,
    ),
    "beidou-b2a-data": Signal(partial(beidou.b2a, beidou.B2A_DATA_REGISTERS, bds.B2A_DATA_STATES), LONG_CODE, _TENFOLD),
    "beidou-b2a-data-overlay": _listed_overlay("00010", 2, 5),

    "navic-l1-pilot": Signal(
        partial(navic.l1, navic_table.L1_PILOT_R0, navic_table.L1_PILOT_R1, navic_table.L1_PILOT_C),
        LONG_CODE, _BASE, _BOC, note=_SBOC,
    ),
    "navic-l1-data": Signal(
        partial(navic.l1, navic_table.L1_DATA_R0, navic_table.L1_DATA_R1, navic_table.L1_DATA_C),
        LONG_CODE, _BASE, _BOC, note=_SBOC,
    ),
    "navic-l1-overlay": Signal(navic.l1_overlay, LONG_OVERLAY, 100.0),
    "navic-l5": Signal(partial(navic.gold, navic_table.L5_STATES), 1023, _BASE),
    "navic-s": Signal(partial(navic.gold, navic_table.S_STATES), 1023, _BASE),
}
# fmt: on


def known_signal(text: str) -> str | None:
    """The name of the signal that a source stands for, however it is spelt and whatever its options."""
    return spelt_as(split_options(text)[0], SIGNALS)


def signal_family(name: str, length: int | None, size: int | None) -> Family:
    """The first `size` codes, or the usual ones."""
    signal = SIGNALS[name]
    if length not in (None, signal.length):
        raise InputError(f"{name} has {signal.length} chips, not {length}: leave out --length")
    return signal.codes[: checked_size(name, signal.usual_size if size is None else size, *signal.codes.shape)].copy()


def labelled_signal(name: str, *, whole: bool = False, size: int | None = None) -> LabelledFamily:
    """With every PRN if `whole`, and else as `signal_family` gives it."""
    signal = SIGNALS[name]
    chips = signal_family(name, None, len(signal.codes) if whole else size)
    return LabelledFamily(name, chips, (), signal.chip_rate, signal.modulation, note=signal.note)


def signals_of_length(length: int) -> list[LabelledFamily]:
    """The signals whose codes have so many chips, each with all its PRNs. Overlays count, unless they are one code."""
    names = [name for name, signal in SIGNALS.items() if signal.length == length and not signal.shared]
    return [labelled_signal(name, whole=True) for name in names]
