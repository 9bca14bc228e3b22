import tomllib
from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option

from spreadsearch.cli.family_options import FirstPrn, Force, frequencies
from spreadsearch.cli.objective_options import Aperiodic, Lags, Modulation, Paired
from spreadsearch.cli.values import typed_command, whole_numbers
from spreadsearch.errors import InputError


def command(
    context: Context,
    length: Annotated[int, Option(help="Chips in a code.")],
    size: Annotated[int, Option(help="How many new codes.")],
    out: Annotated[list[Path], Option(metavar="FILE", help="Its extension picks the format. It may be repeated.")],
    objective: Annotated[
        str | None, Option(metavar="peak|p6|mean-square", help="What to lower.  [default: peak]")
    ] = None,
    odd: Annotated[bool | None, Option(help="Count odd correlation too.  [default: for peak]")] = None,
    aperiodic: Aperiodic = None,
    lags: Lags = None,
    balanced: Annotated[bool | None, Option(help="As many ones as zeros.  [default: for peak]")] = None,
    asz: Annotated[bool | None, Option(help="The lowest possible autocorrelation at lag 1.")] = None,
    paired: Paired = None,
    p: Annotated[float | None, Option(help="Another power than 6 for p6, from 1 to 32.")] = None,
    auto_weight: Annotated[float | None, Option(help="Multiplies the autocorrelation's figure.  [default: 1]")] = None,
    doppler: Annotated[str | None, Option(metavar="HZ", help="Count frequency differences up to ± this.")] = None,
    chip_rate: Annotated[
        str | None, Option(metavar="HZ", help="Chips a second. Alone, it checks the result under Doppler.")
    ] = None,
    modulation: Modulation = None,
    correlation: Annotated[str | None, Option(metavar="MODULE:CLASS", help="A correlation of your own.")] = None,
    constraint: Annotated[list[str] | None, Option(metavar="MODULE:CLASS", help="A constraint of your own.")] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="FAMILY", help="Another signal in the band. It may be repeated.")
    ] = None,
    start: Annotated[list[str] | None, Option(metavar="FAMILY", help="Improve this family.")] = None,
    generator: Annotated[
        str | None, Option(metavar="gold|weil|sidelnikov|z4|kasami|any", help="Only codes that a generator makes.")
    ] = None,
    delays: Annotated[
        list[str] | None, Option(metavar="TAPS", help="A register of that generator, such as 3,10. Gold has two.")
    ] = None,
    method: Annotated[
        str | None, Option(help="relax, watch, anneal, nes, ga or MODULE:CLASS.  [default: the best suited]")
    ] = None,
    parameters: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A parameter of the method.")
    ] = None,
    seconds: Annotated[float | None, Option(help="Time budget.  [default: from 3 to 120, more if need be]")] = None,
    steps: Annotated[int | None, Option(help="A budget that gives the same chips each time.")] = None,
    seed: Annotated[int, Option()] = 0,
    device: Annotated[str | None, Option(help="cpu, cuda or cuda:N.  [default: the GPU if there is one]")] = None,
    threads: Annotated[int | None, Option(help="CPU threads.  [default: every core]")] = None,
    address: Annotated[
        str | None, Option(metavar="RAY", help="Share the work with a cluster: HOST:PORT or auto.")
    ] = None,
    workers: Annotated[int | None, Option(help="Cores of that cluster to ask for.  [default: the free ones]")] = None,
    first_prn: FirstPrn = None,
    force: Force = False,
) -> None:
    """Design one family. Ctrl-C writes the best so far, and the same command goes on from there."""
    from spreadsearch.cli.design_progress import design_progress
    from spreadsearch.cli.design_summary import print_design
    from spreadsearch.runtime.designing import design

    with design_progress() as watch:
        result = design(
            length, size, objective,
            odd=odd, balanced=balanced, asz=asz, p=p, auto_weight=auto_weight, **frequencies(doppler, chip_rate),
            aperiodic=aperiodic, lags=lags, correlation=correlation, constraints=constraint or None,
            paired=paired, modulation=modulation, keep=keep, start="+".join(start) if start else None,
            generator=generator, delays=[whole_numbers("--delays", text, "3,10") for text in delays or []] or None,
            method=method, parameters=dict(map(_setting, parameters or [])), seconds=seconds, steps=steps, seed=seed,
            first_prn=first_prn, command=typed_command(context, left_out={"out", "force", "address", "workers"}),
            device=device, threads=threads, address=address, workers=workers, out=out, overwrite=force, watch=watch,
        )  # fmt: skip
    print_design(result, out)
    if result.interrupted:
        raise Exit(130)


def _setting(text: str) -> tuple[str, object]:
    """The value is read as in a job file, but a word needs no quotes."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise InputError(f"--set takes KEY=VALUE, such as batch=50, not {text!r}")
    try:
        return key.replace("-", "_"), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.replace("-", "_"), value
