from pathlib import Path
from typing import Annotated

import typer

from spreadsearch.cli.family_options import Force


def command(
    results: Annotated[str, typer.Argument(metavar="DIR|URI", help="The results folder of a search.")],
    run: Annotated[str, typer.Option(metavar="RUN_ID", help="From the leaderboard. Its first digits will do.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The extension picks the format.")],
    force: Force = False,
) -> None:
    """Write the family that a run found to a file."""
    from spreadsearch.store.export import export

    size, length = export(results, run, out, overwrite=force).shape
    print(f"Wrote {size} codes of {length} chips to {out}")
