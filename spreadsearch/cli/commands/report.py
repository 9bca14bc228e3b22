from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from spreadsearch.cli import family_options as options
from spreadsearch.cli.objective_options import Aperiodic, Lags, Modulation, Overlay, Paired
from spreadsearch.cli.values import typed_command


def command(
    context: Context,
    sources: Annotated[list[str], Argument(metavar="DIR|FAMILY...", help="One results folder or URI, or families.")],
    out: Annotated[Path, Option(metavar="PAGE.html", help="The page to write.")],
    title: Annotated[str | None, Option(help="The page's title.")] = None,
    appendix: Annotated[bool, Option("--appendix", help="End the page with all the chips, in hexadecimal.")] = False,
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
    force: options.Force = False,
) -> None:
    """Write one self-contained HTML page for a results folder or for families."""
    from spreadsearch.report.page import write_report

    reading: dict[str, Any] = {
        "length": length,
        "size": size,
        "padding": padding,
        "codes_in": codes_in,
        "variable": variable,
    }
    frequencies = options.frequencies(doppler, chip_rate)
    write_report(
        sources,
        out,
        force,
        title=title,
        appendix=appendix,
        command=typed_command(context),
        modulation=modulation,
        against=against,
        overlay=overlay,
        paired=paired,
        aperiodic=aperiodic,
        lags=lags,
        seed=seed,
        **frequencies,
        **reading,
    )
    print(f"wrote {out}")
