"""`predict_bits`: the register behind a stream of bits, and the bits that come next."""

import math
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spreadsearch.codes.loading import Source
from spreadsearch.codes.polynomials import Bits, Delays, polynomial_text
from spreadsearch.errors import InputError
from spreadsearch.predict.recovery.search import find_register
from spreadsearch.predict.recovery.soft import Weights
from spreadsearch.predict.streams.reading import MAX_BITS, bit_text, read_stream

MAX_MODEL_BITS = 10**5
_MODEL_CHECKS = 5000
_OTHER_ORDER_SHARE = 0.25  # of the time is kept for reading the bytes lowest bit first


@dataclass(frozen=True)
class Prediction:
    """What does not apply is None. `next` and `corrected` are strings of 0 and 1, in the stream's own polarity."""

    length: int
    taps: Delays | None = None  # the delays d in b[n] = xor of b[n − d]
    polynomial: str | None = None  # 1 + Σ x^d
    state: str | None = None  # the register's outputs from bit `start`, one for each stage, before any inversion
    inverted: bool | None = None
    noise: float | None = None  # errors / (stop − start)
    errors: int | None = None
    start: int | None = None  # the register holds on bits[start:stop]
    stop: int | None = None
    evidence: float | None = None  # bits; chance gives this much with probability at most 2^−evidence
    method: str | None = None
    accuracy: float | None = None  # of a model, on the stream's own bits
    timed_out: bool = False
    note: str | None = None
    next: str | None = None
    corrected: str | None = field(default=None, repr=False)
    step: int | None = None  # bits of the stream for each step of the register, in which `taps` and `state` count
    held: bool | None = None  # the bits of one step are copies of one output


def predict_bits(
    source: Source | bytes,
    next: int = 32,
    *,
    seconds: float = 15.0,
    format: str | None = None,
    length: int | None = None,
    code: int | None = None,
    variable: str | None = None,
    model: str | Path | None = None,
) -> Prediction:
    """Find the shift register behind a stream, clean or noisy, and predict the bits that follow.

    Args:
        source: A file; a string of bits or hex; an array of 0 and 1, of ±1, or of soft values (+ for logic 0, larger
            when surer, on any scale); or a family's name or file.
        next: How many bits to predict.
        seconds: The time limit of the search.
        format: "text", "hex", "decimal", "soft", "packed", "packed-lsb", "bytes", "npy", or a sample type such as
            "rf32". By default the file shows it.
        length: Use only the first so many bits. For a family, the chips in a code.
        code: Read `source` as a family, and take this code of it, counting from 1.
        variable: Which table of a source file, or which variable of a family's file, if it has several.
        model: A next-bit study's .safetensors, whose network then predicts in place of a register.

    Returns:
        The register, the corrected stream and the next bits. `taps` is None if no register does better than chance.

    >>> predict_bits("1001011" * 6, next=7).taps
    (2, 3)
    >>> predict_bits([-0.9, 1.2, 0.7, -1.1, 0.2, -0.8, -1.3] * 6, next=7).next
    '1001011'
    """
    deadline = time.monotonic() + seconds
    most = MAX_MODEL_BITS if model else MAX_BITS
    if not 0 <= next <= most:
        raise InputError(f"--next must be from 0 to {most:,}, not {next}")
    if not 0 < seconds < math.inf:
        raise InputError(f"--seconds must be a positive number, not {seconds}")
    bits, weights, word, note = read_stream(source, format, variable=variable, code=code, length=length)
    if length is not None and not 1 <= length <= len(bits):
        raise InputError(f"--length must be from 1 to the stream's {len(bits):,} bits, not {length}")
    if model:
        return _by_model(bits[:length], next, model)
    sizes = [size for size in sorted({8, word}) if word and len(bits) % size == 0]  # of words whose order is open
    found = _by_register(bits[:length], weights[:length], next, deadline - _OTHER_ORDER_SHARE * seconds * bool(sizes))
    for size in sizes:
        # With the bits of each byte reversed, a stream still obeys its recurrence with every delay eight times as long.
        if found.taps is None or (found.step or 1) % 8 == 0:
            other = _by_register(bits.reshape(-1, size)[:, ::-1].ravel()[:length], weights[:length], next, deadline)
            if (
                other.taps
                and (other.evidence or 0) > (found.evidence or 0)
                and (other.step or 1) < (found.step or math.inf)
            ):
                found, note = other, f"each {'byte' if size == 8 else f'{size}-bit word'} is read lowest bit first"
    return replace(found, note="; ".join(filter(None, (found.note, note))) or None)


