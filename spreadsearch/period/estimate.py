"""The code period of a recording."""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from numpy.typing import ArrayLike
from scipy import fft

from spreadsearch.codes.polynomials import polynomial_text
from spreadsearch.cores import usable_cores
from spreadsearch.errors import InputError
from spreadsearch.period.estimators.finding import Finding
from spreadsearch.period.estimators.methods import FIRST_SAMPLES, METHODS, MOST_SAMPLES, Estimator, sample_counts
from spreadsearch.period.recordings.recording import read_recording

FEWEST_SAMPLES = 64
MOST_CANDIDATES = 1000


@dataclass(frozen=True)
class PeriodEstimate:
    period: float | None  # in samples, an int if whole; None when no period was found
    seconds: float | None  # the period, if the rate is known
    confidence: float  # the probability that the likeliest period is right, even if it was too low to name it
    taps: tuple[int, ...] | None  # from the bank: the delays d in b[n] = xor of b[n − d]
    method: str
    samples: int  # how many were examined
    note: str | None = None  # what the confidence does not cover, and what was odd about the file
    periods: tuple[float, ...] = ()  # every period that stands out, strongest first; the first is `period`
    confidences: tuple[float, ...] = ()  # of each of those
    unspread_symbol: float | None = None  # samples in a symbol of a signal that has no code, and was passed over

    def describe(self) -> str:
        """In one line."""
        note, confidence = f" ({self.note})" if self.note else "", _per_cent(self.confidence)
        if self.period is None:
            return (
                f"none found in {self.samples:,} samples (the likeliest period has a confidence of {confidence}){note}"
            )
        polynomial = f", polynomial {polynomial_text(self.taps)}" if self.taps else ""
        interval = self.seconds and self.seconds / self.period
        parts = [
            f"period {period} samples{f' = {period * interval:.7g} s' if interval else ''}{polynomial}, "
            f"confidence {_per_cent(chance)}"
            for period, chance in zip(self.periods, self.confidences, strict=True)
        ]
        return "; also ".join(parts) + note


def estimate_period(
    recording: str | Path | ArrayLike,
    *,
    format: str | None = None,
    rate: float | None = None,
    candidates: Iterable[float] | None = None,
    method: str | Path = "default",
    skip: int = 0,
    columns: Sequence[int] | None = None,
    decimal: str | None = None,
    member: str | None = None,
) -> PeriodEstimate:
    """Find the periods of the spreading codes in a recording.

    Args:
        recording: A file, or an array of real, complex or (I, Q) samples.
        format: The sample type of a raw file, such as "ci8". By default, the file's suffix.
        rate: Samples a second, to give the period in seconds too. It overrides the file's own.
        candidates: Periods in samples. The likeliest of them is always named.
        method: "default", "bank", "reprocessing", "cepstrum", or the path of a model from a period study.
        skip: How many samples to pass over at the start.
        columns: In a text file, the column of the samples, or those of I and Q, counted from 1.
        decimal: In a text file, "point" or "comma", if its numbers do not show which.
        member: The name of one recording in a SigMF archive, or of one list in a text file.

    Returns:
        The strongest signal's `period`, which is None if there is none, its `confidence`, and all the `periods`.

    >>> from spreadsearch.period.simulate import Scenario, simulate
    >>> samples = simulate(Scenario(lengths=(127,), snrs_db=(-5,), samples=2000), count=1).samples[0]
    >>> estimate_period(samples).period
    127
    """
    if rate is not None and not 0 < rate < math.inf:
        raise InputError(f"the rate must be a positive number of samples a second, not {rate}")
    if skip < 0:
        raise InputError(f"--skip must be 0 or more samples, not {skip}")
    periods = None if candidates is None else _checked_candidates(candidates)
    name, estimator, counts = _method(str(method), periods)
    examined = 0
    for count in counts:
        samples, own_rate, file_note = read_recording(
            recording, format, skip, count, columns=columns, decimal=decimal, member=member
        )
        if len(samples) < (needed := max(FEWEST_SAMPLES, math.ceil(2 * max(periods or [0])))):
            reason = "two periods of the longest candidate" if needed > FEWEST_SAMPLES else "two periods of the code"
            source = recording if isinstance(recording, str | Path) else "the record"
            held = f"{len(samples)} samples{' after --skip' if skip else ''}"
            raise InputError(f"{source} is too short: it has {held}; give {needed} or more ({reason})")
        if len(samples) > examined:
            if examined:
                logging.getLogger(__name__).warning("no period in %d samples: trying %d", examined, len(samples))
            with fft.set_workers(usable_cores() if len(samples) >= FIRST_SAMPLES else 1):
                finding, examined = estimator(samples, periods), len(samples)
        if finding.period is not None or len(samples) < count:
            break
    named = {_int_if_whole(each.period): each.confidence for each in (finding, *finding.further) if each.period}
    period, rate = next(iter(named), None), rate or own_rate
    seconds = period / rate if period and rate else None
    return PeriodEstimate(
        period=period,
        seconds=seconds,
        confidence=finding.confidence,
        taps=finding.taps,
        method=name,
        samples=examined,
        note=_note(finding, bool(periods), file_note),
        periods=tuple(named),
        confidences=tuple(named.values()),
        unspread_symbol=finding.unspread_symbol,
    )


def _note(finding: Finding, had_candidates: bool, file_note: str | None) -> str | None:
    notes = []
    if had_candidates:
        notes.append("among the candidates" + (", of which none fits better than noise" if finding.like_noise else ""))
    if finding.unspread_symbol:
        notes.append(f"an unspread signal with {finding.unspread_symbol:g} samples a symbol was passed over")
    return "; ".join(filter(None, (*notes, file_note))) or None


def _per_cent(chance: float) -> str:
    return "over 99.9%" if chance > 0.999 else f"{chance:.1%}"


def _int_if_whole(period: float) -> float:
    return int(period) if period == int(period) else float(period)


def _checked_candidates(candidates: Iterable[float]) -> list[float]:
    periods = sorted({float(period) for period in candidates})
    if not 1 <= len(periods) <= MOST_CANDIDATES or not all(2 <= period <= MOST_SAMPLES / 2 for period in periods):
        raise InputError(f"give 1 to {MOST_CANDIDATES} candidates, each a period of 2 to {MOST_SAMPLES // 2} samples")
    return periods


def _method(method: str, candidates: Sequence[float] | None) -> tuple[str, Estimator, tuple[int, ...]]:
    if (name := method.lower()) in METHODS:
        return name, METHODS[name], sample_counts(name, candidates)
    if not Path(method).expanduser().is_file():
        raise InputError(f"unknown method {method!r}: use {', '.join(METHODS)}, or the path of a .safetensors model")
    from spreadsearch.learning.models import load_model
    from spreadsearch.period.networks.task import PeriodTask

    task, network = load_model(method, PeriodTask)
    return method, task.estimator(network), (min(16 * task.settings.samples, MOST_SAMPLES),)
