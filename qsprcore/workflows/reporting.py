"""Reports are extras: a fault in one is logged, and the run keeps its model and results."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from qsprcore.report import REPORT, write_report
from qsprcore.results import Result
from qsprcore.storage import Folder

log = logging.getLogger(__name__)


@contextmanager
def dispensable(file: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.warning("Could not write %s (%r). The run's results are not affected.", file, error)


def reported(folder: Folder) -> Result:
    """A finished run, with its report written if it has none."""
    with dispensable(REPORT):
        if not folder.has(REPORT):
            write_report(Result(folder))
    return Result(folder)
