"""Turning Ctrl-C and SIGTERM into a request to stop, so that neither lands in the middle of a commit."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def stop_request() -> Iterator[threading.Event]:
    """An event that the first signal sets. A second one raises KeyboardInterrupt, for those who will not wait."""
    requested = threading.Event()

    def handle(*_: object) -> None:
        if requested.is_set():
            raise KeyboardInterrupt
        requested.set()

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, handle) or signal.SIG_DFL)
        yield requested
