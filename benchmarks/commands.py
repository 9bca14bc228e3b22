"""Every command as a whole process: on a small input, on a large one, on a first run, and past each limit.

python benchmarks/commands.py [WORD ...]     # only the cases with one of these words; all take about five minutes

A word may be a command, an option, "first run" or "refusal". Cases that read results need the `run` that writes them.
"""

import os
import resource
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import chdir

PATIENCE_SECONDS = 150
REFUSAL_BYTES = 1 << 30  # of data, for a process that is to refuse its input

# In another process, because a child's peak memory starts from its parent's.
MAKE_INPUTS = """
from pathlib import Path
import numpy as np
from spreadsearch import generate, write_family
from spreadsearch.codes.registers import register_bits

random = np.random.default_rng(1)
write_family(generate("random", 1009, 30), "small.npy")
for suffix in (".npy", ".csv"):
    write_family(generate("random", 10007, 300), "large" + suffix)
for name, size, length in (("small", 30, 20), ("large", 300, 100)):
    write_family(generate("random", length, size), f"{name}-overlay.npy")
for name, period, count in (("small", 997, 20_000), ("large", 40_009, 40_000_000), ("noise", 0, 40_000_000)):
    samples = random.standard_normal((count, 2), np.float32) * 20
    if period:
        symbols = random.choice(np.int8([-1, 1]), (count // period + 1, 1))
        samples[:, 0] += 10 * (symbols * random.choice(np.int8([-1, 1]), period)).ravel()[:count]
    samples.clip(-127, 127).astype(np.int8).tofile(f"{name}.ci8")
    if name == "large":
        np.savetxt("samples.csv", samples[:600_000], "%.3f", ",")
for name, count in (("small", 3000), ("large", 10_000_000)):
    bits = register_bits((5, 23), random.integers(2, size=23), count) ^ (random.random(count) < 0.15)
    Path(f"{name}.bits").write_bytes((bits + 48).tobytes())
Path("noise.bits").write_bytes(random.integers(48, 50, 1_000_000, np.uint8).tobytes())

job = "lengths = {}\\nsizes = {}\\nseeds = {}\\nbaselines = {}\\nobjective = 'mean-square'\\nmethods.anneal.steps = 2"
Path("small.toml").write_text(job.format([59, 64], [2, 6], 1, "true"))
Path("large.toml").write_text(job.format(list(range(20, 70)), list(range(2, 12)), 10, "false"))
Path("wide.toml").write_text(job.format(list(range(100, 600)), list(range(1, 101)), 1, "true"))
Path("over.toml").write_text(job.format(list(range(2, 1002)), list(range(1, 101)), 100, "true"))
Path("justover.toml").write_text(job.format(list(range(300, 1300)), list(range(1, 101)), 1, "true"))
Path("study.toml").write_text("study.task = 'next-bit'\\nsettings = { width = [8, 16], epochs = 3 }")
Path("overstudy.toml").write_text(f"study.task = 'next-bit'\\nsettings.seed = {list(range(5000))}")
grid = "lengths = 31\\nsizes = 3\\nbaselines = false\\n[methods.nes]\\nsteps = {}\\nbatch = {}"
for name, steps, batches in (("grid", 10, 10), ("largegrid", 100, 100), ("overgrid", 5000, 5000)):
    Path(f"{name}.toml").write_text(grid.format(list(range(1, steps + 1)), list(range(2, batches + 2))))
Path("overworkers.toml").write_text("lengths = 31\\nsizes = 3\\nmethods.relax = { steps = 1, workers = 100000 }")
optuna = "study.task = 'next-bit'\\n[settings]\\nsearch = 'optuna'\\nepochs = 1\\ntrials = {}\\nseed.choice = {}"
for name, trials, seeds in (("optuna", 20, 100), ("overtrials", 10**9, 100), ("overchoice", 2000, 100_000)):
    Path(f"{name}.toml").write_text(optuna.format(trials, list(range(seeds))))
for name in ("over.txt", "over.bits", "overlong.toml", "over.safetensors"):
    with open(name, "wb") as file:
        file.truncate(20 << 30)
np.lib.format.open_memmap("over.npy", "w+", np.int8, (100_000, 100_000))
"""

