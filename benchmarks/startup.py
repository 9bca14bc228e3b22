"""What `run` costs before and after its work: the smallest search and study, and a dry run of 139,000 runs.

python benchmarks/startup.py [SOURCE_FOLDER ...]     # each holds a `spreadsearch` package; by default, this one

The smallest search is done without Ray, so a search of 4 s shows what Ray adds. Each time is the best of three.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SEARCH = "lengths = {}\nsizes = {}\nobjective = 'mean-square'\nmethods.anneal.{}"
CASES = {
    "smallest search": (SEARCH.format([59, 64], [2, 6], "steps = 2"), []),
    "search of 4 s": (SEARCH.format([59], [6], "seconds = 4"), []),
    "smallest study": ("study.task = 'next-bit'\nsettings = { width = [8, 16], epochs = 3 }", []),
    "dry run of 139,000": (SEARCH.format(list(range(100, 600)), list(range(1, 101)), "steps = 2"), ["--dry-run"]),
}


def seconds(source, job, options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.toml").write_text(job)
        command, began = [sys.executable, "-m", "spreadsearch", "run", "job.toml", *options], time.perf_counter()
        subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": source}, check=True, capture_output=True)
        return time.perf_counter() - began


sources = [str(Path(folder).resolve()) for folder in sys.argv[1:] or [Path(__file__).parents[1]]]
print(f"{'':20}", *(f"{source[-18:]:>18}" for source in sources))
for name, case in CASES.items():
    print(f"{name:20}", *(f"{min(seconds(source, *case) for _ in range(3)):16.1f} s" for source in sources), flush=True)
