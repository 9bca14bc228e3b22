import json
from typing import Annotated, Any

from typer import Argument, Option

from spreadsearch.cli import family_options as options
from spreadsearch.cli.objective_options import Aperiodic, Lags, Modulation, Overlay, Paired


def command(
    families: Annotated[list[str], Argument(metavar="FAMILY...", help=f"A file, or one of {options.NAMES}.")],
    length: options.Length = None,
    size: options.Size = None,
    doppler: options.Doppler = None,
    chip_rate: options.ChipRate = None,
    modulation: Modulation = None,
    against: options.Against = None,
    overlay: Overlay = None,
    paired: Paired = None,
    aperiodic: Aperiodic = None,
    lags: Lags = None,
    padding: options.Padding = None,
    codes_in: options.CodesIn = None,
    variable: options.Variable = None,
    seed: options.Seed = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object a line, one line a family.")] = False,
) -> None:
    """Measure one family, or several side by side."""
    from spreadsearch.cli.tables import print_table
    from spreadsearch.metrics.exact.comparison import side_by_side
    from spreadsearch.metrics.exact.evaluation import evaluations

    reading: dict[str, Any] = {
        "size": size,
        "padding": padding,
        "codes_in": codes_in,
        "variable": variable,
        "seed": seed,
    }
    results = evaluations(
        families,
        length,
        modulation=modulation,
        against=against,
        overlay=overlay,
        paired=paired,
        aperiodic=aperiodic,
        lags=lags,
        **options.frequencies(doppler, chip_rate),
        **reading,
    )
    if as_json:
        for result in results:
            print(json.dumps(result.figures), flush=True)
    else:
        print_table(*side_by_side([result.figures for result in results]))
