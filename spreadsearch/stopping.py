"""Turning Ctrl-C and SIGTERM into a request to stop, so that neither lands in the middle of a step or a write."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def stop_request(*, patient: bool = False) -> Iterator[threading.Event]:
    """An event that the first signal sets. Unless `patient`, a second one raises KeyboardInterrupt."""
    requested = threading.Event()

    def handle(*_: object) -> None:
        if requested.is_set() and not patient:
            raise KeyboardInterrupt
        requested.set()

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, handle) or signal.SIG_DFL)
        yield requested
