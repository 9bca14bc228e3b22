"""What makes one family better than another: which correlations, which penalty, which constraints."""

import math
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from spreadsearch.settings import Settings


class Objective(Settings):
    """The score to lower, and the constraints that every code must meet.

    With c a correlation sidelobe, L the length and w the `auto_weight`:

    - `mean-square`: max(w · mean (c/L)² of auto, mean (c/L)² of cross), Eq. 17 of Mina and Gao.
    - `p6`: w · Σ |c/L|^p of auto + Σ |c/L|^p of cross, with p = 6 unless given.
    - `peak`: max(w · max |c| of auto, max |c| of cross).

    `peak` is over even and odd correlation and balanced unless told otherwise; the others are even and unconstrained.
    `doppler` is the greatest frequency difference between two signals, in hertz, and needs `chip_rate`.
    """

    kind: Literal["peak", "p6", "mean-square"] = "peak"
    p: float = Field(default=6.0, ge=1, le=32)
    odd: bool = True
    balanced: bool = True
    asz: bool = False
    auto_weight: float = Field(default=1.0, ge=1e-3, le=1e3)
    doppler: float = Field(default=0.0, ge=0)
    chip_rate: float | None = Field(default=None, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_kind(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        given = {key: value for key, value in values.items() if value is not None}
        peak = given.setdefault("kind", "p6" if "p" in given else "peak") == "peak"
        return {"odd": peak, "balanced": peak, **given}

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.p != 6 and self.kind != "p6":
            raise ValueError(f"p belongs to the p6 objective, not to {self.kind}: leave one of them out")
        if bool(self.doppler) != bool(self.chip_rate):
            raise ValueError("doppler and chip_rate go together: give both, in hertz")
        return self

    @property
    def name(self) -> str:
        """The kind, then whatever differs from its defaults: `peak`, `p4 odd`, `peak even asz`."""
        usual = self.kind == "peak"
        words = [
            f"p{self.p:g}" if self.kind == "p6" else self.kind,
            "" if self.odd == usual else "odd" if self.odd else "even",
            "" if self.balanced == usual else "balanced" if self.balanced else "unbalanced",
            "asz" if self.asz else "",
            "" if self.auto_weight == 1 else f"w={self.auto_weight:g}",
            f"doppler={self.doppler:g}@{self.chip_rate:.10g}" if self.doppler else "",
        ]
        return " ".join(filter(None, words))

    @property
    def parities(self) -> int:
        return 2 if self.odd else 1

    @property
    def exponent(self) -> float:
        """The power to which sidelobes are raised before they are summed. `peak` sums nothing."""
        return 2.0 if self.kind == "mean-square" else self.p

    def shifts(self, length: int) -> list[float]:
        """Doppler shifts in cycles a chip, from 0 up, at most 1/(4L) apart. Negative ones mirror these."""
        if not self.chip_rate:
            return [0.0]
        greatest = self.doppler / self.chip_rate
        steps = max(1, math.ceil(4 * length * greatest - 1e-9))
        return [greatest * step / steps for step in range(steps + 1)]