def _by_register(bits: Bits, weights: Weights, count: int, deadline: float) -> Prediction:
    fit, method, timed_out = find_register(bits, deadline, weights)
    if fit is None:
        note = "no register explains the stream better than chance"
        if bits.min() == bits.max():
            note = "the stream is constant, which tells nothing about a register"
        elif timed_out:
            note = "no register tried in the time did better than chance; more --seconds would try more"
        return Prediction(len(bits), timed_out=timed_out, note=note)
    register, reaches_end = fit.register, fit.stop == len(bits)
    degree = len(register.state)
    clean = register.bits(max(len(bits) + count, fit.start + degree))
    # Taps with a common factor g are g streams from one shorter register, interleaved: p(xᵍ).
    step = math.gcd(*register.taps) if len(register.taps) > 1 else 1
    taps = tuple(delay // step for delay in register.taps)
    held = step > 1 and len({*(np.flatnonzero(np.diff(register.bits(degree + 2 * step))) % step)}) == 1
    notes = [_clocking(step, held)] if step > 1 else []
    if fit.start or not reaches_end:
        stretch = f"the register holds only from bit {fit.start:,} to bit {fit.stop - 1:,}"
        notes.append(stretch if reaches_end else f"{stretch}, so the next bits are unknown")
    return Prediction(
        length=len(bits),
        taps=taps,
        polynomial=polynomial_text(taps),
        state=bit_text(clean[fit.start : fit.start + degree : step] ^ np.uint8(register.inverted)),
        step=step,
        held=held,
        inverted=register.inverted,
        noise=fit.noise,
        errors=fit.errors,
        start=fit.start,
        stop=fit.stop,
        evidence=fit.evidence,
        method=method,
        timed_out=timed_out,
        note="; ".join(notes) or None,
        next=bit_text(clean[len(bits) : len(bits) + count]) if reaches_end else None,
        corrected=bit_text(np.concatenate([bits[: fit.start], clean[fit.start : fit.stop], bits[fit.stop :]])),
    )


def _clocking(step: int, held: bool) -> str:
    if held:
        return f"each bit is held {step} times"
    unit = "byte" if step == 8 else f"word of {step} bits"
    return f"the register steps once a {unit}: each of its {step} bit positions obeys these taps"


def _by_model(bits: Bits, count: int, path: str | Path) -> Prediction:
    """Each predicted bit joins the input for the one after it. The stream's own bits show if the model suits it."""
    from spreadsearch.learning.models import load_model
    from spreadsearch.predict.significance import judge
    from spreadsearch.predict.task import NextBitTask

    task, network = load_model(path, NextBitTask)
    inputs = task.settings.inputs
    if len(bits) < inputs:
        raise InputError(f"the model reads {inputs} bits, and the stream has {len(bits)}: give a longer one")
    accuracy = None
    if len(bits) > inputs:
        known = sliding_window_view(bits, inputs + 1)[-_MODEL_CHECKS:]
        verdict = judge(task.answers(network, known[:, :-1]) == known[:, -1])
        accuracy = verdict.accuracy
        if verdict.facts >= 100 and verdict.p_value > 0.01:
            note = f"the model, trained on taps {task.settings.taps}, does no better than chance here: omit --model"
            return Prediction(len(bits), method="model", accuracy=accuracy, note=note)
    stream = np.pad(bits[-inputs:], (0, count))
    for n in range(count):
        stream[n + inputs] = task.answers(network, stream[None, n : n + inputs])[0]
    return Prediction(len(bits), method="model", accuracy=accuracy, next=bit_text(stream[inputs:]))
