"""The primary codes of GNSS signals, built by the rules of their specifications."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from spreadsearch.codes.constructions.gold import gold_family
from spreadsearch.codes.constructions.members import advanced
from spreadsearch.codes.constructions.weil import weil_family
from spreadsearch.codes.family import Family, checked_size
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.modulation import BPSK, Modulation
from spreadsearch.codes.registers import as_chips, m_sequence, register_bits
from spreadsearch.codes.signals import assignments as table
from spreadsearch.errors import InputError

LONG_CODE = 10230  # chips in the codes of L5, L1C and B1C


def gps_l1ca() -> Family:
    return gold_family(((3, 10), (2, 3, 6, 8, 9, 10)), table.GPS_L1CA_DELAYS)


def gps_l5i() -> Family:
    xa = as_chips(register_bits((9, 10, 12, 13), np.ones(13), 8190))  # restarted one chip short of its period
    xb = advanced(m_sequence((1, 3, 4, 6, 7, 8, 12, 13)), table.GPS_L5I_ADVANCES)
    return np.resize(xa, LONG_CODE) * np.tile(xb, 2)[:, :LONG_CODE]


def gps_l1c(indices: Sequence[int], insertions: Sequence[int]) -> Family:
    codes, extra = weil_family(10223, np.subtract(indices, 1)), as_chips([0, 1, 1, 0, 1, 0, 0])
    return np.array([np.insert(code, place - 1, extra) for code, place in zip(codes, insertions, strict=True)])


def beidou_b1c(phases: Sequence[int], truncations: Sequence[int]) -> Family:
    codes = weil_family(10243, np.subtract(phases, 1))
    return np.array([np.roll(code, 1 - start)[:LONG_CODE] for code, start in zip(codes, truncations, strict=True)])


SIGNALS: dict[str, Callable[[], Family]] = {
    "gps-l1ca": gps_l1ca,
    "gps-l5i": gps_l5i,
    "gps-l1c-pilot": partial(gps_l1c, table.GPS_L1C_PILOT_INDICES, table.GPS_L1C_PILOT_INSERTIONS),
    "gps-l1c-data": partial(gps_l1c, table.GPS_L1C_DATA_INDICES, table.GPS_L1C_DATA_INSERTIONS),
    "beidou-b1c-pilot": partial(beidou_b1c, table.BEIDOU_B1C_PILOT_PHASES, table.BEIDOU_B1C_PILOT_TRUNCATIONS),
    "beidou-b1c-data": partial(beidou_b1c, table.BEIDOU_B1C_DATA_PHASES, table.BEIDOU_B1C_DATA_TRUNCATIONS),
}
CHIP_RATES = dict.fromkeys(SIGNALS, 1.023e6) | {"gps-l5i": 10.23e6}  # hertz


def signal_family(name: str, length: int | None, size: int | None) -> Family:
    family = SIGNALS[name]()
    if length not in (None, family.shape[1]):
        raise InputError(f"{name} has {family.shape[1]} chips, not {length}: leave out --length")
    return family[: checked_size(name, size, *family.shape)]


def labelled_signal(name: str, prns: Sequence[int] | None = None, size: int | None = None) -> LabelledFamily:
    modulation = Modulation.parse("boc(1,1)") if "1c-" in name else BPSK
    note = "The pilot's BOC(6,1) part is left out." if name.endswith("pilot") else ""
    chips = signal_family(name, None, None if prns else size)
    return LabelledFamily(name, chips, (), CHIP_RATES[name], modulation, note=note)
