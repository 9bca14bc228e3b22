from pathlib import Path
from typing import Annotated

from typer import Argument

from spreadsearch.cli.family_options import Force
from spreadsearch.examples import copy_examples


def command(folder: Annotated[Path, Argument(help="Where to put them.")] = Path("jobs"), force: Force = False) -> None:
    """Write the example job files into a folder."""
    print(*copy_examples(folder, force), sep="\n")
