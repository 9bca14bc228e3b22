"""How much likelier a record is with a code of a given period than with noise alone: a log Bayes factor.

The code is Gaussian, the m symbols lie anywhere on a sphere, and the signal has a share ρ of the power. For symbols u
and the segments' correlation matrix C, with L samples a segment and d = 1 (complex) or 1/2 (real),

    log ratio / (d L) = β uᴴCu − (m − 1) ln(1 − ρ) − ln(1 − ρ + ρm) − mρ / (1 − ρ),    β = ρm / ((1 − ρ)(1 − ρ + ρm)).

Its mean over the sphere depends only on the eigenvalues of C, and is taken by the saddle-point method. In noise, a
Bayes factor has a mean of at most 1, so it passes B with a chance under 1/B whatever the period and the record's size.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spreadsearch.period.estimators.conditioning import View
from spreadsearch.period.estimators.segments import along, correlations, cut, departure

_NODES = np.linspace(0, 1, 48)
_LARGEST_SHARE = 0.97
_BPSK_PRIOR = 0.8  # of BPSK with no carrier offset, in a record that has not been filtered
_ANGLES = np.pi * np.array([0, 0.2, -0.2, 0.4, -0.4])


def evidence(view: View, period: float, most: float = math.inf, *, try_bpsk: bool = False) -> float:
    """The log Bayes factor from at most `most` segments, averaged over the timing of the symbols."""
    samples = min(len(view.samples), most * period)
    timings = 8 if samples <= 1 << 16 else 4 if samples <= 1 << 21 else 2
    rows, counts = cut(view, period, min(timings, round(period)), most)
    general = _mean_factor(rows[None], counts, np.zeros(1))
    if not (try_bpsk and view.white and view.step == 1):
        return general
    # Projecting on the carrier's phase halves the noise. The mean square points near that phase.
    square = complex(np.dot(view.samples, view.samples))
    log_priors = abs(square) ** 2 / len(view.samples) / 2 * np.cos(2 * _ANGLES)
    log_priors -= np.logaddexp.reduce(log_priors)
    likely = log_priors > -4
    bpsk = _mean_factor(along(rows, np.angle(square) / 2 + _ANGLES[likely]), counts, log_priors[likely])
    return float(np.logaddexp(bpsk + math.log(_BPSK_PRIOR), general + math.log(1 - _BPSK_PRIOR)))


def _mean_factor(rows: NDArray[Any], counts: NDArray[np.float64], log_priors: NDArray[np.float64]) -> float:
    """The log of the mean Bayes factor, for `rows` of shape (angles, timings, segments, period)."""
    _, timings, segments, length = rows.shape
    matrices = correlations(rows)
    # Nearly all of the mean comes from the few matrices that depart most from noise, and eigenvalues are dear.
    departures = departure(matrices, length)
    angle, timing = np.unravel_index(np.argsort(-departures, axis=None)[: 2 + departures.size // 6], departures.shape)
    eigenvalues = np.linalg.eigvalsh(matrices[angle, timing]).astype(np.float64)
    factors = log_bayes_factors(eigenvalues, segments, length, counts[timing], 1.0 if np.iscomplexobj(rows) else 0.5)
    return float(np.logaddexp.reduce(factors + log_priors[angle])) - math.log(timings)


def log_bayes_factors(
    eigenvalues: NDArray[np.float64], segments: int, length: int, counts: NDArray[np.float64], d: float
) -> NDArray[np.float64]:
    """One for each row of rising `eigenvalues`, which may leave out those that are zero."""
    zeros = segments - eigenvalues.shape[-1]
    m = counts[:, None]
    least_share = min(0.7 / d / math.sqrt(length * counts.mean()), 0.5)

    # Choosing saddle points and finding the β of each needs no iteration, unlike the other way round.
    gaps = np.exp(math.log(3 / least_share) * (1 - _NODES) + math.log(1 - _LARGEST_SHARE) * _NODES)
    saddles = eigenvalues[..., -1:] + gaps / length
    inverses = 1 / (saddles[..., None] - eigenvalues[..., None, :])  # (matrices, nodes, eigenvalues)
    beta = (inverses.sum(-1) + zeros / saddles) / length
    scale = d * length * beta
    curvature = d * (np.vecdot(inverses, inverses) + zeros / saddles**2) / scale**2
    log_distances = zeros * np.log(saddles) - np.log(inverses).sum(-1) + segments * np.log(scale)
    log_mean = math.lgamma(d * segments) + scale * saddles - d * log_distances - np.log(2 * np.pi * curvature) / 2

    linear = m - beta * (m - 2)
    share = 2 * beta / (linear + np.sqrt(linear**2 + 4 * beta**2 * (m - 1)))
    penalty = (m - 1) * np.log1p(-share) + np.log1p(share * (m - 1)) + m * share / (1 - share)
    # Segments scaled to equal energy leave unequal symbols less to gain from noise. This restores a mean of 1.
    log_mean += (m - 1) / 2 * np.log1p(scale * beta / (segments * (d * segments + 1)))
    # The prior of the share is uniform in its logarithm.
    widths = np.gradient(np.log(np.maximum(share, least_share)), axis=-1)
    log_weights = np.log(np.maximum(widths, 1e-300) / -math.log(least_share))
    return np.asarray(np.logaddexp.reduce(log_mean - d * length * penalty + log_weights, axis=-1))


class Explained(NamedTuple):
    """How well the best waveform of some period fits the record."""

    share: float  # of the power
    time_bandwidth: float  # about half the number of chips in a code, and about 1 for a single pulse
    is_alone: bool  # it stands above the noise, and far above any other waveform

    @property
    def is_pulse(self) -> bool:
        return self.time_bandwidth < 2.5


def explained(view: View, period: float, most: float | None = None) -> Explained:
    """From at most `most` segments, at the best of a few timings."""
    timings = min(8 if period < 1 << 15 else 2, round(period))
    rows, counts = cut(view, period, timings, most or (64 if period > 64 else 512))
    best = int(np.linalg.eigvalsh(correlations(rows))[:, -1].argmax())
    values, vectors = np.linalg.eigh(correlations(rows[best]))
    waveform = vectors[:, -1] if len(values) < rows.shape[1] else vectors[:, -1].conj() @ rows[best]
    duration, bandwidth = (
        np.sum(size**2) ** 2 / np.sum(size**4) for size in np.abs([waveform, np.fft.fft(waveform)]).astype(float)
    )
    aspect = counts[best] / period
    share = float((values[-1] - 1 - aspect) / max(counts[best] - 1 - aspect, 1))
    noise_edge = (1 - share) * (1 + math.sqrt(aspect)) ** 2  # of the eigenvalues (Marchenko and Pastur)
    second, first = np.append(0, values)[-2:] - noise_edge
    is_alone = first > 0.1 * noise_edge and second < 0.25 * first
    return Explained(share, float(duration * bandwidth / len(waveform)), bool(is_alone))
