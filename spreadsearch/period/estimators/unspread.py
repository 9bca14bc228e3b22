"""Telling the symbols of an unspread signal from a code.

Both are one waveform times data, and whitening turns a plain pulse into sharp edges that pass for chips. So the record
is judged as it was received. Cut at its symbols' ends, an unspread signal is one tone in every segment.
"""

import numpy as np
from scipy import fft

from spreadsearch.period.arrays import Samples, power_of, tone, unit_power, whole_rows
from spreadsearch.period.estimators.combs import SHORTEST_PERIOD
from spreadsearch.period.estimators.conditioning import View
from spreadsearch.period.estimators.evidence import explained
from spreadsearch.period.estimators.segments import cut

_MOST_SAMPLES = 1 << 17
_FEWEST_SEGMENTS, _MOST_SEGMENTS = 8, 512
_MOST_SYMBOLS = 4  # in what was taken for a period: fewer than any code has chips
_SHORTEST_FSK_SYMBOL = 10  # samples; with fewer, a discriminator makes pulses of some very short codes too
_TIMINGS = 8
_PADDING = 8  # of the transform that finds the carrier
_NEARBY_BINS = np.arange(-6, 7)
_TONE_SHARE = 0.8  # of the power in the nearby bins
_MISTIMED_SHARE = 0.85  # of the tone's power, that is left at the worst timing: a half, for BPSK


def unspread_symbol(samples: Samples, period: float) -> float | None:
    """The length of a symbol in samples, if `period` is only one or a few symbols of an unspread signal."""
    samples = samples[: min(_MOST_SAMPLES, round(_MOST_SEGMENTS * period))]
    if len(samples) < _FEWEST_SEGMENTS * period:
        return None
    forms = [unit_power(samples - samples.mean())]
    if not np.iscomplexobj(samples):  # they may be at an IF, where the upper half of the spectrum is the signal
        forms.append(unit_power(fft.ifft(fft.rfft(forms[0]), len(samples))))
    # A short code's runs of equal chips are like symbols too, but unlike data they are the same in every period.
    repeats = any(explained(View(form), period).is_alone for form in forms)
    for symbol in (period / count for count in range(1, 2 if repeats else _MOST_SYMBOLS + 1)):
        if symbol >= SHORTEST_PERIOD and any(_is_pulse(form, symbol) for form in forms):
            return symbol
        if symbol >= _SHORTEST_FSK_SYMBOL and _is_pulse(_discriminated(forms[-1], round(symbol / 8)), symbol):
            return symbol
    return None


def _discriminated(samples: Samples, delay: int) -> Samples:
    """A frequency discriminator, which turns the symbols of FSK into plain pulses."""
    turns = samples[delay:] * samples[:-delay].conj()
    return np.asarray(turns - turns.mean())


def _is_pulse(samples: Samples, symbol: float) -> bool:
    length = round(symbol)
    rows = whole_rows(samples, length)
    carrier = power_of(fft.fft(rows, _PADDING * length)).sum(axis=0).argmax() / (_PADDING * length)
    whole_segments = cut(View(samples * tone(-carrier, len(samples))), symbol, min(_TIMINGS, length)).rows[:, 1:-2]
    spectra = power_of(fft.fft(whole_segments)).mean(axis=1)[:, np.unique(_NEARBY_BINS % length)]  # (timings, bins)
    best = spectra[:, 0].argmax()
    if length > len(_NEARBY_BINS):  # in fewer bins, a short code's flat spectrum would be taken for the noise
        spectra -= spectra[best].min()
    # A jammer is one tone too, but at every timing, and a code may lie under it.
    depends_on_timing = spectra[:, 0].min() < _MISTIMED_SHARE * spectra[best, 0]
    return bool(depends_on_timing and spectra[best, 0] > _TONE_SHARE * spectra[best].sum())
