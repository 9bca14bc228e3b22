"""`evaluate` as a whole command, beside plain all-pairs FFTs in NumPy; then how fast each file format is read.

python benchmarks/evaluate.py [--large]     # --large adds 420 × 10230
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from spreadsearch import generate, load_family, write_family
from spreadsearch.codes.writing import ENCODERS


def whole_command(source):
    """Its figures, seconds, CPU seconds and peak megabytes."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "spreadsearch", "evaluate", source, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        figures = json.load(process.stdout)
        _, _, usage = os.wait4(process.pid, 0)
    return figures, time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def plain_peaks(family):
    """The even and odd peak alone, one code against all later ones."""
    length = family.shape[1]
    spectra = np.fft.rfft(family, 2 * length)
    even = odd = 0
    for code in range(len(family)):
        aperiodic = np.rint(np.fft.irfft(spectra[code] * spectra[code:].conj()))
        aperiodic[0, 0] = 0
        head, tail = aperiodic[:, :length], aperiodic[:, length:]
        even, odd = max(even, np.abs(head + tail).max()), max(odd, np.abs(head - tail).max())
    return [even, odd]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    sources = ["gps-l1ca", "gps-l1c-pilot+gps-l1c-data"]
    sources += ["random:length=10230,size=420"] * parser.parse_args().large
    # All commands run first: a child's peak memory starts from its parent's.
    for source, (figures, seconds, cpu, megabytes) in [(source, whole_command(source)) for source in sources]:
        line = f"{figures['size']} × {figures['length']}: {seconds:.2f} s ({cpu:.2f} s CPU), {megabytes:.0f} MB"
        if figures["size"] < 200:
            start = time.process_time()
            peaks = plain_peaks(load_family(source))
            line += f"; NumPy, peaks alone, no start-up: {time.process_time() - start:.2f} s CPU"
            assert peaks == [max(figures[f"peak_{p}_auto"], figures[f"peak_{p}_cross"]) for p in ("even", "odd")]
        print(line)

    family = generate("random", 10230, 420)
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ENCODERS:
            path = Path(folder, f"family{suffix}")
            start = time.process_time()
            write_family(family, path)
            middle = time.process_time()
            assert np.array_equal(load_family(path), family)
            print(f"420 × 10230 as {suffix}: write {middle - start:.2f} s CPU, read {time.process_time() - middle:.2f}")


if __name__ == "__main__":
    main()
