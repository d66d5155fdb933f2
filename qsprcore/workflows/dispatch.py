"""Running many plans at once on a cluster: batched, never twice, and durably."""

import time
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from qsprcore.engine import Checkpoints, Cluster, Crashed
from qsprcore.predictor import TrainingData
from qsprcore.search import Plan, Task, run_tasks
from qsprcore.workflows.progress import progress

BATCH_SECONDS = 0.3
BATCHES_PER_SLOT = 2


@dataclass
class _Step:
    """What a plan last asked for."""

    plan: Plan
    keys: list[str]
    outstanding: int


def _timed(data: TrainingData, tasks: Sequence[Task]) -> tuple[list[Any], float]:
    started = time.perf_counter()
    return run_tasks(data, tasks), time.perf_counter() - started


class Dispatcher:
    """A task's result depends on nothing but its key, so neither batching nor order shows in it.

    Parameters
    ----------
    on_gpu
        The learners whose fits go to GPU slots.
    """

    def __init__(
        self, cluster: Cluster, checkpoints: Checkpoints, on_gpu: Iterable[str] = ()
    ) -> None:
        self._cluster, self._checkpoints, self._on_gpu = cluster, checkpoints, set(on_gpu)
        self._results: dict[str, Any] = dict(checkpoints)
        self._waiting: dict[str, list[_Step]] = {}
        self._queues: dict[bool, deque[Task]] = {False: deque(), True: deque()}
        self._flying = {False: 0, True: 0}
        self._seconds: dict[Any, float] = {}

    def run(self, data: TrainingData, plans: Iterable[Plan]) -> None:
        shared = self._cluster.share(data)
        with self._cluster.pool() as pool, progress("Fitting", "task") as update:

            def submit(batch: list[Task], gpu: bool) -> None:
                self._flying[gpu] += 1
                pool.submit((batch, gpu), _timed, shared, batch, gpu=gpu)

            def refill() -> None:
                for gpu, queue in self._queues.items():
                    while queue and self._flying[gpu] < self._window(gpu):
                        submit(self._next_batch(gpu), gpu)

            for plan in plans:
                self._advance(plan, None)
            refill()
            for (batch, gpu), outcome in pool:
                self._flying[gpu] -= 1
                if not isinstance(outcome, Crashed):
                    results, seconds = outcome
                    self._seconds[batch[0].kind] = seconds / len(batch)
                    self._record(batch, results)
                elif len(batch) == 1:
                    self._record(batch, [batch[0].crashed(outcome.reason)])
                else:
                    for task in batch:
                        submit([task], gpu)
                refill()
                update(len(self._results), len(self._results) + len(self._waiting))
        shared.release()

    def _window(self, gpu: bool) -> int:
        slots = self._cluster.gpu_slots if gpu else self._cluster.slots
        return BATCHES_PER_SLOT * max(slots, 1)

    def _next_batch(self, gpu: bool) -> list[Task]:
        """Tiny fits go together, unless that would leave slots idle. An untimed kind goes alone."""
        queue = self._queues[gpu]
        most = len(queue) // self._window(gpu)
        batch = [queue.popleft()]
        seconds = self._seconds.get(batch[0].kind, BATCH_SECONDS)
        while len(batch) < most:
            seconds += self._seconds.get(queue[0].kind, BATCH_SECONDS)
            if seconds > BATCH_SECONDS:
                break
            batch.append(queue.popleft())
        return batch

    def _advance(self, plan: Plan, results: list[Any] | None) -> None:
        """Drive a plan until it asks for something that is not known yet, or ends."""
        while True:
            try:
                tasks = plan.send(results)  # type: ignore[arg-type]  # None starts it
            except StopIteration:
                return
            keys = [task.key for task in tasks]
            unknown = {task.key: task for task in tasks if task.key not in self._results}
            if unknown:
                self._enqueue(unknown, _Step(plan, keys, len(unknown)))
                return
            results = [self._results[key] for key in keys]

    def _enqueue(self, tasks: Mapping[str, Task], step: _Step) -> None:
        for key, task in tasks.items():
            if key not in self._waiting:
                self._queues[task.recipes[0].model in self._on_gpu].append(task)
            self._waiting.setdefault(key, []).append(step)

    def _record(self, batch: Sequence[Task], results: Sequence[Any]) -> None:
        finished = list(zip(batch, results, strict=True))
        self._checkpoints.update({task.key: result for task, result in finished if task.durable})
        for task, result in finished:
            self._results[task.key] = result
            for step in self._waiting.pop(task.key):
                step.outstanding -= 1
                if not step.outstanding:
                    self._advance(step.plan, [self._results[key] for key in step.keys])
