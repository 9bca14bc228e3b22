"""Running a study. Running it again goes on from the records and checkpoints in its folder."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from spreadsearch.errors import DamagedFile, InputError
from spreadsearch.learning.recipe import merit
from spreadsearch.runtime.cluster.connection import connect
from spreadsearch.runtime.study.asha import falls_behind
from spreadsearch.runtime.study.plan import Plan, Trial, Work
from spreadsearch.runtime.summary import Listing, Summary
from spreadsearch.runtime.watching import Announcer, Running, Status, Watcher
from spreadsearch.store import trials as store
from spreadsearch.store.folder import Folder
from spreadsearch.store.trials import Record

_TABLE_SECONDS = 10.0  # between rewrites of the tables while trials run


def run_study(plan: Plan, folder: Folder, address: str | None, dry_run: bool, watcher: Watcher) -> Summary:
    store.check_owner(folder, plan.name, plan.keys.task)
    if dry_run:
        return _Study(plan, folder, watcher).preview()
    with folder.lock():
        store.claim(folder, plan.name, plan.keys.task)
        return _Study(plan, folder, watcher).run(address)


class _Study:
    def __init__(self, plan: Plan, folder: Folder, watcher: Watcher) -> None:
        self._stored = store.read_records(folder)
        plan = plan.resumed(self._stored)
        self.plan, self.folder, self._note, self._announce = plan, folder, watcher.note, Announcer(watcher)
        self.records: dict[str, Record] = {}
        for trial in plan.trials.values():
            record = self._stored.get(trial.id)
            if not record or (record.kept and not self._has_model(trial.id)):
                record = Record(trial.id, trial.label, {})
            self.records[trial.id] = record
            record.settings = trial.settings.model_dump(mode="json")
            if record.settled:
                record.error = None  # from testing, which is tried again if the trial still leads
        self.problems = {trial.label: plan.problem(trial) for trial in plan.trials.values()}
        self.pending = [record for record in self.records.values() if not record.settled]
        self.skipped = len(self.records) - len(self.pending)
        self._tables_due = 0.0

    def _has_model(self, trial_id: str) -> bool:
        from spreadsearch.learning.models import unpack  # torch, which a new study's driver does without

        name = store.model_name(trial_id)
        try:
            unpack(self.folder.read_bytes(name), f"{self.folder}/{name}")
        except (FileNotFoundError, DamagedFile):
            self._note(f"{name} is missing or damaged, so its trial is trained again.")
            return False
        return True

    def preview(self) -> Summary:
        counts, pending = (Counter(record.label for record in group) for group in (self.records.values(), self.pending))
        rows = [(label, count, pending[label]) for label, count in counts.items()]
        return Summary(
            str(self.folder),
            skipped=self.skipped,
            listings=[Listing(self.plan.name, ("variant", "trials", "to run"), rows)],
        )

    def run(self, address: str | None) -> Summary:
        try:
            if self.pending or self._tests():
                self._train_and_test(address)
        except KeyboardInterrupt:
            self._write_tables()
            raise
        leaderboard = self._write_tables()
        rows = [list(row.values()) for row in leaderboard.to_pylist()]
        return Summary(
            str(self.folder),
            finished=sum(record.settled for record in self.pending),
            skipped=self.skipped,
            failures={record.trial_id: record.error for record in self.records.values() if record.error},
            listings=[Listing(self.plan.name, leaderboard.column_names, rows)],
        )

    def _train_and_test(self, address: str | None) -> None:
        from spreadsearch.runtime.study.cluster import check_cluster
        from spreadsearch.runtime.study.tuner import run_tuner

        with connect(address):
            check_cluster(self.plan.keys, self.folder)
            for record in self.pending:
                record.status, record.error = "unfinished", None
            run_tuner(self.plan, self.folder, self._work(), self._record, self._show, self.plan.keys.seconds)
            if left := self._count("unfinished"):
                self._note(f"The time is up, with {left} trials unfinished: run the command again to go on.")
            if tests := self._tests():
                run_tuner(self.plan, self.folder, iter(tests), self._record, self._show, None)

    def _work(self) -> Iterator[Work | None]:
        """The tests follow the training at once, so that they find a worker that has loaded torch."""
        yield from (Work(self._choose(record)) for record in self.pending)
        while self._count("unfinished"):
            yield None
        yield from self._tests()

    def _count(self, status: str) -> int:
        return sum(record.status == status for record in self.pending)

    def _show(self, running: list[Running], waiting: bool) -> None:
        keys, total, failed = self.plan.keys, len(self.records), self._count("failed")
        needs = f"{keys.cpus} core{'s' * (keys.cpus > 1)}" + f" and {keys.gpus:g} GPU" * bool(keys.gpus)
        done = total - failed - self._count("unfinished")
        self._announce(Status(total, done, failed, len(running), running, needs if waiting else ""))

    def _choose(self, record: Record) -> Trial:
        """A record's trial, just before it starts. It keeps its random draw if Optuna offers nothing new and valid."""
        chosen = planned = self.plan.trials[record.trial_id]
        if not planned.guided:
            return planned
        from spreadsearch.runtime.study.optuna_search import offers

        for values in offers(planned, list(filter(planned.admits, self._chosen()))):
            with suppress(InputError):
                if (offered := self.plan.varied(planned, values, self._stored)).id not in self.records:
                    chosen = offered
                    break
        del self.plan.trials[planned.id]
        self.plan.trials[chosen.id] = replace(chosen, guided={})
        record.trial_id, record.settings = chosen.id, chosen.settings.model_dump(mode="json")
        self.records = {record.trial_id: record for record in self.records.values()}
        store.write_record(self.folder, record)  # or a stop would leave a checkpoint that no trial claims
        return chosen

    def _chosen(self) -> list[Record]:
        return [record for record in self.records.values() if not self.plan.trials[record.trial_id].guided]

    def _record(self, work: Work, result: dict[str, Any]) -> bool:
        """Store a result, and say whether that work has ended."""
        trial, record = work.trial, self.records[work.trial.id]
        if work.testing:
            record.test_accuracy, record.tables = result.get("accuracy"), result.get("tables", {})
            record.error = f"testing failed: {result['error']}" if "error" in result else None
            store.write_record(self.folder, record)
            return True
        if "error" in result:
            record.status, record.error = "failed", result["error"]
        else:
            rivals = [
                other.curve for other in self.records.values() if other.label == trial.label and other is not record
            ]
            behind = trial.sampled and falls_behind(result["curve"][len(record.curve) :], rivals, self.plan.keys)
            record.curve, record.kept, record.test_accuracy, record.tables = result["curve"], result["kept"], None, {}
            record.status = "finished" if result["finished"] else "stopped" if behind else "unfinished"
        store.write_record(self.folder, record)
        if record.status != "unfinished":
            ended = len(self.pending) - self._count("unfinished")
            outcome = record.error or f"validation accuracy {record.accuracy:.4f}"
            self._note(f"[{ended}/{len(self.pending)}] {record.label} {record.trial_id} {record.status}: {outcome}")
        if time.monotonic() > self._tables_due:
            self._write_trials()
        return record.status != "unfinished"

    def _write_tables(self) -> Any:
        self._write_trials()
        return store.write_leaders(self.folder, self._leaders(), self._chosen(), self.problems)

    def _write_trials(self) -> None:
        store.write_trials(self.folder, self.plan.keys.task, self._chosen() or self.pending, self.problems)
        self._tables_due = time.monotonic() + _TABLE_SECONDS

    def _leaders(self) -> list[Record]:
        """The best trial of each variant on validation data: problems in the job file's order, and the best first."""
        trained = [record for record in self.records.values() if record.kept and record.status != "failed"]
        leaders: dict[str, Record] = {}
        for record in sorted(trained, key=lambda record: merit(record.kept or {}), reverse=True):
            leaders.setdefault(record.label, record)
        order = list(self.problems.values())
        return sorted(leaders.values(), key=lambda record: order.index(self.problems[record.label]))

    def _tests(self) -> list[Work]:
        untested = (leader for leader in self._leaders() if leader.test_accuracy is None and not leader.error)
        return [Work(self.plan.trials[leader.trial_id], testing=True) for leader in untested]
