"""The example job files, for those who have the installed package and no clone."""

from pathlib import Path

from spreadsearch.output import check_writable, write_atomically


def copy_examples(folder: str | Path, overwrite: bool = False) -> list[Path]:
    """Write the example job files into `folder`, and give their paths. None is written if any would be replaced."""
    package = Path(__file__).parent
    jobs = package / "jobs" if (package / "jobs").is_dir() else package.parent / "jobs"  # in a wheel, or in a clone
    targets = {job: Path(folder, job.relative_to(jobs)) for job in sorted(jobs.rglob("*.toml"))}
    for target in targets.values():
        check_writable(target, overwrite=overwrite)
    for job, target in targets.items():
        write_atomically(target, job.read_bytes())
    return list(targets.values())
