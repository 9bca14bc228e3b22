"""What a caller can see of a job while it runs."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

PLACING_SECONDS = 5.0  # a worker that Ray has not placed by then is waiting for something


class Running(NamedTuple):
    name: str
    progress: float  # the share of its budget that is spent
    best_score: float


@dataclass(frozen=True)
class Status:
    total: int  # the job's runs, those done earlier included
    finished: int
    failed: int
    workers: int
    running: Sequence[Running]
    waiting_for: str = ""  # the resources of workers that Ray cannot place at present


class Watcher:
    """Subclass this to follow a job. As it stands it logs the notes and ignores the rest."""

    def note(self, text: str) -> None:
        """A line worth keeping: where the results go, a lost worker, a run that failed."""
        logging.getLogger("spreadsearch").info(text)

    def update(self, status: Status) -> None:
        """Called a few times a second."""


class Announcer:
    """Passes on each status, with a note whenever the job begins to wait for something else."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._waiting_for = watcher, ""

    def __call__(self, status: Status) -> None:
        if status.waiting_for not in ("", self._waiting_for):
            self._watcher.note(f"Waiting for a node that has {status.waiting_for} free.")
        self._waiting_for = status.waiting_for
        self._watcher.update(status)
