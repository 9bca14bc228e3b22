"""One transmitter's model, improved in turns: its chips give its symbols, and its symbols give better chips."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from spreadsearch.period.arrays import Floats, Samples, phasors, power_of, tone, vertex
from spreadsearch.period.chips.baseband import Baseband
from spreadsearch.period.chips.separation import Guess
from spreadsearch.period.chips.symbols import bpsk_carriers, nearest_bpsk, unit
from spreadsearch.period.chips.waveform import Chips, best_chips, bin_numbers, carrier_of, chips_of, peak_frequency

_BLOCKS = 8  # of periods, within which the code's drift is ignored
_PARTS = 8  # of a period
_NEAR_END_CHIPS = 6
_FAR_END_LEAD = 3.0  # standard deviations
_DRIFTS = np.linspace(-0.5, 0.5, 11)  # chips over the record, tried at each turn


@dataclass
class Track:
    """Row m of `record.rows(start)` holds symbols[m] × carrier × the chips, delayed by a part of the drift."""

    record: Baseband
    start: int
    carrier: float  # cycles a period
    spectrum: Samples  # of one period's waveform, without the carrier
    chips: Chips
    symbols: Samples
    drift: float = 0.0  # chips over the record

    @classmethod
    def from_guess(cls, record: Baseband, guess: Guess, likely_counts: Collection[int]) -> "Track":
        carrier = carrier_of(guess.waveform, guess.band)
        spectrum = fft.fft(guess.waveform * tone(-carrier / record.length, record.length))
        chips = best_chips(spectrum, likely_counts, record.sampled)
        return cls(record, guess.start, carrier, spectrum, chips, np.zeros(0, np.complex64))

    def improve(self) -> None:
        length, count = self.record.length, len(self.chips.values)
        template = self.chips.impulses(length) * np.sinc(bin_numbers(length) / count).astype(np.float32)
        template = self._move_to_symbol_ends(template)
        rows = self._rows()
        edges = np.arange(min(_PARTS, count)) * length // min(_PARTS, count)
        parts = np.add.reduceat(rows * self._replicas(template, len(rows)).conj(), edges, axis=1)
        # Each part of the period is summed with symbols taken from the other parts. Its own noise would confirm the
        # chips that it was given, and noise alone would grow into a code.
        whole = parts.sum(axis=1, keepdims=True)
        symbols = np.hstack([whole, whole - parts])
        carrier, turns, (is_bpsk,) = bpsk_carriers(whole)
        symbols = nearest_bpsk(symbols, carrier) if is_bpsk else unit(symbols)
        rows *= np.repeat(symbols[:, 1:].conj(), np.diff(edges, append=length), axis=1)
        sums = np.array([block.sum(axis=0) for block in np.array_split(rows, _BLOCKS)])

        error = peak_frequency(sums.sum(axis=0) * fft.ifft(template).conj(), -1, 1)
        if is_bpsk and abs(finer := (turns[0] - self.carrier - error + 0.25) % 0.5 - 0.25) < 0.1:
            error += finer
        spectra = fft.fft(sums * tone(-error / length, length))
        self.carrier += error
        self.drift = self._best_drift(spectra * template.conj())
        self.spectrum = np.sum(spectra * self._delays().conj(), axis=0) * (length / len(self.record.samples))
        self.symbols, self.chips = symbols[:, 0], chips_of(self.spectrum, count)

    def recount(self, likely_counts: Collection[int]) -> None:
        """A clearer waveform may show that the first count of its chips was wrong."""
        self.chips = best_chips(self.spectrum, {len(self.chips.values), *likely_counts}, self.record.sampled)

    def signal(self) -> Samples:
        """As rows. The pulse is measured, since it has been through the receiver's filter."""
        length, impulses = self.record.length, self.chips.impulses(self.record.length)
        width = max(len(self.chips.values) // 32, 2) * 2 + 1
        shared, own = (
            ndimage.uniform_filter1d(each * impulses.conj(), width, mode="wrap") for each in (self.spectrum, impulses)
        )
        replicas = self._replicas(impulses * shared / (own.real + 1e-3 * own.real.mean() + 1e-20), len(self.symbols))
        return np.asarray(replicas * self.symbols[:, None] * tone(self.carrier / length, length))

    def flips(self) -> NDArray[np.bool_]:
        """For each symbol in the record but the first, whether it inverts the one before."""
        middles = self.start + self.record.length * (np.arange(len(self.symbols)) - 0.5)
        symbols = self.symbols[(middles >= 0) & (middles < len(self.record.samples))]
        return np.asarray((symbols[1:] * symbols[:-1].conj() * np.exp(-2j * np.pi * self.carrier)).real < 0)

    def _rows(self) -> Samples:
        return self.record.rows(self.start) * tone(-self.carrier / self.record.length, self.record.length)

    def _delays(self) -> Samples:
        """Shape (blocks, bins): the factors that delay a spectrum to each block."""
        return _ramps(self.drift / len(self.chips.values), bin_numbers(self.record.length))

    def _replicas(self, spectrum: Samples, count: int) -> Samples:
        sizes = [len(block) for block in np.array_split(range(count), _BLOCKS)]
        return np.repeat(fft.ifft(spectrum * self._delays()), sizes, axis=0)

    def _move_to_symbol_ends(self, template: Samples) -> Samples:
        """Start the rows where they despread best, and give the template as it is from there."""
        rows, length = self._rows(), self.record.length
        heads = np.cumsum(rows * self._replicas(template, len(rows)).conj(), axis=1)
        joined = heads[:-1, -1:] - heads[:-1] + heads[1:] * np.complex64(np.exp(-2j * np.pi * self.carrier))
        move = int(power_of(joined).sum(axis=0).argmax()) + 1
        move += self._end_offset(move, joined[:, move - 1])
        self.start = (self.start + move) % length
        return fft.fft(np.roll(fft.ifft(template), -move))

    def _end_offset(self, move: int, symbols: Samples) -> int:
        """How far the symbols' ends are from `move`, judged without the chips.

        A chip on the wrong side of an end is summed with the wrong symbols. It may come out inverted, and hold the end
        where it is.
        """
        length, flat = self.record.length, self.record.rows(self.start).ravel()
        chip = max(round(length / len(self.chips.values)), 1)
        offsets = np.arange(-(length // 2), length // 2)
        places = move + offsets + length * np.arange(len(symbols) + 1)[:, None]
        rows, carrier = flat.take(places, mode="clip"), tone(-self.carrier / length, len(offsets))
        as_head, as_tail = (
            power_of(ndimage.uniform_filter1d(symbols.conj() @ each * carrier, chip)) for each in (rows[:-1], rows[1:])
        )
        gains = (as_tail - as_head).astype(float)
        totals = np.cumsum(gains)
        near = int(np.where(np.abs(offsets) <= min(_NEAR_END_CHIPS * chip, length // 4), totals, -np.inf).argmax())
        # The totals wander with the noise, so a far end must be clearly better.
        far = int(totals.argmax())
        noise = np.sqrt(chip * np.sum(gains[min(near, far) : max(near, far) + 1] ** 2))
        return int(offsets[far if totals[far] - totals[near] > _FAR_END_LEAD * noise else near]) + 1

    def _best_drift(self, products: Samples) -> float:
        count, bins = len(self.chips.values), bin_numbers(self.record.length)
        bins = bins[np.abs(bins) < count]
        fits = np.abs([np.vdot(_ramps(drift / count, bins), products[:, bins]) for drift in self.drift + _DRIFTS])
        best = int(np.clip(np.argmax(fits), 1, len(fits) - 2))
        return float(self.drift + _DRIFTS[best] + vertex(*fits[best - 1 : best + 2]) * (_DRIFTS[1] - _DRIFTS[0]))


def _ramps(drift: float, bins: Samples) -> Samples:
    """`drift` is in periods over the record, and is 0 at the record's middle."""
    places: Floats = (np.arange(_BLOCKS) + 0.5) / _BLOCKS - 0.5
    return phasors(-drift * places[:, None] * bins)
