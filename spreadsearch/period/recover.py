"""`recover_codes`: from a recording to each transmitter's chips, and what they are."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, reduce
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spreadsearch.codes.family import Family
from spreadsearch.codes.writing import check_output, write_family
from spreadsearch.period.arrays import Samples
from spreadsearch.period.chips.baseband import MOST_PERIODS
from spreadsearch.period.chips.extraction import Extracted, extract
from spreadsearch.period.chips.naming import Identity, identities
from spreadsearch.period.curves import Comb, Spectrum, combs, spectrum
from spreadsearch.period.estimate import PeriodEstimate, estimate_period
from spreadsearch.period.estimators.cancelling import without_period
from spreadsearch.period.estimators.methods import MOST_SAMPLES
from spreadsearch.period.recordings.recording import read_recording


@dataclass(frozen=True, eq=False)
class Transmitter:
    """Frequencies are in hertz if the rate is known, and otherwise in cycles a sample."""

    chips: NDArray[np.int8] = field(repr=False)  # one period of ±1, in an arbitrary polarity and starting phase
    soft_chips: NDArray[np.float64] = field(repr=False)  # the log odds of each being +1
    period: float  # in samples
    carrier_offset: float
    chip_rate: float
    modulation: str  # "bpsk", or "boc(1,1)" if each chip is a half and its inverse
    snr_db: float  # its power in one sample, over that of the noise and of whatever was not recovered
    cn0_dbhz: float | None  # its power over the noise density, if the rate is known
    wrong_chips: float  # the expected share
    identity: Identity

    def as_json(self) -> dict[str, object]:
        """The fields but for `soft_chips`, with `chips` as a string of logic levels and the identity's among them."""
        fields = {name: value for name, value in vars(self).items() if name not in ("soft_chips", "identity")}
        return fields | {"chips": "".join(np.where(self.chips < 0, "1", "0"))} | asdict(self.identity)


@dataclass(frozen=True, eq=False)
class Recovery:
    source: str
    rate: float | None
    estimate: PeriodEstimate
    transmitters: tuple[Transmitter, ...]  # strongest first
    samples: Samples = field(repr=False)  # those in which the periods were sought

    @property
    def spectrum(self) -> Spectrum:
        return spectrum(self.samples)

    @cached_property
    def combs(self) -> list[Comb]:
        return combs(self.samples, self.estimate.periods)

    @property
    def families(self) -> list[Family]:
        """The chips, as a family for each length. The first has the strongest transmitter's."""
        lengths = dict.fromkeys(len(each.chips) for each in self.transmitters)
        return [np.array([each.chips for each in self.transmitters if len(each.chips) == n]) for n in lengths]

    def write_chips(self, path: str | Path, overwrite: bool = False) -> list[Path]:
        """Write the first family to `path`, and any others beside it with their lengths added to its name."""
        path, families = Path(path), self.families
        paths = [path.with_stem(f"{path.stem}-{each.shape[1]}") if n else path for n, each in enumerate(families)]
        for out in paths:
            check_output(out, overwrite)
        for family, out in zip(families, paths, strict=True):
            write_family(family, out, overwrite)
        return paths

    def table(self) -> tuple[list[str], list[list[object]]]:
        """Headers, and a row for each transmitter."""
        units = ("Hz", "chip/s") if self.rate else ("cycles a sample", "chips a sample")
        headers = ["Code", "Chips", f"Chip rate ({units[1]})", f"Carrier ({units[0]})", "SNR (dB)"]
        headers += ["C/N0 (dB-Hz)"] * bool(self.rate) + ["Wrong chips", "Identity"]
        rows: list[list[object]] = [
            [
                number,
                len(each.chips) if each.modulation == "bpsk" else f"{len(each.chips)}, {each.modulation}",
                f"{each.chip_rate:,.0f}" if self.rate and each.chip_rate > 1e4 else f"{each.chip_rate:.6g}",
                f"{each.carrier_offset:+,.0f}" if self.rate and self.rate > 1e5 else f"{each.carrier_offset:+.6g}",
                *(f"{value:.1f}" for value in (each.snr_db, each.cn0_dbhz) if value is not None),
                f"{each.wrong_chips:.1%}",
                each.identity.describe(),
            ]
            for number, each in enumerate(self.transmitters, 1)
        ]
        return headers, rows

    def summary(self) -> str:
        return self.estimate.describe()

    def remark(self) -> str:
        """What the chips leave open, or why there are none."""
        if self.transmitters:
            return "A recording cannot tell a code's polarity or starting phase: each may be inverted or rotated."
        if self.estimate.period is None:
            return "No chips were recovered, since no period was found."
        return "No code came out clearly enough to be trusted: a longer record may show one."


