"""A record prepared for chip recovery: complex, centred on its signals, with a whole number of samples a period."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from spreadsearch.period.arrays import Samples, power_of, tone, unit_power, whole_rows
from spreadsearch.period.estimators.cancelling import resampled
from spreadsearch.period.estimators.conditioning import tapered

MOST_PERIODS = 400
_TONE = 30.0  # times the power of the strongest lines nearby


@dataclass(frozen=True)
class Baseband:
    samples: Samples  # what is not yet explained: transmitters are subtracted in place
    length: int  # samples a period
    period: float  # the same, in the recording's samples
    shift: float  # the recording's frequency that is 0 here, in cycles a period
    sampled: int  # independent complex samples a period

    @property
    def whole_rows(self) -> Samples:
        """Shape (periods, length)."""
        return whole_rows(self.samples, self.length)

    def rows(self, start: int) -> Samples:
        """A copy with a period a row, of which the second begins at `start`, and zeros outside the record."""
        count = len(self.samples) // self.length + 3
        return np.pad(self.samples, (self.length - start, 2 * self.length + start))[: count * self.length].reshape(
            count, -1
        )

    def subtract(self, rows: Samples, start: int) -> None:
        self.samples[:] -= rows.ravel()[self.length - start :][: len(self.samples)]


def baseband(samples: Samples, period: float, *, upper_half: bool) -> Baseband:
    """With `upper_half`, real samples are taken to be at an IF, and only their positive frequencies are kept."""
    samples = unit_power(samples[: int(MOST_PERIODS * period) + 1] - samples.mean())
    own_period, shift = period, 0.0
    if upper_half:
        count = len(samples) // 4 * 4
        samples = fft.ifft(fft.ifftshift(fft.rfft(samples[:count])[: count // 2]))
        own_period, shift = period / 2, period / 4
    samples = _without_tones(samples.astype(np.complex64), own_period)
    whole, length = resampled(samples, own_period)
    if whole is not samples:
        # Resampling tears a signal that lies across the edge of the band, so it is first moved to the middle.
        centre = _centre(whole_rows(whole, length)) * length
        whole, _ = resampled(samples * tone(-centre / own_period, len(samples)), own_period)
        shift += centre
    return Baseband(unit_power(whole), length, period, shift, round(own_period))


def _without_tones(samples: Samples, period: float) -> Samples:
    """A code without data is made of lines too, but it has one in every cycle a period."""
    spectrum = fft.fft(tapered(samples))  # the taper holds in a strong tone's leakage
    power, spacing = power_of(spectrum), int(len(samples) / period) + 1
    tallest = np.maximum.reduceat(power, np.arange(0, len(power), spacing))
    usual = np.repeat(ndimage.percentile_filter(tallest, 60, size=65, mode="wrap"), spacing)[: len(power)]
    tones = power > _TONE * usual
    if not tones.any():
        return samples
    return fft.ifft(spectrum * ~(ndimage.maximum_filter1d(tones, 8 * spacing, mode="wrap") & (power > usual)))


def _centre(rows: Samples) -> float:
    """The mean frequency of what repeats most strongly, in cycles a sample; 0 if it fills the band."""
    waveform = np.linalg.eigh(rows @ rows.conj().T)[1][:, -1].conj() @ rows
    correlation = np.vdot(waveform[:-1], waveform[1:]) / np.vdot(waveform, waveform)
    return float(np.angle(correlation) / 2 / np.pi) if abs(correlation) > 3 / np.sqrt(len(waveform)) else 0.0
