"""The processor's cores, and sharing out work that releases the interpreter's lock."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threaded_map(function: Callable[[Item], Result], items: Iterable[Item], threads: int | None) -> Iterator[Result]:
    """Results in order, so that they do not depend on `threads`. None stands for every core."""
    if threads == 1:
        yield from map(function, items)
    else:
        with ThreadPoolExecutor(threads or usable_cores()) as pool:
            yield from pool.map(function, items)
