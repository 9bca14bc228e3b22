import json
import re
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from spreadsearch.errors import InputError

if TYPE_CHECKING:
    from spreadsearch.period.estimate import PeriodEstimate

_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}


def command(
    recordings: Annotated[list[str], Argument(metavar="RECORDING...", help="SigMF, .npy, CSV or raw samples.")],
    format: Annotated[
        str | None, Option(help="The samples of a raw file: ci8, cu8, ci16, cf32, ri8, rf32, ... [default: its suffix]")
    ] = None,
    rate: Annotated[str | None, Option(metavar="HZ", help="Samples a second, as in 4e6 or 4MHz.")] = None,
    candidates: Annotated[
        str | None, Option(metavar="127,255", help="The period, in samples, is one of these: name the likeliest.")
    ] = None,
    method: Annotated[
        str, Option(metavar="NAME", help="default, bank, reprocessing, cepstrum, or a period study's .safetensors.")
    ] = "default",
    skip: Annotated[int, Option(metavar="N", help="Pass over the first N samples.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object for each recording.")] = False,
) -> None:
    """Find the period of the spreading code in recordings, or say that there is none."""
    from spreadsearch.period.estimate import estimate_period

    hertz = None if rate is None else _hertz(rate)
    periods = None if candidates is None else _periods(candidates)
    faults = []
    for recording in recordings:
        try:
            found = estimate_period(recording, format=format, rate=hertz, candidates=periods, method=method, skip=skip)
        except InputError as error:  # one bad file does not cost the answers for the rest
            faults.append(str(error))
            continue
        line = json.dumps({"source": recording, **asdict(found)}) if as_json else f"{recording}: {_describe(found)}"
        print(line, flush=True)
    if faults:
        raise InputError("\nerror: ".join(dict.fromkeys(faults)))


def _hertz(text: str) -> float:
    if not (
        match := re.fullmatch(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?) ?([kmg]?)(?:hz|sps|s/s)?", text.strip().lower())
    ):
        raise InputError(f"--rate {text!r} is not a number of samples a second: write it as 4000000, 4e6 or 4MHz")
    return float(match[1]) * _PREFIXES[match[2]]


def _periods(text: str) -> list[float]:
    try:
        return [float(word) for word in re.findall(r"[^\s,;]+", text)]
    except ValueError:
        raise InputError(f"--candidates {text!r} is not a list of periods in samples, such as 127,255") from None


def _describe(found: "PeriodEstimate") -> str:
    from spreadsearch.codes.polynomials import polynomial_text

    confidence = "over 99.9%" if found.confidence > 0.999 else f"{found.confidence:.1%}"
    if found.period is None:
        return f"none found in {found.samples:,} samples (the likeliest period has a confidence of {confidence})"
    seconds = f" = {found.seconds:.7g} s" if found.seconds else ""
    polynomial = f", polynomial {polynomial_text(found.taps)}" if found.taps else ""
    return f"period {found.period} samples{seconds}{polynomial}, confidence {confidence}"
