import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from spreadsearch.cli.tables import print_table

SHOWN_FAILURES = 5


def command(
    job: Annotated[Path, typer.Argument(metavar="JOB.toml", help="A search grid or a Tune study.")],
    results: Annotated[
        str | None, typer.Option(metavar="DIR|URI", help="Where the tables go. [default: results/NAME]")
    ] = None,
    address: Annotated[
        str | None, typer.Option(metavar="RAY", help="A Ray head, as HOST:PORT or auto. [default: a private Ray]")
    ] = None,
    cpus: Annotated[int | None, typer.Option(help="The most cores that a search may use. [default: all]")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the runs and what they need; run nothing.")] = False,
    report: Annotated[bool, typer.Option(help="Write report.html into the results at the end.")] = True,
) -> None:
    """Run a job file on Ray, into Parquet tables. The same command again runs only what is missing."""
    from spreadsearch.cli.job_progress import JobProgress
    from spreadsearch.runtime.running import run

    try:
        with closing(JobProgress()) as progress:
            summary = run(job, results, address, cpus=cpus, dry_run=dry_run, report=report, watcher=progress)
    except KeyboardInterrupt:
        print("Stopped. Run the same command again to go on from here.", file=sys.stderr)
        raise typer.Exit(130) from None
    for listing in summary.listings:
        print()
        print_table(listing.headers, listing.rows, listing.title)
    if summary.failures:
        for name, error in list(summary.failures.items())[:SHOWN_FAILURES]:
            print(f"error: {name} {error}", file=sys.stderr)
        print(f"{len(summary.failures)} failed. Their errors are kept in {summary.results}.", file=sys.stderr)
        raise typer.Exit(1)
