"""Progress on stderr: a bar on a terminal, and otherwise an occasional log line."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from qsprcore.wording import many

SECONDS_BETWEEN_LINES = 10

log = logging.getLogger(__name__)

Update = Callable[[int, int | None], None]
"""Takes the count that is done, and the total as it is now known."""


@contextmanager
def progress(action: str, noun: str) -> Iterator[Update]:
    with (_bar if sys.stderr.isatty() else _lines)(action, noun) as update:
        yield update


@contextmanager
def _bar(action: str, noun: str) -> Iterator[Update]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
    from rich.progress import TimeRemainingColumn as Remaining

    count = TextColumn(f"{{task.completed:,.0f}} {noun}s")
    columns = TextColumn("{task.description}", markup=False), BarColumn(), count
    with Progress(*columns, TimeElapsedColumn(), Remaining(), console=Console(stderr=True)) as bar:
        task = bar.add_task(action, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
        bar.update(task, total=bar.tasks[0].completed)


@contextmanager
def _lines(action: str, noun: str) -> Iterator[Update]:
    started = last_line = time.monotonic()
    count = 0

    def update(done: int, total: int | None) -> None:
        nonlocal last_line, count
        count = done
        if time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            of_total = f" of about {total:,}" if total else ""
            log.info("%s: %s%s %ss", action, f"{done:,}", of_total, noun)

    yield update
    log.info("%s: %s in %.1f s", action, many(count, noun), time.monotonic() - started)
