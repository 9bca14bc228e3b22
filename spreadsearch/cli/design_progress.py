"""Showing `design` at work on standard error: a bar in a terminal, and otherwise a plain line now and then."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

LINE_SECONDS = 5


@contextmanager
def design_progress() -> Iterator[Callable[[str, float, float], None]]:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("starting", total=1)
        last_line = time.monotonic()

        def watch(method: str, progress: float, score: float) -> None:
            nonlocal last_line
            state = f"{method}, best {score:.6g}" if math.isfinite(score) else method
            bar.update(task, description=state, completed=min(progress, 0.999))  # a finished bar stops its clock
            if not console.is_terminal and time.monotonic() >= last_line + LINE_SECONDS:
                last_line = time.monotonic()
                console.print(f"{progress:4.0%} {state}", highlight=False)

        yield watch
