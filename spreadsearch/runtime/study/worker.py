"""What a study runs on Ray's workers. They write only their own trial's checkpoint and model."""

import math
import time
from collections.abc import Generator
from typing import Any

import torch

from spreadsearch.checksums import is_stamped
from spreadsearch.errors import DamagedFile, InputError, is_out_of_memory
from spreadsearch.learning.models import load_model
from spreadsearch.learning.training import Training
from spreadsearch.runtime.study.cluster import UNSHARED
from spreadsearch.runtime.study.plan import Plan, Trial
from spreadsearch.search.devices import gpu_fault
from spreadsearch.store.folder import Folder
from spreadsearch.store.trials import IDENTITY, checkpoint_name, model_name

SLICE_SECONDS = 1.0  # of training between reports: short enough to save in the 3 s that `ray job stop` allows

Results = Generator[dict[str, Any], None, None]


def train(trial: Trial, plan: Plan, folder: Folder) -> Results:
    """Train from the trial's checkpoint, if it has one. ASHA may end it at any result, so each follows a save.

    In between it gives only its `progress`, and if it is closed there it saves its checkpoint.
    """
    _check_shared(folder)
    name = checkpoint_name(trial.id)
    if folder.exists(name):
        snapshot = folder.read_bytes(name)
        try:
            return (yield from _train(trial, plan, folder, snapshot))
        except Exception as error:
            # Without a checksum, damage may show only later, as weights that do not fit or a loss that diverges.
            suspect = not is_stamped(snapshot) and not (isinstance(error, OSError) or is_out_of_memory(error))
            if not (isinstance(error, DamagedFile) or suspect):
                raise
    yield from _train(trial, plan, folder, None)


def _check_shared(folder: Folder) -> None:
    if not folder.exists(IDENTITY):
        raise InputError(f"this node cannot see {folder}: {UNSHARED}")


def _train(trial: Trial, plan: Plan, folder: Folder, snapshot: bytes | None) -> Results:
    training = Training(plan.task(trial.settings), _device(plan))
    if snapshot is not None:
        training.restore(snapshot)

    def save(name: str, content: bytes) -> None:
        _check_shared(folder)  # a write would make a folder that has been moved anew
        folder.write_bytes(name, content)

    # However short the study's time, it must end with models to test.
    interval = min(plan.keys.checkpoint_seconds, (plan.keys.seconds or math.inf) / 10)
    saved = reported = time.monotonic()
    while True:
        point = training.advance(min(SLICE_SECONDS, interval))
        on_rung = point and trial.sampled and point["epoch"] in plan.keys.rungs
        if training.done or on_rung or time.monotonic() >= saved + interval:
            save(checkpoint_name(trial.id), training.snapshot())
            save(model_name(trial.id), training.model())
            yield {"curve": training.progress.curve, "kept": training.progress.kept, "finished": training.done}
            if training.done:
                return
            saved = time.monotonic()
        elif time.monotonic() >= reported + SLICE_SECONDS:
            try:
                yield {"progress": trial.settings.share_spent(training.epoch, training.progress.seconds)}
            except GeneratorExit:
                return save(checkpoint_name(trial.id), training.snapshot())
            reported = time.monotonic()


def assess(trial: Trial, plan: Plan, folder: Folder) -> Results:
    """The test accuracy and further tables of a model that has been chosen."""
    task, network = load_model(folder.read_bytes(model_name(trial.id)), plan.task)
    network.to(_device(plan))
    yield {"accuracy": task.assess(network, task.examples("test"))[1], "tables": task.tables(network)}


def _device(plan: Plan) -> str:
    torch.set_num_threads(plan.keys.cpus)
    if fault := plan.keys.gpus and gpu_fault(0):
        raise InputError(f"{fault}, or set study.gpus = 0")
    return "cuda" if plan.keys.gpus else "cpu"
