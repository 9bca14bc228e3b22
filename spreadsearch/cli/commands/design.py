from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from spreadsearch.cli.family_options import Force, frequencies
from spreadsearch.cli.values import joined


def command(
    length: Annotated[int, Option(help="Chips in a code.")],
    size: Annotated[int, Option(help="How many new codes.")],
    out: Annotated[Path, Option(metavar="FILE", help="The extension picks the format: .npy, .txt, .csv, .h, ...")],
    objective: Annotated[
        str | None, Option(metavar="peak|p6|mean-square", help="What to lower.  [default: peak]")
    ] = None,
    odd: Annotated[bool | None, Option(help="Count odd correlation too.  [default: for peak]")] = None,
    balanced: Annotated[bool | None, Option(help="As many ones as zeros.  [default: for peak]")] = None,
    asz: Annotated[bool | None, Option(help="The lowest possible autocorrelation at lag 1.")] = None,
    p: Annotated[float | None, Option(help="Another power than 6 for p6, from 1 to 32.")] = None,
    auto_weight: Annotated[float | None, Option(help="Multiplies the autocorrelation's figure.  [default: 1]")] = None,
    doppler: Annotated[str | None, Option(metavar="HZ", help="Count frequency differences up to ± this.")] = None,
    chip_rate: Annotated[str | None, Option(metavar="HZ", help="Chips a second, for --doppler.")] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="FAMILY", help="Fixed codes that the new ones must coexist with.")
    ] = None,
    start: Annotated[list[str] | None, Option(metavar="FAMILY", help="Improve this family.")] = None,
    method: Annotated[str | None, Option(help="relax, anneal, subset, nes or ga.  [default: the best suited]")] = None,
    seconds: Annotated[float | None, Option(help="Time budget.  [default: from 3 to 120, more if need be]")] = None,
    steps: Annotated[int | None, Option(help="A budget that gives the same chips each time.")] = None,
    seed: Annotated[int, Option()] = 0,
    device: Annotated[str | None, Option(help="cpu, cuda or cuda:N.  [default: the GPU if there is one]")] = None,
    threads: Annotated[int | None, Option(help="CPU threads.  [default: every core]")] = None,
    force: Force = False,
) -> None:
    """Design one family, in this process. Ctrl-C writes the best so far."""
    from spreadsearch.cli.design_progress import design_progress
    from spreadsearch.cli.tables import print_table
    from spreadsearch.search.design import design

    with design_progress() as watch:
        result = design(
            length, size, objective,
            odd=odd, balanced=balanced, asz=asz, p=p, auto_weight=auto_weight, **frequencies(doppler, chip_rate),
            keep=joined(keep), start=joined(start), method=method, seconds=seconds, steps=steps, seed=seed,
            device=device, threads=threads, out=out, overwrite=force, watch=watch,
        )  # fmt: skip
    problem = result.problem
    kept = f", with {len(problem.kept)} kept codes" if len(problem.kept) else ""
    figures = ["gap"] * (problem.objective.kind == "mean-square") + ["balance", "lag1"]
    print_table(
        ["method", "score", "even auto", "even cross", "odd auto", "odd cross", *figures],
        [
            [name, outcome.score, *outcome.peaks, *(outcome.figures[key] for key in figures)]
            for name, outcome in result.outcomes.items()
        ],
        title=f"{size} × {length}, {problem.objective.name}{kept}",
    )
    print("", *(f"{name}: {outcome.detail}" for name, outcome in result.outcomes.items() if outcome.detail), sep="\n")
    print(f"{'Stopped early. ' if result.interrupted else ''}Wrote the family from {result.method} to {out}")
    if result.interrupted:
        raise Exit(130)
