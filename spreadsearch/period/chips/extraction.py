"""All the transmitters of one period: each is subtracted once it is found, which uncovers weaker ones."""

import math
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, special

from spreadsearch.period.arrays import Floats, Samples, power_of
from spreadsearch.period.chips.baseband import Baseband, baseband
from spreadsearch.period.chips.separation import guesses
from spreadsearch.period.chips.tracking import Track
from spreadsearch.period.chips.waveform import FEWEST_CHIPS, Chips

MOST_WRONG = 0.1  # the expected share of wrong chips in a code that is given
# With a transmitter for every two periods or more, the pieces of a misfitted one can pass for somewhat noisy codes.
_MOST_WRONG_IN_A_CROWD = 0.003
# A crowd can also be fitted almost perfectly with wrong chips: where two with like symbols have exchanged some, or
# where too few periods leave the ends of the symbols in doubt.
_MOST_LIKENESS_IN_A_CROWD = 0.5
_FEWEST_PERIODS_OF_A_CROWD = 5
MOST_TRANSMITTERS = 32
_LEAST_LOG_ODDS = 10.0  # of two levels against one: any waveform has signs
_UNUSUAL_LOG_ODDS = 50.0
_LEAST_EYE = 0.08
_LEAKAGE = 0.6  # fitted on simulated records
_ROUNDS = 6
_FAILURES = 6  # guesses in a row, after which a round ends


@dataclass(frozen=True)
class Extracted:
    log_ratios: Floats = field(repr=False)  # of each chip being +1
    period: float  # in the recording's samples, with this transmitter's own Doppler
    carrier: float  # cycles a sample
    snr_db: float  # in one sample
    period_snr_db: float  # a period's energy over the noise density
    wrong: float
    split_chips: bool  # each is a half and its inverse, as in BOC(1,1) or Manchester coding


def extract(samples: Samples, period: float) -> list[Extracted]:
    """The transmitters whose chips are clear, strongest first."""
    if np.iscomplexobj(samples):
        return _extract(samples, period, upper_half=False)
    found = _extract(samples, period, upper_half=True)
    if found and all(each.carrier * period > len(each.log_ratios) for each in found):
        return found
    # A main lobe that reaches 0 Hz may be half of a signal at baseband.
    whole_band = _extract(samples, period, upper_half=False)
    at_baseband = [each for each in whole_band if each.carrier * period < 0.1 * len(each.log_ratios)]
    return max(found, at_baseband, key=lambda each: sum(np.abs(one.log_ratios).sum() for one in each))


def _extract(samples: Samples, period: float, *, upper_half: bool) -> list[Extracted]:
    if period / (1 + upper_half) < FEWEST_CHIPS or len(samples) < 2.1 * period:
        return []
    tracks = _tracks(baseband(samples, period, upper_half=upper_half))
    usual, found = _usual_count(tracks), []
    crowded = len(tracks) > max(len(samples) / period / 2, 2)
    if crowded and len(samples) < _FEWEST_PERIODS_OF_A_CROWD * period:
        return []
    most_wrong = _MOST_WRONG_IN_A_CROWD if crowded else MOST_WRONG
    for track in tracks:
        others = [other for other in tracks if other is not track]
        if crowded and any(_likeness(track, other) > _MOST_LIKENESS_IN_A_CROWD for other in others):
            continue
        chips = _with_leakage(track, others)
        # What is left of a subtracted transmitter can look like a code of another length.
        least_log_odds = _LEAST_LOG_ODDS if len(chips.values) in usual else _UNUSUAL_LOG_ODDS
        if _is_code(chips, most_wrong, least_log_odds) and _symbol_ends_are_clear(track, crowded):
            found.append(_described(replace(track, chips=chips)))
    found.sort(key=lambda each: -each.snr_db)
    if not np.iscomplexobj(samples):
        found = [replace(each, carrier=abs(each.carrier)) for each in found]
    return [each for index, each in enumerate(found) if not any(_is_echo(each, first) for first in found[:index])]


def agreement(chips: NDArray[Any], codes: NDArray[Any]) -> Floats:
    """For each code: its correlation with ±1 `chips` at the best phase and polarity, from 0 to 1."""
    correlations = fft.irfft(fft.rfft(codes) * fft.rfft(chips).conj(), len(chips))
    return np.asarray(np.abs(correlations).max(axis=-1) / len(chips))


