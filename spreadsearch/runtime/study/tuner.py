"""Running trials under Ray Tune. Its own state is pickles, so it is never read back: the records decide everything."""

import gc
import json
import math
import tempfile
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from threading import Event
from typing import Any

import ray
from ray import tune
from ray.tune.search import Searcher

from spreadsearch.errors import describe
from spreadsearch.runtime.environment import environment
from spreadsearch.runtime.study.plan import Plan, Work
from spreadsearch.runtime.watching import PLACING_SECONDS, Running
from spreadsearch.stopping import stop_request
from spreadsearch.store.folder import Folder

OPTUNA_AT_ONCE = 10  # as many as it draws at random before it has a model
_QUIET = {
    "RAY_AIR_NEW_OUTPUT": "0",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_PRINT_ALL_TRIAL_ERRORS": "0",
    "TUNE_WARN_THRESHOLD_S": "60",
}


Report = Callable[[Work, dict[str, Any]], bool]  # is told a result, and says whether that work has ended
Show = Callable[[list[Running], bool], None]  # is told what runs, and whether the study is waiting for a node


def _results(work: Work, plan: Plan, folder: Folder) -> Generator[dict[str, Any], None, None]:
    from spreadsearch.runtime.study.worker import assess, train  # torch, which the driver does without

    yield from (assess if work.testing else train)(work.trial, plan, folder)


class _Trainable(tune.Trainable):
    """An error is a result: Tune then tries again only for a process or a node that was lost."""

    def setup(self, config: dict[str, Any], **study: Any) -> None:
        gc.set_threshold(10_000)  # or a quarter of the time of loading torch goes into looking for garbage
        self._study = study
        self.reset_config(config)

    def reset_config(self, new_config: dict[str, Any]) -> bool:
        self._results = _results(new_config["work"], **self._study)
        return True

    def step(self) -> dict[str, str]:
        try:
            result = next(self._results)
        except Exception as error:
            result = {"error": describe(error)}
        # As text, because Tune would flatten every point of a curve into its own logs.
        return {"text": json.dumps(result, default=lambda number: number.item())}

    def cleanup(self) -> None:
        self._results.close()


class _Steering(Searcher, tune.Stopper):
    """As Tune's searcher it hands out the work, and as its stopper it sees the results."""

    def __init__(self, work: Iterator[Work | None], report: Report, show: Show, stop: Event, seconds: float) -> None:
        super().__init__()
        self._work, self._report, self._show, self._stop = work, report, show, stop
        self._suggested: dict[str, Work] = {}
        self._running: dict[str, Running] = {}
        self._heard = self._shown = time.monotonic()
        self._seconds, self._deadline = seconds, math.inf
        self.error: OSError | None = None

    def suggest(self, trial_id: str) -> Any:
        for work in self._work:
            if work:
                self._suggested[trial_id] = work
            return work and {"work": work}
        return Searcher.FINISHED

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return self._hear(trial_id, json.loads(result["text"]))

    def _hear(self, trial_id: str, result: dict[str, Any]) -> bool:
        self._heard, work = time.monotonic(), self._suggested[trial_id]
        self._deadline = min(self._deadline, self._heard + self._seconds)  # waiting for a node uses up no time
        if "progress" in result:
            self._running[trial_id] = Running(f"{work.trial.label} {work.trial.id}", result["progress"], math.inf)
            return False
        try:
            return self._report(work, result)
        except OSError as error:  # Tune would bury it in its own
            self.error = error
            return True

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        if error:
            self._hear(trial_id, {"error": "its process kept dying, perhaps out of memory"})
        self._running.pop(trial_id, None)

    def stop_all(self) -> bool:
        if (now := time.monotonic()) > self._shown + 1:
            self._shown = now
            self._show([*self._running.values()], now > self._heard + PLACING_SECONDS and _none_placed())
        return self._stop.is_set() or self.error is not None or now > self._deadline

    def save(self, checkpoint_path: str) -> None: ...

    def __getstate__(self) -> dict[str, Any]:
        return {}


def _none_placed() -> bool:
    """Tune reserves a placement group for each worker. A group's id ends with that of its job."""
    job = ray.get_runtime_context().get_job_id()
    states = {group["state"] for key, group in ray.util.placement_group_table().items() if key.endswith(job)}
    return states - {"REMOVED"} == {"PENDING"}


def run_tuner(
    plan: Plan, folder: Folder, work: Iterator[Work | None], report: Report, show: Show, seconds: float | None
) -> None:
    """Do `work`, in which None means that the next must wait for a result, for at most `seconds`.

    Ctrl-C ends Tune in good order, with every trial saved, before it is raised.
    """
    keys, guided = plan.keys, sum(bool(trial.guided) for trial in plan.trials.values())
    # Optuna learns only from the trials that have reported, so it chooses each as late as it can, and a few at a time.
    ahead, at_once = (1, max(OPTUNA_AT_ONCE, guided // 4)) if guided else (200, None)
    trainable = tune.with_parameters(_Trainable, plan=plan, folder=Folder(folder))
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        environment(_QUIET | {"TUNE_MAX_PENDING_TRIALS_PG": str(ahead)}),
        warnings.catch_warnings(action="ignore"),
        stop_request() as stop,
    ):
        steering = _Steering(work, report, show, stop, seconds or math.inf)
        tune.Tuner(
            tune.with_resources(trainable, {"cpu": keys.cpus, "gpu": keys.gpus}),
            tune_config=tune.TuneConfig(
                search_alg=steering,
                num_samples=-1,
                reuse_actors=True,
                max_concurrent_trials=keys.concurrency or at_once,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                Path(scratch).name,
                scratch,
                failure_config=tune.FailureConfig(max_failures=2),
                checkpoint_config=tune.CheckpointConfig(checkpoint_at_end=False),
                stop=steering,
                verbose=0,
            ),
        ).fit()
    if steering.error:
        raise steering.error
    if stop.is_set():
        raise KeyboardInterrupt
