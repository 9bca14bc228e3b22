"""The options of every command that reads families."""

from typing import Annotated, Any

from typer import Option

from spreadsearch.units import hertz

NAMES = "m-sequence, gold, kasami, weil, random, gps-l1ca, gps-l1c-pilot, gps-l5i and more (a wrong name lists all)"

Length = Annotated[int | None, Option(help="Chips in a code, for names, padded hex and codes end to end.")]
Size = Annotated[int | None, Option(help="Take the first so many codes.")]
Seed = Annotated[int | None, Option(help="Seed of the family named random.  [default: 0]")]
Padding = Annotated[str | None, Option(metavar="end|front", help="Where hex is padded, if the file does not show.")]
CodesIn = Annotated[str | None, Option(metavar="rows|columns", help="How a table lies, if the file does not show.")]
Variable = Annotated[str | None, Option(help="Which variable, table or column, if several hold codes.")]
Doppler = Annotated[str | None, Option(metavar="HZ", help="Also measure peaks at frequency differences up to ± this.")]
ChipRate = Annotated[str | None, Option(metavar="HZ", help="Chips a second, for Doppler. GNSS names know theirs.")]
Against = Annotated[list[str] | None, Option(metavar="FAMILY", help="Also measure correlation with this other family.")]
FirstPrn = Annotated[int | None, Option(metavar="N", help="Number the codes from this PRN.")]
Force = Annotated[bool, Option("--force", help="Replace the output if it exists.")]


def frequencies(doppler: str | None, chip_rate: str | None) -> dict[str, Any]:
    return {"doppler": hertz("--doppler", doppler), "chip_rate": hertz("--chip-rate", chip_rate)}
