"""Tiered codes: each period of a primary code is multiplied by one symbol of an overlay, or secondary code.

They are never expanded. With R the overlays' correlation, the sidelobe at m periods and d chips is

    c(mL + d) = head(d) · R(m) + tail(d) · R(m + 1)

where head and tail are the primary codes'. Under Doppler, R turns by the phase of one primary period at each symbol.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from spreadsearch.codes.family import Family
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.errors import InputError
from spreadsearch.metrics.blocks import BlockMap
from spreadsearch.metrics.exact.aperiodic import BLOCK_VALUES, padded_size, row_blocks
from spreadsearch.metrics.sidelobes import AUTO, CROSS

FLIPS = {"even": 1, "odd": -1}
MAX_SYMBOLS = 1 << 14
DOPPLER_CYCLES = 4  # in a tiered period: the frequency bins that a receiver of whole periods has near its own


def assigned_overlays(family: LabelledFamily, overlay: LabelledFamily, paired: bool) -> tuple[Family, Family]:
    """The codes that carry an overlay, and the overlay of each."""
    codes, overlays = family.chips, overlay.chips
    if overlays.shape[1] > MAX_SYMBOLS:
        raise InputError(f"--overlay has {overlays.shape[1]} symbols, and at most {MAX_SYMBOLS} are judged")
    if len(overlays) == 1:
        return codes, overlays.repeat(len(codes), 0)
    rows = range(0, len(codes), 2 if paired and len(overlays) < len(codes) else 1)  # data codes may have none
    prns = [family.prns[row] for row in rows]
    if len(set(overlay.prns)) == len(overlays) and set(prns) <= set(overlay.prns):
        return codes[rows], overlays[[overlay.prns.index(prn) for prn in prns]]
    if len(overlays) < len(rows):
        raise InputError(
            f"--overlay has {len(overlays)} codes, and {family.name} has {len(codes)}: "
            "give one for each code, one for all, or with --paired one for each pair"
        )
    return codes[rows], overlays[: len(rows)]


def tiered_peaks(codes: Family, overlays: Family, shifts: Sequence[float], map: BlockMap) -> NDArray[np.float64]:
    """The greatest magnitudes, shaped (shift, even or odd, part). Shifts are in cycles a chip."""
    length, peaks = codes.shape[1], []
    for shift in shifts:
        work = partial(_with_partners, _correlator(codes, shift), _correlator(overlays, shift * length))
        # As in `correlations.doppler`, the other order of a pair has the part that wraps round turned.
        turn = np.exp(2j * np.pi * shift * length * overlays.shape[1]) if shift else 1
        peaks.append(np.max([*map(partial(work, turn, codes.shape), range(len(codes)))], 0))
    return np.array(peaks)


Correlate = Callable[[int, slice], NDArray[Any]]


def _correlator(codes: Family, shift: float) -> Correlate:
    """It gives the aperiodic correlation of one code with some others, at lags from −L to L."""
    length, size = codes.shape[1], padded_size(codes.shape[1] + 1)
    forward, inverse = (fft.fft, fft.ifft) if shift else (fft.rfft, fft.irfft)
    replicas = forward(codes * (np.exp(2j * np.pi * shift * np.arange(length)) if shift else 1.0), size)
    conjugates = forward(np.pad(codes, ((0, 0), (size - length, 0))).astype(np.float64)).conj()

    def correlate(code: int, partners: slice) -> NDArray[Any]:
        aperiodic: NDArray[Any] = inverse(replicas[code] * conjugates[partners], size)[:, : 2 * length + 1]
        return aperiodic if shift else aperiodic.round()

    return correlate


def _with_partners(
    primary: Correlate, overlay: Correlate, turn: complex, shape: tuple[int, ...], code: int
) -> NDArray[np.float64]:
    (size, length), peaks = shape, np.zeros((len(FLIPS), 2))
    for partners in [slice(code, code + 1), *row_blocks(code + 1, size, 2 * length)]:
        part, terms, symbols = (
            AUTO if partners.start == code else CROSS,
            primary(code, partners),
            overlay(code, partners),
        )
        head, tail, count = terms[:, length:-1], terms[:, :length], symbols.shape[1] // 2
        bounds = np.abs(head) + np.abs(tail)
        for place, flip in enumerate(FLIPS.values()):
            for wrap in {flip, flip * turn}:
                folded = symbols[:, count:] + wrap * symbols[:, : count + 1]  # R(0) to R(M)
                peaks[place, part] = _greatest(head, tail, bounds, folded, part, peaks[place, part])
    return peaks


def _greatest(
    head: NDArray[Any], tail: NDArray[Any], bounds: NDArray[Any], folded: NDArray[Any], part: int, known: float
) -> float:
    """The greatest sidelobe, or `known` if that is greater. Only the lags whose bound could pass it are tried."""
    bounds = bounds * np.abs(folded).max(1, keepdims=True)
    pairs, lags = np.arange(len(bounds)), bounds.argmax(1)
    while len(pairs):
        values = np.abs(head[pairs, lags, None] * folded[pairs, :-1] + tail[pairs, lags, None] * folded[pairs, 1:])
        values[(lags == 0) & (part == AUTO), 0] = 0  # the main lobe
        known, bounds[pairs, lags] = max(known, float(values.max())), 0
        pairs, lags = (places[: 1 + BLOCK_VALUES // folded.shape[1]] for places in np.nonzero(bounds > known))
    return known
