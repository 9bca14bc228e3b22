"""Periods and chips of simulated records that hold several transmitters.

python benchmarks/transmitters.py [periods] [short] [chips] [three] [noise] [--records N] [--seed N] [--out DIR]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import spreadsearch
from spreadsearch.period.scenes import Emitter, simulate_scene

SEED = 1_000_000  # no estimator was tuned on these records


def log_uniform(random, low, high):
    return low * (high / low) ** random.random()


def draw_scene(seed):
    """1 to 12 transmitters of one period, each 5 to 30 dB over the noise in a period, and within 6 dB of the others."""
    random = np.random.default_rng(seed)
    count, periods, real = int(random.integers(1, 13)), log_uniform(random, 4, 200), random.random() < 0.5
    length = 1023 if random.random() < 0.25 else round(log_uniform(random, 31, 1023))
    samples_per_chip = log_uniform(random, 2, 24)
    samples_per_chip = round(samples_per_chip) if random.random() < 0.5 else samples_per_chip
    period, margin = length * samples_per_chip, min(1 / samples_per_chip, 0.25)
    centre = random.uniform(margin, 0.5 - margin) if real else random.choice([0, random.uniform(-0.25, 0.25)])
    gps = spreadsearch.generate("gps-l1ca")
    codes = random.permutation(gps)[:count] if length == 1023 else random.choice([-1, 1], (count, length))
    weakest, symbol = random.uniform(5, 24) - 10 * np.log10(period), int(random.choice([1, 20, 20, 1000]))
    doppler = min(5, length / 50) / period
    emitters = [
        Emitter(
            code, samples_per_chip, weakest + random.uniform(0, 6), centre + doppler * random.uniform(-1, 1), symbol
        )
        for code in codes
    ]
    facts = {"seed": seed, "transmitters": count, "periods": periods, "real": real, "length": length}
    facts |= {"samples_per_chip": samples_per_chip, "symbol": symbol, "truth": period}
    facts["period_snr_db"] = weakest + 10 * np.log10(period)
    return simulate_scene(emitters, int(periods * period), seed, real=real), codes, facts


def draw_short_code(seed):
    """One code of 7 to 30 chips, at −10 to 25 dB a sample. No shift of it is a copy, or an inverted copy, of itself."""
    random = np.random.default_rng(seed)
    length, samples_per_chip = int(random.integers(7, 31)), random.choice([1, 2, 4, log_uniform(random, 2, 12)])
    code = np.ones(length)
    while any(abs(code[shift:] @ code[:-shift]) == length - shift for shift in range(1, length // 2 + 1)):
        code = random.choice([-1, 1], length)
    symbol = int(random.choice([1, 1, 20, 1000]))
    emitter = Emitter(code, samples_per_chip, random.uniform(-10, 25), random.uniform(-0.2, 0.2), symbol)
    facts = {"seed": seed, "samples_per_chip": samples_per_chip, "symbol": symbol, "truth": length * samples_per_chip}
    return simulate_scene([emitter], 4096, seed), code[None], facts


def periods(options, draw=draw_scene):
    """A period is right within a quarter of a chip. Any further period that is named is wrong."""
    rows = []
    for seed in range(options.seed, options.seed + options.records):
        samples, _, facts = draw(seed)
        started = time.process_time()
        found = spreadsearch.estimate_period(samples)
        facts |= {"period": found.period, "confidence": found.confidence, "seconds": time.process_time() - started}
        right = abs((found.period or 0) - facts["truth"]) <= facts["samples_per_chip"] / 4
        further = len(found.periods) > 1
        rows.append(facts | {"right": right, "wrong": bool(found.period and not right), "further": further})
    table = pd.DataFrame(rows)
    print(table[["right", "wrong", "further", "seconds"]].sum().round(1).to_dict(), "of", len(table))
    print(table.loc[table["wrong"], ["seed", "truth", "period", "confidence"]].to_string(index=False))
    named = table[table["period"].notna()]
    bands = named.groupby(pd.cut(named["confidence"], [0.7, 0.9, 0.99, 0.999, 1]), observed=True)
    print(bands.agg(records=("right", "size"), stated=("confidence", "mean"), right=("right", "mean")).round(3))
    return table


def short(options):
    return periods(options, draw_short_code)


def wrong_share(chips, codes):
    """Against the nearest true code, at its best phase and polarity. A wrong length has half its chips wrong."""
    if len(chips) != codes.shape[1]:
        return 0.5
    return (1 - np.abs(np.fft.ifft(np.fft.fft(codes) * np.fft.fft(chips).conj())).max() / len(chips)) / 2


def recovered(scenes):
    rows, sent = [], 0
    for samples, codes, facts in scenes:
        sent += len(codes)
        for found in spreadsearch.recover_codes(samples, identify=False).transmitters:
            rows.append(facts | {"expected": found.wrong_chips, "wrong": wrong_share(found.chips, codes)})
    table = pd.DataFrame(rows)
    print(f"{len(table)} of {sent} codes came back; the worst has {table['wrong'].max():.2%} of its chips wrong")
    bands = table.groupby(pd.cut(table["expected"], [-1, 0.001, 0.01, 0.05, 0.5]), observed=True)
    print(bands.agg(codes=("wrong", "size"), expected=("expected", "mean"), wrong=("wrong", "mean")).round(4))
    return table


def chips(options):
    """The records of `periods`, many of which are too short or too weak to give chips."""
    return recovered(map(draw_scene, range(options.seed, options.seed + options.records)))


def three(options):
    """Three random codes of equal power at −15 dB a sample, 3.5 samples a chip and 120 periods."""

    def draw(seed):
        random = np.random.default_rng(seed)
        length, symbol = int(random.choice([127, 255, 500, 1023])), int(random.choice([1, 20]))
        codes = random.choice([-1, 1], (3, length))
        emitters = [Emitter(code, 3.5, -15, random.uniform(-5, 5) / (3.5 * length), symbol) for code in codes]
        return simulate_scene(emitters, 420 * length, seed), codes, {"seed": seed, "length": length, "symbol": symbol}

    return recovered(map(draw, range(options.seed, options.seed + options.records)))


def noise(options):
    """The whole command on 40 million samples of noise."""
    random = np.random.default_rng(options.seed)
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "noise.ci8")).open("wb") as file:
            for _ in range(80):
                file.write(random.normal(0, 20, 10**6).round().astype(np.int8).tobytes())
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "spreadsearch", "period", path], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = time.perf_counter() - started
    print(f"{seconds:.1f} s, {used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    parts = {"periods": periods, "short": short, "chips": chips, "three": three, "noise": noise}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--records", type=int, default=20)
    parser.add_argument("--seed", type=int, default=SEED, help="of the first record")
    parser.add_argument("--out", type=Path, help="a folder for each record's answer, as Parquet")
    options = parser.parse_args()
    for part in options.parts:
        answers = parts[part](options)
        if options.out and answers is not None:
            options.out.mkdir(parents=True, exist_ok=True)
            answers.to_parquet(options.out / f"{part}.parquet")
