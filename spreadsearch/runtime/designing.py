"""`design`: one family, in this process or with a cluster's help."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from spreadsearch.codes.family import check_shape
from spreadsearch.codes.labelled import LabelledFamily
from spreadsearch.codes.loading import Source, load_labelled, load_neighbours
from spreadsearch.codes.prns import check_first_prn
from spreadsearch.codes.writing import check_output
from spreadsearch.cores import usable_cores
from spreadsearch.errors import InputError
from spreadsearch.metrics.norms.base import Norm
from spreadsearch.metrics.objective import Objective, ObjectiveSettings
from spreadsearch.metrics.problem import Problem
from spreadsearch.plugins import name_of
from spreadsearch.release import release
from spreadsearch.runtime.jobs.job import MAX_WORKERS
from spreadsearch.search.delivery import Delivery
from spreadsearch.search.design import Design, carry_out, objectives
from spreadsearch.search.devices import choose_device
from spreadsearch.search.resuming import Checkpoint
from spreadsearch.search.search import Budget, check_start
from spreadsearch.search.searcher import Searcher


def design(
    length: int,
    size: int,
    objective: str | Objective | type[Norm] | None = None,
    *,
    keep: Source | Sequence[Source] | None = None,
    start: Source | None = None,
    generator: str | None = None,
    delays: Sequence[Sequence[int]] | None = None,
    method: str | type[Searcher] | None = None,
    parameters: Mapping[str, Any] | None = None,
    seconds: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    device: str | None = None,
    threads: int | None = None,
    address: str | None = None,
    workers: int | None = None,
    first_prn: int | None = None,
    out: str | Path | Sequence[str | Path] | None = None,
    overwrite: bool = False,
    command: str | None = None,
    watch: Callable[[str, float, float], None] | None = None,
    **settings: Unpack[ObjectiveSettings],
) -> Design:
    """Design a family: by default balanced, with the lowest peak over even and odd correlation.

    Ctrl-C ends the search early with the best family so far, and a second one skips its exact scoring.

    Args:
        length: Chips in a code.
        size: How many new codes.
        objective: "peak", "p6", "mean-square", a `Norm` of your own, or a whole `Objective`.
        keep: Other signals, one or a list, of any length, chip rate and modulation. The new codes must also correlate
            well with those, which the result does not include.
        start: A family to improve. If it meets the constraints, the result is no worse.
        generator: Choose only among the codes that this generator makes, such as "gold", or that "any" does. No chip
            is flipped. A .toml file in `out` asks for that too.
        delays: The generator's shift registers, such as `[(3, 10), (2, 3, 6, 8, 9, 10)]`. By default it chooses them.
        method: A method's name, or a `Searcher` of your own. By default, the one that suits the problem.
        parameters: The method's parameters.
        seconds: The whole time budget. By default it follows the size of the problem.
        steps: A budget in steps of the method, which gives the same chips each time.
        seed: Of the random choices. Families of different seeds are unrelated.
        device: "cpu", "cuda" or "cuda:N". By default, the GPU if there is one.
        threads: CPU threads. By default, every core.
        address: A Ray head, as `HOST:PORT` or `auto`, whose workers then do the scans and the exact scoring. Its GPUs
            are left out with `device="cpu"`, and under a budget of `steps`, whose chips they would change.
        workers: How many of the cluster's cores to ask for. By default, those that are free.
        first_prn: Number the codes, or with `paired` the pairs, from this. By default they take those of `start`.
        out: One or more files for the family. A long design keeps a checkpoint beside the first, and goes on from that
            after a kill.
        overwrite: Replace those files if they exist.
        command: What the files record as the command that made them.
        watch: Called often with what is at work, its progress from 0 to 1, and its best score.
        **settings: Further fields of `Objective`, such as `asz=True`. A `chip_rate` with no `doppler` leaves the
            objective alone, and adds the result's peaks over ±8.8 kHz.

    Returns:
        The family, as int8 ±1 with one code a row, with its exact score and figures, and those of the baselines.

    >>> design(127, 5, steps=200).family.shape
    (5, 127)
    """
    check_shape(size, length)
    wanted, checked = objectives(objective, dict(settings), length)
    chip_rate = (checked or wanted).known_chip_rate
    others = [] if keep is None else load_neighbours(keep, length)
    problem = Problem.beside(length, size, wanted, others, chip_rate)
    started = None if start is None else load_labelled([start], length)[0]
    first = None if started is None else started.chips
    check_start(problem, first)
    budget = Budget.parse({"seconds": seconds, "steps": steps})
    if seed < 0 or (threads is not None and not 1 <= threads <= 1024):
        raise InputError("seed must be 0 or more, and threads from 1 to 1024")
    if workers is not None and not (address and 1 <= workers <= MAX_WORKERS):
        raise InputError(f"workers must be from 1 to {MAX_WORKERS:,}, and needs a cluster's address")
    paths = [Path(each).expanduser() for each in ([out] if isinstance(out, str | Path) else out or [])]
    name, parameters, checkpoint = None if method is None else name_of(method), dict(parameters or {}), None
    of_generator = {key: value for key, value in {"family": generator, "delays": delays}.items() if value is not None}
    if of_generator or any(path.suffix.lower() == ".toml" for path in paths):
        if name not in (None, "generator"):
            asked = "--generator" if generator else "--delays" if delays else "a .toml file"
            raise InputError(f"{asked} is for a generator's codes, which {name} does not give: leave out --method")
        name, parameters = "generator", parameters | of_generator
    if paths:
        chips = (problem.surroundings, None if first is None else first.tobytes())
        checkpoint = Checkpoint(paths, problem, *chips, name, sorted(parameters.items()), budget, seed)
    replaceable = {path for path in paths if overwrite or (checkpoint and checkpoint.owns(path))}
    for path in paths:
        check_output(path, path in replaceable)
    made = {"command": command, "objective": wanted.name, "seed": str(seed), "release": release()}
    labels = _prns(problem, first_prn, started), chip_rate, wanted.parsed_modulation
    delivery = Delivery(paths, replaceable, *labels, {key: value for key, value in made.items() if value})
    from spreadsearch.search.plan import Plan  # torch and Numba: a mistake should not wait for them

    # The scans that can travel are those of a search on the CPU. The cluster's GPUs take their blocks too.
    anywhere = device in (None, "auto")
    device = choose_device("cpu" if address and anywhere and problem.norm.takes_greatest else device)
    plan = Plan(problem, name, parameters, budget, first, seed, device, threads or usable_cores())
    with ExitStack() as stack:
        if address:
            from spreadsearch.runtime.cluster.blocks import cluster_map
            from spreadsearch.runtime.cluster.connection import connect

            stack.enter_context(connect(address))
            cluster = stack.enter_context(cluster_map(problem, plan.threads, workers, gpus=anywhere and not steps))
            plan = replace(plan, cluster=cluster, cluster_cores=len(cluster.crew))
        return carry_out(plan, checked, watch, delivery, checkpoint)


def _prns(problem: Problem, first_prn: int | None, start: LabelledFamily | None) -> tuple[int, ...]:
    """The two codes of a pair share their satellite's number."""
    if first_prn is None and start is not None and not start.counts_from_one:
        return start.prns
    each, first = 1 + problem.objective.paired, 1 if first_prn is None else first_prn
    check_first_prn(first, problem.size // each)
    return tuple(first + row // each for row in range(problem.size))
