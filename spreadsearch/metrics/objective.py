"""What makes one family better than another: its settings as users type them, and the parts that they name."""

from collections.abc import Sequence
from typing import Any, Self, TypedDict

from pydantic import Field, field_validator, model_validator

from spreadsearch.codes.modulation import BPSK, Modulation
from spreadsearch.metrics.constraints.balance import Balance
from spreadsearch.metrics.constraints.base import Constraint
from spreadsearch.metrics.constraints.lag1 import Lag1
from spreadsearch.metrics.constraints.paired import Paired
from spreadsearch.metrics.correlations.aperiodic import Aperiodic
from spreadsearch.metrics.correlations.base import Correlation
from spreadsearch.metrics.correlations.doppler import shift_grid
from spreadsearch.metrics.correlations.even import Even
from spreadsearch.metrics.correlations.odd import Odd
from spreadsearch.metrics.correlations.zone import Zone
from spreadsearch.metrics.norms.base import Norm
from spreadsearch.metrics.norms.mean_square import MeanSquare
from spreadsearch.metrics.norms.peak import Peak
from spreadsearch.metrics.norms.power import PowerSum
from spreadsearch.plugins import is_users, name_of, users_class
from spreadsearch.settings import Settings

NORMS: dict[str, type[Norm]] = {"peak": Peak, "p6": PowerSum, "mean-square": MeanSquare}


class ObjectiveSettings(TypedDict, total=False):
    """The fields of `Objective` but `kind`, as keywords. None stands for the default."""

    p: float | None
    odd: bool | None
    balanced: bool | None
    asz: bool | None
    paired: bool | None
    auto_weight: float | None
    doppler: float | None
    chip_rate: float | None
    modulation: str | None
    aperiodic: bool | None
    lags: int | None
    correlation: str | type[Correlation] | None
    constraints: str | Sequence[str | type[Constraint]] | None


