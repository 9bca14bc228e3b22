from pathlib import Path
from typing import Annotated

import typer

from spreadsearch.cli.family_options import FirstPrn, Force
from spreadsearch.errors import InputError


def command(
    results: Annotated[str, typer.Argument(metavar="DIR|URI", help="The results folder of a search.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The extension picks the format.")],
    run: Annotated[
        str | None, typer.Option(metavar="RUN_ID", help="From the leaderboard. Its first digits will do.")
    ] = None,
    first_prn: FirstPrn = None,
    force: Force = False,
) -> None:
    """Write the family that a run found to a file."""
    from spreadsearch.store.export import export

    if run is None:
        raise InputError("give --run with an id from the leaderboard; to convert a family's file, use `generate`")
    size, length = export(results, run, out, overwrite=force, first_prn=first_prn).shape
    print(f"Wrote {size} codes of {length} chips to {out}")
