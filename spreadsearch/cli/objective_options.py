"""The options that say which sidelobes count, for `design`, `evaluate` and `report`."""

from typing import Annotated

from typer import Option

Aperiodic = Annotated[bool | None, Option("--aperiodic", help="Aperiodic correlation, in place of even and odd.")]
Lags = Annotated[int | None, Option(metavar="N", help="Count only the lags within ±N chips.")]
Paired = Annotated[
    bool | None, Option("--paired", help="Codes 1 and 2, 3 and 4, ... are one satellite's pilot and data.")
]
Modulation = Annotated[str | None, Option(metavar="bpsk|boc(m,n)", help="The shape of the family's own chips.")]
Overlay = Annotated[str | None, Option(metavar="FAMILY", help="Also judge the tiered codes that these overlays make.")]
