"""Tasks in submission order, results in finishing order."""

import queue
import uuid
from asyncio import CancelledError
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import dask
from distributed import Future, KilledWorker
from distributed.client import FutureCancelledError
from distributed.comm import CommClosedError

from qsprcore.engine.calls import Call, result_of
from qsprcore.engine.crew import Crew
from qsprcore.engine.rows import RowTask
from qsprcore.engine.slots import run_task
from qsprcore.errors import QsprError

TASKS_PER_SLOT = 3
REFILL_AT = 1.75  # tasks per slot; waiting for it makes batches, which cost Dask less
WATCH_SECONDS = 1.0
# Dask gives a task up after four lost workers, which pre-emption alone can cause. Only a task
# that is there each time, this many times over, is the likely reason for the losses.
MAX_RESUBMISSIONS = 25


@dataclass
class _Entry:
    tag: Any
    task: Call | RowTask
    gpu: bool
    resubmissions: int = 0


class Pool:
    """Submit any number of tasks, also while iterating over their ``(tag, result)``.

    Dask sees only a few tasks for each slot, so its memory and its work per task stay small.
    An exception of a task is raised by the iteration. A task whose process keeps dying has a
    `Crashed` as its result.
    """

    def __init__(self, crew: Crew) -> None:
        self.crew = crew
        self._waiting: dict[bool, deque[_Entry]] = {False: deque(), True: deque()}
        self._flying: dict[bool, dict[Future, _Entry]] = {False: {}, True: {}}
        self._landed: queue.SimpleQueue[tuple[Future, Any]] = queue.SimpleQueue()
        self._launches = 0

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        for gpu in (False, True):
            self._waiting[gpu].clear()
            for future in self._flying[gpu]:
                future.release()
            self._flying[gpu].clear()

    def __len__(self) -> int:
        """The tasks whose results have not been handed out yet."""
        return sum(map(len, (*self._waiting.values(), *self._flying.values())))

    def submit(self, tag: Any, function: Callable[..., Any], *args: Any, gpu: bool = False) -> None:
        """Queue ``function(*args)``. It starts when the pool is iterated.

        With `gpu` it runs in a process that sees one GPU, if the cluster has any.
        """
        self.add(tag, Call.of(function, *args), gpu=gpu)

    def add(self, tag: Any, task: Call | RowTask, *, gpu: bool = False) -> None:
        gpu = gpu and self.crew.gpu_slots > 0
        self._waiting[gpu].append(_Entry(tag, task, gpu))

    def room(self) -> int:
        """How many more CPU tasks are worth having ready."""
        return TASKS_PER_SLOT * self.crew.slots - len(self)

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        while len(self):
            self.crew.watch(cpu=bool(self._flying[False]), gpu=bool(self._flying[True]))
            for gpu in (False, True):
                self._launch(gpu)
            try:
                future, outcome = self._landed.get(timeout=WATCH_SECONDS)
            except queue.Empty:
                continue
            entry = self._flying[future in self._flying[True]].pop(future, None)
            future.release()
            if entry and isinstance(outcome, BaseException):
                self._resubmit_or_raise(entry, outcome)
            elif entry:
                yield entry.tag, result_of(outcome)

    def _slots(self, gpu: bool) -> int:
        return self.crew.gpu_slots if gpu else self.crew.slots

    def _launch(self, gpu: bool) -> None:
        waiting, flying, slots = self._waiting[gpu], self._flying[gpu], self._slots(gpu)
        count = min(len(waiting), TASKS_PER_SLOT * slots - len(flying))
        if count < 1 or len(flying) > REFILL_AT * slots:
            return
        entries = [waiting.popleft() for _ in range(count)]
        self._launches += 1
        # The tasks carry their input, which Dask would take for a mistake.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            futures = self.crew.client.map(
                run_task,
                [entry.task for entry in entries],
                key=[f"qspr-{uuid.uuid4().hex}" for _ in entries],
                priority=-self._launches,
                resources=self.crew.resources(gpu),
                gpu=gpu,
            )
        flying.update(zip(futures, entries, strict=True))
        for future in futures:
            self.crew.client.loop.add_callback(self._collect, future)

    async def _collect(self, future: Future) -> None:
        """Fetch an outcome in the background, so that the caller's thread never waits for one."""
        try:
            outcome = await future
        except (Exception, CancelledError) as error:
            outcome = error
        self._landed.put((future, outcome))

    def _resubmit_or_raise(self, entry: _Entry, error: BaseException) -> None:
        if isinstance(error, FutureCancelledError | CancelledError | CommClosedError):
            self.crew.require_scheduler()
        elif not isinstance(error, KilledWorker):
            raise error
        entry.resubmissions += 1
        if entry.resubmissions > MAX_RESUBMISSIONS:
            raise QsprError(
                "Every worker that was given one of the tasks was lost. "
                "It probably needs more memory or wall time than the workers have."
            )
        self._waiting[entry.gpu].appendleft(entry)
