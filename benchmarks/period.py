"""Accuracy and CPU time of the period estimators that need no training.

python benchmarks/period.py [grid] [blind] [recordings] [--records N] [--captures DIR] [--out DIR]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal

from spreadsearch import estimate_period
from spreadsearch.period.simulate import PAPER_LENGTHS, Scenario, simulate, stream

SEED = 2024  # no estimator was tuned on these records
SAMPLES = 8192


def timed(samples, **options):
    started = time.process_time()
    found = estimate_period(samples, **options)
    return {"period": found.period, "confidence": found.confidence, "ms": 1e3 * (time.process_time() - started)}


def grid(options):
    """The paper's lengths and SNRs, with any polynomial, timing and phase, and the five candidates given."""
    rows = pd.DataFrame(
        {"method": method, "snr_db": snr_db, "truth": length, **timed(samples, candidates=PAPER_LENGTHS, method=method)}
        for samples, length, snr_db in stream(Scenario(), max(options.records // 5, 1), SEED)
        for method in ("default", "bank", "reprocessing", "cepstrum")
    )
    rows["right"] = 100.0 * (rows["period"] == rows["truth"])
    table = rows.pivot_table("right", "method", "snr_db", sort=False).loc[:, :-8]
    methods = rows.groupby("method")
    slowest = rows.groupby(["method", "snr_db"])["ms"].median().groupby("method").max()
    print(table.assign(overall=methods["right"].mean(), ms=methods["ms"].mean(), slowest_snr_ms=slowest).round(2))
    default = rows[rows["method"] == "default"]
    bands = default.groupby(pd.cut(default["confidence"], [0, 0.5, 0.7, 0.9, 0.99, 1]), observed=True)
    print(bands.agg(records=("right", "size"), stated=("confidence", "mean"), right=("right", "mean")).round(3))
    return rows


def blind_cases(random):
    def noise():
        return random.standard_normal(2 * SAMPLES).view(complex) / 2**0.5

    def tone():
        return np.exp(2j * np.pi * (random.random() * np.arange(SAMPLES) + random.random()))

    def upsampled_noise():
        factor, count = int(random.integers(2, 33)), int(random.integers(2000, SAMPLES))
        return signal.resample_poly(noise()[: count // factor], factor, 1)

    def code(snr_db):
        # Half the lengths are uniform, and half uniform in their logarithm, so that short and long codes both count.
        length = int(random.integers(16, 2049) if random.random() < 0.5 else 16 * 128 ** random.random())
        scenario = Scenario(lengths=(length,), snrs_db=(snr_db,), codes="random", carrier_offset=0.5)
        return simulate(scenario, 1, int(random.integers(1 << 62))).samples[0], length

    return {
        "code, -14 dB": lambda: code(-14),
        "code, -12 dB": lambda: code(-12),
        "code, 0 to 40 dB": lambda: code(random.uniform(0, 40)),
        "noise": lambda: (noise(), None),
        "coloured noise": lambda: (signal.lfilter([1], [1, -(1 - 0.5 * 100 ** -random.random())], noise()), None),
        "upsampled noise": lambda: (upsampled_noise(), None),
        "tone, -10 to 60 dB": lambda: (tone() * 10 ** random.uniform(-0.5, 3) + noise(), None),
    }


def blind(options):
    """No candidates. For a record without a code, the right answer is none."""
    rows = []
    for case, draw in blind_cases(np.random.default_rng(SEED)).items():
        for samples, truth in (draw() for _ in range(options.records)):
            found = timed(samples)
            period = found["period"]
            outcome = {"right": period == truth, "wrong": period not in (None, truth)}
            multiple = bool(period and truth and period > 1.9 * truth)
            rows.append({"case": case, "truth": truth, **found, **outcome, "multiple": multiple})
    cases = pd.DataFrame(rows).groupby("case", sort=False)
    print((100 * cases[["right", "wrong", "multiple"]].mean()).assign(ms=cases["ms"].mean()).round(1))
    return pd.DataFrame(rows)


def recordings(options):
    """The whole command, start-up included, on two GPS recordings and on versions of the longer one."""
    if not options.captures:
        print("give --captures, the folder of gps_l1_4msps_100ms.ci8 and gps_l1_4msps_4ms.cf32")
        return None
    longer = options.captures / "gps_l1_4msps_100ms.ci8"
    samples = np.fromfile(longer, np.int8).astype(float).view(complex)
    raised = signal.resample_poly(samples, 4, 1)
    versions = {
        "real IF at 16 MHz.rf32": ((raised * np.exp(0.46j * np.pi * np.arange(len(raised)))).real, "f4", 16000),
        "resampled by 10 to 7.cf32": (signal.resample_poly(samples, 10, 7), "c8", 40000 / 7),
        "resampled to 2.0465 MHz.cf32": (signal.resample(samples, 204650), "c8", 2046.5),
    }
    with tempfile.TemporaryDirectory() as folder:
        files = {longer: 4000, options.captures / "gps_l1_4msps_4ms.cf32": 4000}
        for name, (values, dtype, truth) in versions.items():
            values.astype(dtype).tofile(Path(folder, name))
            files[Path(folder, name)] = truth
        for path, truth in files.items():
            started = time.perf_counter()
            command = [sys.executable, "-m", "spreadsearch", "period", path.name, "--format", path.suffix[1:]]
            answer = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, check=True).stdout
            print(f"{answer.strip()} (truly {truth:.7g}) in {time.perf_counter() - started:.2f} s")
    for milliseconds in (4, 6, 8, 12):
        pieces = np.split(samples, range(4000 * milliseconds, len(samples) + 1, 4000 * milliseconds))[:-1]
        periods = [estimate_period(piece).period for piece in pieces]
        print(f"pieces of {milliseconds} ms:", dict(Counter(period and round(period) for period in periods)))
    return None


if __name__ == "__main__":
    parts = {"grid": grid, "blind": blind, "recordings": recordings}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--records", type=int, default=15, help="for each SNR or case")
    parser.add_argument("--captures", type=Path)
    parser.add_argument("--out", type=Path, help="a folder for each record's answer, as Parquet")
    options = parser.parse_args()
    pd.set_option("display.width", 200, "display.max_columns", 20)
    for part in options.parts:
        answers = parts[part](options)
        if options.out and answers is not None:
            options.out.mkdir(parents=True, exist_ok=True)
            answers.to_parquet(options.out / f"{part}.parquet")
