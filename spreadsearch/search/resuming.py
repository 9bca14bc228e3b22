"""The checkpoint of a design: a hidden file beside its output, from which the same command goes on after a kill."""

import hashlib
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from spreadsearch.output import write_atomically
from spreadsearch.search import snapshot
from spreadsearch.search.outcome import Outcome

SAVING_SECONDS = 10.0  # between checkpoints
SAVING_SHARE = 0.02  # of the time, at most, where a checkpoint is large


@dataclass
class Progress:
    """How far a design has come."""

    seconds: float = 0.0
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    method: str = ""  # the one at work
    method_seconds: float | None = None  # its budget
    search: bytes = b""  # its snapshot
    written: str = ""  # the digests of the outputs, if the design wrote those when it was stopped


class Checkpoint:
    """`arguments` are all that decides the design. A checkpoint of other arguments, or a damaged one, is ignored."""

    def __init__(self, outputs: Sequence[Path], *arguments: object) -> None:
        self._outputs, first = outputs, outputs[0]
        self._path = first.with_name(f".{_digest(first.name.encode(errors='replace'))}.checkpoint")
        self._key = _digest(repr(arguments).encode())
        self._due = time.monotonic() + SAVING_SECONDS
        self.progress = self._read()

    def owns(self, output: Path) -> bool:
        """Whether the file is one that this design wrote when it was stopped, and so is its to replace."""
        written = self.progress.written.split()
        return bool(written) and output.is_file() and _digest(output.read_bytes()) in written

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._due

    def save(self, progress: Progress) -> None:
        began, self.progress = time.monotonic(), progress
        state = {**vars(progress), "key": self._key, "search": np.frombuffer(progress.search, np.uint8), "outcomes": {}}
        for name, outcome in progress.outcomes.items():
            state["outcomes"][name] = {**vars(outcome), "family": None}
            state[f"family of {name}"] = outcome.family
        try:
            write_atomically(self._path, snapshot.encode(state))
        except OSError as error:  # the search itself can still go on
            logging.getLogger(__name__).warning("cannot keep a checkpoint in %s: %s", self._path, error.strerror)
        self._due = time.monotonic() + max(SAVING_SECONDS, (time.monotonic() - began) / SAVING_SHARE)

    def note_outputs(self) -> None:
        if self.progress.method:
            self.progress.written = " ".join(_digest(output.read_bytes()) for output in self._outputs)
            self.save(self.progress)

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)

    def _read(self) -> Progress:
        with suppress(OSError, snapshot.DamagedSnapshot):
            state = snapshot.decode(self._path.read_bytes())
            if state.pop("key") == self._key:
                outcomes = state.pop("outcomes").items()
                found = {name: Outcome(**each | {"family": state.pop(f"family of {name}")}) for name, each in outcomes}
                state |= {"outcomes": found, "search": state["search"].tobytes()}
                return Progress(**state)
        return Progress()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
