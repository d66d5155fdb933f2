"""A request to terminate unwinds the program as Ctrl-C does."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

TERMINATING = (signal.SIGTERM, signal.SIGHUP)


def _interrupt(number: int, frame: FrameType | None) -> None:
    signal.signal(number, lambda *_: None)  # a repeat must not break off the cleaning up
    raise KeyboardInterrupt


@contextmanager
def unwind_on_termination() -> Iterator[None]:
    """Leaves alone a signal that the caller handles or ignores, as under `nohup`."""
    on_main = threading.current_thread() is threading.main_thread()
    taken = [n for n in TERMINATING if on_main and signal.getsignal(n) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, _interrupt)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
