"""What the workers have reported, on its way to the store."""

import time
from dataclasses import replace
from typing import Any

from spreadsearch.runtime.jobs.grid import Run
from spreadsearch.runtime.watching import Watcher
from spreadsearch.store.checkpoints import Position
from spreadsearch.store.results import Results

PUBLISH_SECONDS = 3.0
PUBLISH_SHARE = 0.05  # of the driver's time, at most: large tables are brought up to date less often
MAX_ERROR_LENGTH = 2000
NOTED_FAILURES = 10


class Recorder:
    def __init__(self, results: Results, watcher: Watcher) -> None:
        self.finished = 0
        self.failures: dict[str, str] = {}
        self._results, self.watcher = results, watcher
        self._entries: list[dict[str, Any]] = []
        self._checkpoints: dict[str, tuple[Position, bytes]] = {}
        self._published = (0, 0)
        self._publish_time = 0.0

    def finish(self, runs: list[Run], rows: list[dict[str, Any]], node: str) -> None:
        self._entries += [{**run.columns, **row, "node": node[:8]} for run, row in zip(runs, rows, strict=True)]

    def checkpoint(self, run: Run, position: Position, snapshot: bytes) -> None:
        self._checkpoints[run.id] = replace(position, parameters=run.columns["parameters"]), snapshot

    def fail(self, runs: list[Run], error: str) -> None:
        for run in runs:
            self.failures[run.id] = f"{run}: {error.splitlines()[0][:MAX_ERROR_LENGTH]}"
            self._results.record_failure({**run.columns, "error": error[:MAX_ERROR_LENGTH]})
            if len(self.failures) <= NOTED_FAILURES:
                self.watcher.note(f"Failed: {self.failures[run.id]}")

    def snapshot(self, run: Run) -> bytes | None:
        return self._results.checkpoints.snapshot(run.id)

    def flush(self) -> None:
        """Make it all safe now. The tables follow a few seconds later."""
        try:
            self._write()
        except OSError as error:
            cure = "What was finished is kept: mend that, and run the same command again"
            raise OSError(f"cannot write the results: {error.strerror or error}. {cure}") from error

    def _write(self) -> None:
        entries, checkpoints, self._entries, self._checkpoints = self._entries, self._checkpoints, [], {}
        if entries:
            self._results.commit(entries)
            self.finished += len(entries)
        if checkpoints:
            self._results.checkpoints.save(checkpoints)
        began, counts = time.monotonic(), (self.finished, len(self.failures))
        if counts != self._published and began >= self._publish_time:
            self._results.publish()
            self._published = counts
            self._publish_time = began + max(PUBLISH_SECONDS, (time.monotonic() - began) / PUBLISH_SHARE)