FIRST_RUNS = [
    "design --length 1009 --size 30 --seconds 5 --out a.npy",
    "design --length 1009 --size 30 --seconds 5 --objective mean-square --out b.npy",
    "predict small.bits",
    "predict noise.bits --seconds 5",
]
USUAL = [
    "--help",
    "design --help",
    "examples jobs",
    "generate gold --length 1023 --size 30 --out a.h",
    "generate gold --length 131071 --size 300 --out b.h",
    "generate large.csv --out c.mat",
    "generate small.npy --out a.mem",
    "generate large.npy --out b.mem",
    "generate small.npy --out a.vhd",
    "generate large.npy --out b.vhd",
    "generate large.npy:prn=5-200 --first-prn 301 --out b.coe",
    "evaluate small.npy",
    "evaluate large.npy",
    "evaluate random:length=7,size=50",
    "evaluate random:length=61,size=5000",
    "evaluate random:length=131071,size=20",
    "evaluate small.npy --doppler 10000 --chip-rate 1e6",
    "evaluate large.npy --size 30 --doppler 1000 --chip-rate 1e6",
    "evaluate small.npy --aperiodic --lags 50",
    "evaluate large.npy --aperiodic --lags 500",
    "evaluate small.npy --paired",
    "evaluate large.npy --paired",
    "evaluate small.npy --against random:length=503,size=30",
    "evaluate large.npy --size 100 --against random:length=4001,size=50",
    "evaluate small.npy --chip-rate 1.023e6 --modulation 'boc(1,1)' --against gps-l1ca",
    "evaluate small.npy --overlay small-overlay.npy",
    "evaluate large.npy --size 30 --overlay large-overlay.npy:prn=1-30",
    "report small.npy --out a.html",
    "report large.npy --out b.html",
    "design --length 1009 --size 30 --seconds 5 --out c.npy",
    "design --length 1009 --size 30 --seconds 5 --objective mean-square --out d.npy",
    "design --length 10007 --size 300 --seconds 20 --out e.npy",
    "design --length 1009 --size 30 --paired --seconds 3 --out paired-small.npy",
    "design --length 10007 --size 100 --paired --seconds 10 --out paired-large.npy",
    "design --length 1009 --size 30 --keep random:length=503,size=30 --seconds 3 --out beside-small.npy",
    "design --length 10007 --size 100 --keep random:length=4001,size=50 --seconds 10 --out beside-large.npy",
    "design --length 1009 --size 30 --generator weil --seconds 3 --out small-weil.toml",
    "design --length 10007 --size 100 --generator any --seconds 10 --out large-any.toml",
    "period small.ci8",
    "period large.ci8",
    "period small.ci8 --chips small-chips.npy",
    "period large.ci8 --chips large-chips.npy",
    "period noise.ci8",
    "period samples.csv",
    "predict small.bits",
    "predict large.bits",
    "predict noise.bits --seconds 5",
    "run small.toml --results small",
    "run small.toml --results small --no-report",
    "run large.toml --results large",
    "run wide.toml --dry-run",
    "run grid.toml --dry-run",
    "run largegrid.toml --dry-run",
    "run study.toml --results study",
    "run optuna.toml --results optuna",
    "leaderboard small",
    "leaderboard large",
    "export small --run {small} --out f.npy",
    "export large --run {large} --out g.npy",
    "report small --out c.html",
    "report large --out d.html",
]
REFUSALS = [
    "design --length 1000000000 --size 2 --out x.npy",
    "design --length 100000 --size 8000 --out x.npy",
    "design --length 1023 --size 4 --doppler 4e5 --chip-rate 1e6 --out x.npy",
    "design --length 1023 --size 4 --address auto --workers 100000 --out x.npy",
    "design --length 1023 --size 5000 --generator gold --out x.toml",
    "design --length 1023 --size 4 --keep random:length=100000000,size=100 --out x.npy",
    "evaluate small.npy --overlay random:length=100000000,size=30",
    "generate random --length 1023 --size 100000000 --out x.npy",
    "evaluate over.npy",
    "evaluate over.txt",
    "predict over.bits",
    "predict small.bits --model over.safetensors",
    "run over.toml",
    "run justover.toml",
    "run overlong.toml",
    "run overgrid.toml",
    "run overworkers.toml",
    "run overstudy.toml",
    "run overtrials.toml",
    "run overchoice.toml",
]


def run_id(results):
    code = f"import pandas; print(pandas.read_parquet('{results}/runs').run_id[0])"
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


def timed(line, kind, kernels):
    ids = {name: run_id(name) for name in ("small", "large") if f"{{{name}}}" in line}
    cap = (lambda: resource.setrlimit(resource.RLIMIT_DATA, (REFUSAL_BYTES,) * 2)) if kind == "refusal" else None
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            [sys.executable, "-m", "spreadsearch", *shlex.split(line.format(**ids))],
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env=os.environ | ({"NUMBA_CACHE_DIR": kernels} if kernels else {}),
            preexec_fn=cap,
        )
        alarm = threading.Timer(PATIENCE_SECONDS, process.kill)
        alarm.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds, status = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        alarm.cancel()
        errors.seek(0)
        fault = f"  STATUS {status}: {errors.read()[-200:]!r}" if status != 2 * (kind == "refusal") else ""
    print(f"{seconds:7.2f} s {usage.ru_maxrss / 1024:6.0f} MB  {kind:9} {line}{fault}", flush=True)


with tempfile.TemporaryDirectory() as folder, chdir(folder):
    subprocess.run([sys.executable, "-c", MAKE_INPUTS], check=True)
    for kind, lines in (("first run", FIRST_RUNS), ("usual", USUAL), ("refusal", REFUSALS)):
        for number, line in enumerate(lines):
            if not sys.argv[1:] or any(word in f"{kind} {line}" for word in sys.argv[1:]):
                timed(line, kind, f"{folder}/kernels{number}" if kind == "first run" else None)