def recover_codes(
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
    identify: bool = True,
    deployed: bool = True,
) -> Recovery:
    """Separate the transmitters in a recording, recover their chips, and say what each code is.

    Args:
        recording: A file, or an array of real, complex or (I, Q) samples.
        format: The sample type of a raw file, such as "ci8". By default, the file's suffix.
        rate: Samples a second, to give frequencies in hertz. It overrides the file's own.
        candidates: Periods in samples, of which the likeliest is used. By default, every period that is found.
        method: How the period is found, as for `estimate_period`.
        skip: How many samples to pass over at the start.
        columns: In a text file, the column of the samples, or those of I and Q, counted from 1.
        decimal: In a text file, "point" or "comma", if its numbers do not show which.
        member: The name of one recording in a SigMF archive, or of one list in a text file.
        identify: Whether to say what each code is. Seeking a register that is not there can take a second or two.
        deployed: Whether a deployed signal's code is named by its PRN, in place of its register.

    Returns:
        The period's `estimate`, the `transmitters`, strongest first, and their chips as `families`. There are no
        transmitters if no code is clear.

    >>> from spreadsearch import generate
    >>> from spreadsearch.period.scenes import Emitter, simulate_scene
    >>> satellite = Emitter(generate("gps-l1ca")[6], samples_per_chip=2, snr_db=-5, carrier=0.001)
    >>> found = recover_codes(simulate_scene([satellite], 40_000), rate=2.046e6).transmitters[0]
    >>> len(found.chips), round(found.carrier_offset, -2), found.identity.describe()
    (1023, 2000.0, 'gps-l1ca PRN 7')
    """
    estimate = estimate_period(
        recording,
        format=format,
        rate=rate,
        candidates=candidates,
        method=method,
        skip=skip,
        columns=columns,
        decimal=decimal,
        member=member,
    )
    count = min(max(estimate.samples, math.ceil(MOST_PERIODS * max(estimate.periods, default=0))), MOST_SAMPLES)
    samples, own_rate, _ = read_recording(
        recording, format, skip, count, columns=columns, decimal=decimal, member=member
    )
    rate, found = rate or own_rate, []
    for period in estimate.periods:
        others = [other for other in (estimate.unspread_symbol, *estimate.periods) if other and other != period]
        found += extract(reduce(without_period, others, samples), period)
    named = (
        identities([each.log_ratios for each in found], deployed=deployed) if identify else [Identity()] * len(found)
    )
    transmitters = tuple(_transmitter(each, identity, rate) for each, identity in zip(found, named, strict=True))
    source = Path(recording).name if isinstance(recording, str | Path) else "an array"
    return Recovery(source, rate, estimate, transmitters, samples[: estimate.samples].copy())


def _transmitter(found: Extracted, identity: Identity, rate: float | None) -> Transmitter:
    return Transmitter(
        chips=np.where(found.log_ratios < 0, -1, 1).astype(np.int8),
        soft_chips=found.log_ratios,
        period=found.period,
        carrier_offset=found.carrier * (rate or 1),
        chip_rate=len(found.log_ratios) / found.period * (rate or 1),
        modulation="boc(1,1)" if found.split_chips else "bpsk",
        snr_db=found.snr_db,
        cn0_dbhz=found.period_snr_db + 10 * math.log10(rate / found.period) if rate else None,
        wrong_chips=found.wrong,
        identity=identity,
    )
