"""Work on a chunk of rows, and the search for a row that crashes or hangs it."""

import math
import pickle
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Protocol

import cloudpickle
import pyarrow as pa

from qsprcore.engine.calls import Call, Crashed, Label, Shared, as_outcome, result_of
from qsprcore.engine.child import Child, Died
from qsprcore.errors import MoleculeError, QsprError

PIECES = 16
# Several rows that take too long are only split further, never blamed, so their limit can be short.
PIECE_SHARE_OF_LIMIT = 0.1
ROW_FAULT = "qsprcore: some row of this chunk raised an exception"


class Chunk(Protocol):
    @property
    def first_row(self) -> int: ...

    def read(self) -> pa.Table: ...


class RowWork(Protocol):
    @property
    def seconds(self) -> float:
        """The time limit for one row. A whole chunk should take far less."""

    def compute(self, rows: pa.Table) -> pa.Table:
        """One row out for each row in."""

    def failed(self, rows: pa.Table, reason: str) -> pa.Table:
        """What stands for rows that cannot be computed, in the schema of `compute`."""

    def finish(self, chunk: Any, rows: pa.Table, computed: pa.Table) -> Any:
        """The chunk's result. It may run twice if a worker is lost."""


@dataclass(frozen=True)
class RowTask:
    work: Label
    pickled_chunk: bytes

    @classmethod
    def of(cls, work: Label, chunk: Chunk) -> "RowTask":
        return cls(work, cloudpickle.dumps(chunk))

    def run(self, child: Child) -> bytes:
        """The pickled outcome of `finish`: from one call, unless some row is at fault."""
        work = Shared(self.work)
        with suppress(Died):
            outcome = child.call(Call.of(_whole_chunk, work, self.pickled_chunk))
            if outcome != as_outcome(ROW_FAULT):
                return outcome
        rows, seconds = _needed(child, _read, work, self.pickled_chunk)
        computed = pa.concat_tables(_narrow(child, work, rows, seconds))
        return child.call_or_retry(Call.of(_finish, work, self.pickled_chunk, rows, computed))


def uncrashed(result: Any) -> Any:
    if isinstance(result, Crashed):
        raise QsprError(
            f"Loading the model, or reading or writing a chunk, {result.reason} repeatedly. "
            "SIGKILL usually means too little memory: use fewer workers, or give them more."
        )
    return result


def _needed(child: Child, function: Any, *arguments: Any) -> Any:
    return uncrashed(result_of(child.call_or_retry(Call.of(function, *arguments))))


def _narrow(child: Child, work: Shared, rows: pa.Table, seconds: float) -> Iterator[pa.Table]:
    """Compute suspect rows in pieces, splitting those that fail, down to single rows."""
    size = max(1, math.ceil(len(rows) / PIECES))
    for start in range(0, len(rows), size):
        # A slice would pickle the whole table's buffers.
        piece = rows.take(list(range(start, min(start + size, len(rows)))))
        computed = _attempt(child, work, piece, seconds)
        if not isinstance(computed, str):
            yield computed
        elif len(piece) > 1:
            yield from _narrow(child, work, piece, seconds)
        else:
            yield _needed(child, _failed, work, piece, computed)


def _attempt(child: Child, work: Shared, piece: pa.Table, seconds: float) -> pa.Table | str:
    """The computed piece, or the reason why there is none."""
    alone = len(piece) == 1
    call = Call.of(_compute, work, piece, seconds if alone else seconds * PIECE_SHARE_OF_LIMIT)
    try:
        return result_of(child.insist(call) if alone else child.call(call))
    except Died as death:
        return f"exceeded the time limit of {seconds:g} s" if death.timed_out else str(death)


# The rest runs in the child.


def _whole_chunk(work: RowWork, pickled_chunk: bytes) -> Any:
    chunk = pickle.loads(pickled_chunk)
    rows = chunk.read()
    computed = _compute(work, rows, work.seconds)
    if isinstance(computed, str):
        return ROW_FAULT
    return work.finish(chunk, rows, computed)


def _read(work: RowWork, pickled_chunk: bytes) -> tuple[pa.Table, float]:
    return pickle.loads(pickled_chunk).read(), work.seconds


def _compute(work: RowWork, rows: pa.Table, seconds: float) -> pa.Table | str:
    try:
        with _time_limit(seconds):
            return work.compute(rows)
    except MoleculeError as error:
        return str(error)
    except (QsprError, OSError, ImportError):
        raise
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def _failed(work: RowWork, rows: pa.Table, reason: str) -> pa.Table:
    return work.failed(rows, reason)


def _finish(work: RowWork, pickled_chunk: bytes, rows: pa.Table, computed: pa.Table) -> Any:
    return work.finish(pickle.loads(pickled_chunk), rows, computed.combine_chunks())


class _Alarm:
    """Also an import hook that winds the alarm up again: a late import is not the row's fault."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.imported: set[str] = set()

    def wind(self) -> None:
        signal.setitimer(signal.ITIMER_REAL, self.seconds)

    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        if name not in self.imported:
            self.imported.add(name)
            self.wind()


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """SIGALRM has no handler, so the kernel ends this process, whoever holds the GIL."""
    alarm = _Alarm(seconds)
    sys.meta_path.insert(0, alarm)
    alarm.wind()
    try:
        yield
    finally:
        sys.meta_path.remove(alarm)
        signal.setitimer(signal.ITIMER_REAL, 0)
