"""Every period in a record: each one that is found is cancelled, and the search begins again."""

from collections.abc import Sequence
from dataclasses import replace

from spreadsearch.period.arrays import Samples, power_of
from spreadsearch.period.estimators.blind import BlindSearch
from spreadsearch.period.estimators.cancelling import without_period
from spreadsearch.period.estimators.conditioning import views
from spreadsearch.period.estimators.finding import Finding
from spreadsearch.period.estimators.unspread import unspread_symbol

_MOST_SIGNALS = 4


def find_periods(samples: Samples) -> Finding:
    """The periods of the codes in `samples`, from 7 samples (14, if they are real) to half the record."""
    known: list[float] = []
    codes: list[tuple[float, Finding]] = []  # with the power of each
    symbol = None
    finding = _next_period(samples, known)
    while finding.period is not None:
        unspread = unspread_symbol(samples, finding.period)
        known.append(unspread or finding.period)
        samples = samples - samples.mean()
        rest = without_period(samples, known[-1])
        if unspread:  # it is cancelled all the same, since a code may lie under it
            symbol = symbol or round(unspread, 4)
        else:
            codes.append((float(power_of(samples[: len(rest)]).mean() - power_of(rest).mean()), finding))
        samples, finding = rest, _next_period(rest, known) if len(known) < _MOST_SIGNALS else Finding(None, 0.0)
    strongest, *further = [each for _, each in sorted(codes, key=lambda pair: -pair[0])] or [finding]
    return replace(strongest, further=tuple(further), unspread_symbol=symbol)


def _next_period(samples: Samples, known: Sequence[float]) -> Finding:
    """From the first view that names a period."""
    confidence, withheld = 0.0, list[float]()
    for view in views(samples):
        finding = BlindSearch(view, known).finding()
        # Whitening flattens a code's lines, and what it leaves of them may repeat only after many periods.
        if finding.period and any(_is_high_multiple(finding.period, other) for other in withheld):
            continue
        if finding.period:
            return finding
        confidence = max(confidence, finding.confidence)
        withheld += [finding.withheld] if finding.withheld else []
    return Finding(None, confidence)


def _is_high_multiple(period: float, other: float) -> bool:
    """Halves count, since `other` may be twice the true period. Twice `other` does not, since it may be half."""
    halves = 2 * period / other
    return halves > 4.5 and abs(halves - round(halves)) < 0.05
