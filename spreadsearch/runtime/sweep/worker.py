"""A worker's side of the protocol: spend a slice of time on runs, and say what came of it. It writes no file."""

import time
import traceback
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain
from typing import Any, NamedTuple

from spreadsearch.checksums import is_stamped
from spreadsearch.errors import InputError, describe, is_out_of_memory
from spreadsearch.runtime.jobs.grid import Run
from spreadsearch.runtime.jobs.identity import generator_seed
from spreadsearch.search.devices import choose_device
from spreadsearch.search.processors import processor_name
from spreadsearch.search.search import Search, advance_together
from spreadsearch.search.snapshot import DamagedSnapshot
from spreadsearch.store.checkpoints import Position
from spreadsearch.store.export import pack_chips

CHECKPOINT_BYTES_A_SECOND = 10e6  # a large state is saved less often, so that saving stays a small share of the work

Offer = Sequence[tuple[Run, bytes | None]]  # runs that step together, each with the snapshot from which it goes on


class Failure(NamedTuple):
    error: str
    certain: bool  # trying again cannot help


@dataclass
class Report:
    """`ended` has an item for each of the first offers, in order: the columns of its runs, or its failure.

    `position` is that of the next, if it was begun. The rest were not touched, and may go to another worker.
    """

    ended: list[list[dict[str, Any]] | Failure] = field(default_factory=list)
    position: Position | None = None
    best_score: float = float("inf")
    snapshots: Sequence[bytes] = ()


class Worker:
    """Between calls it holds at most one offer, which it has begun."""

    def __init__(self, threads: int, gpu: str | None = None, card_share: float = 0) -> None:
        self._threads, self._gpu, self._card_share = threads, gpu, card_share
        self._searches: list[Search] = []
        self._crew = ExitStack()  # holds the actors of a run that asks for several workers
        self._afresh: Offer = ()  # the offer in hand without its snapshots, if one of those had no checksum

    def work(self, offers: Sequence[Offer], seconds: float, checkpoint_seconds: float) -> Report:
        """Go on with the runs in hand, then begin `offers` in turn, for about `seconds`. With none, only save."""
        report, waiting = Report(), iter(offers)
        deadline = time.monotonic() + seconds
        while True:
            try:
                if not self._searches:
                    if (report.ended and time.monotonic() >= deadline) or not (offer := next(waiting, None)):
                        return report
                    self._begin(offer)
                if seconds:
                    advance_together(self._searches, deadline - time.monotonic())
                if not all(search.done for search in self._searches):
                    return self._paused(report, checkpoint_seconds if seconds else None)
                report.ended.append(list(map(self._columns, self._searches, self._resumed_at)))
            except Exception as error:
                if self._afresh and not is_out_of_memory(error):
                    waiting = chain([self._afresh], waiting)
                else:
                    report.ended.append(_failure(error))
            self._searches, self._afresh = [], ()
            self._crew.close()

    def _begin(self, offer: Offer) -> None:
        problem, keys = offer[0][0].cell.problem, offer[0][0].cell.table.keys
        self._device = choose_device(keys.device) if self._gpu else "cpu"
        self._map = None
        if keys.workers:
            from spreadsearch.runtime.cluster.blocks import cluster_map  # Ray, which a brief job does without

            self._map = self._crew.enter_context(cluster_map(problem, self._threads, keys.workers))
        if any(snapshot is not None and not is_stamped(snapshot) for _, snapshot in offer):
            self._afresh = [(run, None) for run, _ in offer]
        self._searches = [self._search(run, snapshot) for run, snapshot in offer]
        self._resumed_at = [search.steps for search in self._searches]
        self._saved_time, self._saved_bytes = time.monotonic(), 0

    def _search(self, run: Run, snapshot: bytes | None) -> Search:
        cell, table = run.cell, run.cell.table
        arguments = (table.keys.method, table.parameters, table.budget, generator_seed(run.id))
        search = Search(cell.problem, *arguments, self._device, self._threads, cell.variant.start, map=self._map)
        if snapshot is not None:
            with suppress(DamagedSnapshot):  # it costs its work, not the run
                search.restore(snapshot)
        return search

    def _paused(self, report: Report, checkpoint_seconds: float | None) -> Report:
        least, last = self._saved_bytes / CHECKPOINT_BYTES_A_SECOND, min(self._searches, key=lambda each: each.steps)
        if checkpoint_seconds is None or time.monotonic() - self._saved_time >= max(checkpoint_seconds, least):
            report.snapshots = [search.snapshot() for search in self._searches]
            self._saved_time, self._saved_bytes = time.monotonic(), sum(map(len, report.snapshots))
        report.position = Position(self._threads, self._device, last.progress, last.steps)
        report.best_score = min(search.best_score for search in self._searches)
        return report

    def _columns(self, search: Search, resumed_at: int) -> dict[str, Any]:
        outcome = search.outcome(self._map)
        # The curve ends at the score of the chips that are stored.
        curve = [point for point in search.history if point[0] < search.steps]
        curve.append((search.steps, search.seconds, outcome.score))
        return {
            **outcome.figures,
            "score": outcome.score,
            "seconds": search.seconds,
            "steps": search.steps,
            "detail": outcome.detail,
            "threads": self._threads,
            "workers": len(self._map.crew.ready()) if self._map else None,
            "device": self._device,
            "gpu": self._gpu,
            "gpu_share": self._card_share if self._device == "cuda" else None,
            "processor": processor_name(self._device),
            "parameters": search.searcher.parameters.model_copy(
                update=search.searcher.chosen_parameters
            ).model_dump_json(),
            "fused": len(self._searches),
            "resumed_at": resumed_at,
            "finished": datetime.now(UTC),
            "chips": pack_chips(outcome.family),
            "generator_table": outcome.table_text or None,
            "history": [(*point, search.batch_means.get(point[0])) for point in curve],
        }


def _failure(error: Exception) -> Failure:
    """Its first line says what happened. The rest says where, for the author of a method."""
    if isinstance(error, InputError):
        return Failure(str(error), True)
    return Failure("\n".join([describe(error), *traceback.format_tb(error.__traceback__, -3)]), False)
