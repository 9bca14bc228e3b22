"""`run`: a job file, of a search or a study, into a results folder."""

import tempfile
from functools import partial
from pathlib import Path

from spreadsearch.errors import InputError, blaming
from spreadsearch.runtime.jobs.job import read_job
from spreadsearch.runtime.jobs.location import results_folder
from spreadsearch.runtime.summary import Summary
from spreadsearch.runtime.watching import Watcher
from spreadsearch.store.folder import Folder
from spreadsearch.store.locks import check_system
from spreadsearch.store.tables import Tables
from spreadsearch.store.trials import TABLES

REPORT_FILE = "report.html"


def run(
    job: str | Path,
    results: str | Path | None = None,
    address: str | None = None,
    *,
    cpus: int | None = None,
    dry_run: bool = False,
    report: bool = True,
    watcher: Watcher | None = None,
) -> Summary:
    """Do whatever of a job file is missing from its results. Calling it again resumes.

    Ctrl-C or SIGTERM saves every run, then raises KeyboardInterrupt. A class of the calling script is named in the job
    file as `__main__:Class`.

    Args:
        job: A TOML file that describes a grid of searches, or a study.
        results: A folder or a URI. By default it is `results/NAME`, or NAME under `SPREADSEARCH_RESULTS`.
        address: A Ray head, as `HOST:PORT` or `auto`. Without one, `RAY_ADDRESS` or the caller's own connection is
            used, or else a private Ray is started.
        cpus: The most cores that a search may use; by default all.
        dry_run: Only list the work, in the summary's `listings`.
        report: Write `report.html` into the results at the end.
        watcher: Is told of notes and progress. By default the notes go to the logger `spreadsearch`.

    Returns:
        Where the `results` are, how many runs were `finished` now or `skipped` as done, and the `failures`: the errors
        of runs that kept failing, which do not stop the others.

    >>> _ = Path("job.toml").write_text("lengths = 31\\nsizes = 3\\nbaselines = false\\nmethods.random.steps = 1")
    >>> summary = run("job.toml", "results", report=False)
    >>> summary.finished + summary.skipped, summary.failures
    (1, {})
    """
    if not dry_run:
        check_system()
    if cpus is not None and cpus < 1:
        raise InputError(f"cpus must be at least 1, not {cpus}")
    path, watcher = Path(job).expanduser(), watcher or Watcher()
    tables = read_job(path)
    if "study" not in tables:
        from spreadsearch.runtime.jobs.grid import expand
        from spreadsearch.runtime.sweep.running import run_search

        carry_out = partial(run_search, expand(tables, path.parent), cpus=cpus)
    elif cpus:
        raise InputError("cpus is for searches: a study sets its own concurrency in the job file")
    else:
        from spreadsearch.runtime.study.plan import plan_study
        from spreadsearch.runtime.study.running import run_study

        with blaming(path):
            carry_out = partial(run_study, plan_study(tables))
    folder = results_folder(tables["name"], results)
    watcher.note(f"Results: {folder}")
    if strays := [stray for table in (*Tables._fields, *TABLES) for stray in folder.strays(table)]:
        watcher.note(f"Ignoring {', '.join(strays[:5])}. pandas would read such files as data: move them elsewhere.")
    summary = carry_out(folder, address, dry_run, watcher)
    if report and not dry_run and summary.finished + summary.skipped:
        _write_report(folder)
        watcher.note(f"Report: {folder}/{REPORT_FILE}")
    return summary


def _write_report(folder: Folder) -> None:
    from spreadsearch.report.page import write_report

    with tempfile.TemporaryDirectory() as scratch:  # the folder may not be on this machine
        write_report(folder, Path(scratch, REPORT_FILE))
        folder.write_bytes(REPORT_FILE, Path(scratch, REPORT_FILE).read_bytes())
