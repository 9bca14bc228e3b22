from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spreadsearch.cli.family_options import Force
from spreadsearch.examples import copy_examples


def command(
    folder: Annotated[Path, Argument(help="Where to put them.")] = Path("jobs"),
    cluster: Annotated[bool, Option("--cluster", help="Also the files that start a Ray head on this machine.")] = False,
    force: Force = False,
) -> None:
    """Write the example job files into a folder."""
    print(*copy_examples(folder, force, cluster=cluster), sep="\n")