def _tracks(record: Baseband) -> list[Track]:
    tracks: list[Track] = []
    for _ in range(_ROUNDS):
        before, failures = len(tracks), 0
        for guess in guesses(record):
            counts = {len(other.chips.values) for other in tracks}
            track = Track.from_guess(record, guess, counts)
            for turn in range(3):
                if track.chips.wrong < 0.35:
                    track.improve()
                    if turn == 0:
                        track.recount(counts)
            # A doubtful code is kept for now, since it may come clear when the others have been subtracted.
            if len(track.symbols) and _is_code(track.chips, 2 * MOST_WRONG, _LEAST_LOG_ODDS / 2):
                record.subtract(track.signal(), track.start)
                tracks.append(track)
                failures = 0
            elif (failures := failures + 1) == _FAILURES:
                break
            if len(tracks) == MOST_TRANSMITTERS:
                break
        _improve_each(tracks)
        if len(tracks) in (before, MOST_TRANSMITTERS):
            break
    usual = _usual_count(tracks)
    _improve_each([track for track in tracks if len(track.chips.values) not in usual], usual)
    _improve_each(tracks * min(len(tracks), 4))
    return tracks


def _usual_count(tracks: list[Track]) -> list[int]:
    """The number of chips that has most evidence, if there are any tracks."""
    odds: defaultdict[int, float] = defaultdict(float)
    for track in tracks:
        odds[len(track.chips.values)] += track.chips.log_odds
    return sorted(odds, key=odds.__getitem__)[-1:]


def _improve_each(tracks: list[Track], likely_counts: Collection[int] = ()) -> None:
    """In turn, with all the others subtracted."""
    for track in tracks:
        track.record.subtract(-track.signal(), track.start)
        if likely_counts:
            track.recount(likely_counts)
        track.improve()
        track.record.subtract(track.signal(), track.start)


def _likeness(track: Track, other: Track) -> float:
    """The squared correlation coefficient of their symbols."""
    ours, theirs = track.symbols, other.symbols
    return float(abs(np.vdot(ours, theirs)) ** 2 / max(power_of(ours).sum() * power_of(theirs).sum(), 1e-20))


def _with_leakage(track: Track, others: list[Track]) -> Chips:
    """Transmitters whose symbols are alike are told apart only by their chips, so each leaks into the other."""
    ours = track.symbols
    alike = sum(abs(np.vdot(ours, other.symbols) / len(ours)) ** 2 for other in others)
    return replace(track.chips, variance=track.chips.variance * (1 + _LEAKAGE * alike))


def _is_code(chips: Chips, most_wrong: float, least_log_odds: float) -> bool:
    """A tone or a square wave has two levels too, but its signs change too seldom or too regularly."""
    signs = np.sign(chips.values)
    changes = float(np.mean(signs != np.roll(signs, 1)))
    clear = chips.wrong <= most_wrong and chips.log_odds >= least_log_odds and chips.eye >= _LEAST_EYE
    return clear and 0.25 < changes < 0.85


def _symbol_ends_are_clear(track: Track, crowded: bool) -> bool:
    """If each symbol inverts the last, any place fits as their end, and the chips on one side of it may be inverted."""
    flips = track.flips()
    steady = int(np.count_nonzero(~flips))
    return steady > (1 if crowded and 2 * steady < len(flips) else 0)


def _is_echo(weaker: Extracted, stronger: Extracted) -> bool:
    """A reflection, an alias or a mirror image. One code at like power on another carrier is another transmitter."""
    if len(weaker.log_ratios) != len(stronger.log_ratios):
        return False
    if agreement(np.sign(weaker.log_ratios), np.sign(stronger.log_ratios)) < 0.7:
        return False
    return weaker.snr_db < stronger.snr_db - 6 or abs(weaker.carrier - stronger.carrier) * weaker.period < 2


def _described(track: Track) -> Extracted:
    record, chips = track.record, track.chips
    ratios, wrong, periods = chips.log_ratios, chips.wrong, len(record.samples) / record.length
    signs = np.sign(ratios)
    opposed = [np.mean((signs != np.roll(signs, -1))[first::2]) for first in (0, 1)]
    split = len(ratios) % 2 == 0 and len(ratios) >= 60 and max(opposed) > 0.97 - 2 * wrong
    if split:
        ratios = np.roll(ratios, -int(np.argmax(opposed)))
        ratios, wrong = ratios[::2] - ratios[1::2], float(special.ndtr(math.sqrt(2) * special.ndtri(wrong)))
    power = power_of(track.signal()).sum(dtype=float) / max(power_of(record.samples).sum(dtype=float), 1e-20)
    return Extracted(
        log_ratios=ratios,
        period=record.period * (1 + track.drift / len(chips.values) / periods),
        carrier=float(((track.carrier + record.shift) / record.period + 0.5) % 1 - 0.5),
        snr_db=10 * math.log10(power),
        period_snr_db=10 * math.log10(chips.size**2 / chips.quadrature / 2 * len(chips.values) / periods),
        wrong=wrong,
        split_chips=bool(split),
    )