class Objective(Settings):
    """The score to lower, and the constraints that every code must meet.

    Args:
        kind: The norm. With c a sidelobe, L the length and w the `auto_weight`, "peak" is max(w · max |c| of auto,
            max |c| of cross); "p6" is w · Σ |c/L|^p of auto + Σ |c/L|^p of cross; and "mean-square" is
            max(w · mean (c/L)² of auto, mean (c/L)² of cross). It may also name a `Norm` of your own.
        p: The power of "p6".
        odd: Count odd correlation as well as even. The default for "peak".
        balanced: Each code has as many ones as zeros, to within one. The default for "peak".
        asz: Each code has the least possible autocorrelation at lag 1.
        paired: Codes 1 and 2, 3 and 4, ... have the least possible correlation at lag 0.
        auto_weight: How much more autocorrelation counts than cross-correlation.
        doppler: The greatest frequency difference between two signals, in hertz. It needs `chip_rate`.
        chip_rate: Chips a second.
        modulation: "bpsk" or "boc(m,n)", which matters only beside neighbours. Without `chip_rate`, that is
            n × 1.023 MHz.
        aperiodic: Count aperiodic correlation, in place of even and odd.
        lags: Count only the lags within ± this many chips.
        correlation: A `Correlation` of your own, in place of even and odd.
        constraints: `Constraint` classes of your own. Your own parts are given as classes or as "module:Class".

    >>> Objective(aperiodic=True, lags=20).name
    'peak aperiodic lags=20'
    """

    kind: str = "peak"
    p: float = Field(default=6.0, ge=1, le=32)
    odd: bool = True
    balanced: bool = True
    asz: bool = False
    paired: bool = False
    auto_weight: float = Field(default=1.0, ge=1e-3, le=1e3)
    doppler: float = Field(default=0.0, ge=0)
    chip_rate: float | None = Field(default=None, gt=0)
    modulation: str | None = None
    aperiodic: bool = False
    lags: int | None = Field(default=None, ge=0, lt=2**31, strict=True)
    correlation: str | None = None
    constraints: str | None = None  # names, joined by commas

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_kind(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        given = {key: value for key, value in values.items() if value is not None}
        for key in given.keys() & {"kind", "correlation", "constraints"}:
            several = given[key] if key == "constraints" and isinstance(given[key], list | tuple) else [given[key]]
            if all(isinstance(each, str | type) for each in several):
                given[key] = ",".join(map(name_of, several)) or (None if key == "constraints" else "")
        if "modulation" in given:
            modulation = Modulation.parse(given["modulation"])
            given["modulation"] = str(modulation)
            if given.get("doppler"):
                given.setdefault("chip_rate", modulation.chip_rate)
        kind = given.setdefault("kind", "p6" if "p" in given else "peak")
        usual = _is_kind(kind) and _norm_class(kind).odd_and_balanced
        return {"odd": usual and not (given.get("aperiodic") or "correlation" in given), "balanced": usual, **given}

    @field_validator("kind")
    @classmethod
    def _check_kind(cls, kind: str) -> str:
        if not _is_kind(kind):
            raise ValueError(f"use 'peak', 'p6' or 'mean-square', or module:Class, not {kind!r:.60}")
        return kind

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.p != 6 and not self.norm_class.takes_power:
            raise ValueError(f"p belongs to the p6 objective, not to {self.kind}: leave one of them out")
        if self.doppler and not self.chip_rate:
            raise ValueError("doppler and chip_rate go together: give both, in hertz")
        if len(chosen := [key for key in ("odd", "aperiodic", "correlation") if getattr(self, key)]) > 1:
            raise ValueError(f"{chosen[1]} takes the place of {chosen[0]}: leave one of them out")
        self.correlation_parts(), self.constraint_parts()  # a wrong name is refused now
        return self

    @property
    def name(self) -> str:
        """The kind, then whatever differs from its defaults: `peak`, `p4 odd`, `peak even asz`."""
        usual = self.norm_class.odd_and_balanced
        periodic = "" if self.odd == usual else "odd" if self.odd else "even"
        words = [
            f"p{self.p:g}" if self.kind == "p6" else self.kind,
            self.correlation or ("aperiodic" if self.aperiodic else periodic),
            "" if self.lags is None else f"lags={self.lags}",
            "" if self.balanced == usual else "balanced" if self.balanced else "unbalanced",
            "asz" if self.asz else "",
            "paired" if self.paired else "",
            self.modulation,
            self.constraints,
            "" if self.auto_weight == 1 else f"w={self.auto_weight:g}",
            f"doppler={self.doppler:g}@{self.chip_rate:.10g}" if self.doppler else "",
        ]
        return " ".join(filter(None, words))

    @property
    def norm_class(self) -> type[Norm]:
        return _norm_class(self.kind)

    @property
    def parsed_modulation(self) -> Modulation | None:
        return None if self.modulation is None else Modulation.parse(self.modulation)

    @property
    def known_chip_rate(self) -> float | None:
        """The one given, or else the one that the modulation names."""
        return self.chip_rate or (self.parsed_modulation or BPSK).chip_rate

    def correlation_parts(self) -> list[Correlation]:
        if self.correlation is not None:
            return self.within_zone(users_class(self.correlation, Correlation)())  # type: ignore[type-abstract]
        return self.within_zone(*([Aperiodic()] if self.aperiodic else [Even(), Odd()] if self.odd else [Even()]))

    def within_zone(self, *correlations: Correlation) -> list[Correlation]:
        return [each if self.lags is None else Zone(each, self.lags) for each in correlations]

    def constraint_parts(self) -> list[Constraint]:
        names = self.constraints.split(",") if self.constraints else []
        own = [users_class(name.strip(), Constraint)() for name in names]  # type: ignore[type-abstract]
        return [*[Balance()] * self.balanced, *[Lag1()] * self.asz, *[Paired(self.balanced)] * self.paired, *own]

    def shifts(self, length: int) -> tuple[float, ...]:
        """The Doppler grid in cycles a chip, from 0 up. Negative shifts mirror these."""
        return shift_grid(self.doppler / self.chip_rate if self.chip_rate else 0, length)


def _norm_class(kind: str) -> type[Norm]:
    return users_class(kind, Norm) if is_users(kind) else NORMS[kind]  # type: ignore[type-abstract]


def _is_kind(kind: object) -> bool:
    return isinstance(kind, str) and (kind in NORMS or is_users(kind))
