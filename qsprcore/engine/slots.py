"""What a Dask worker does: each of its threads hands its task to a child process."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from distributed import Worker, get_worker
from distributed.core import Status
from distributed.exceptions import Reschedule

from qsprcore.engine.calls import Call
from qsprcore.engine.child import Abandoned, Child
from qsprcore.engine.depot import fetch
from qsprcore.engine.head_start import spare_or_new_child
from qsprcore.engine.rows import RowTask

STOPPING = (Status.closing, Status.closed, Status.failed)


class Slots:
    """One worker's children. The last to finish is the next to work, since it is warm."""

    _of_worker: ClassVar[dict[str, "Slots"]] = {}

    def __init__(self, gpus: int) -> None:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        devices = visible.split(",") if visible else [str(index) for index in range(gpus)]
        self.idle_gpu = [Child(devices[index % len(devices)]) for index in range(gpus)]
        self.idle_cpu: list[Child] = []
        self.lock = threading.Lock()

    @classmethod
    def of(cls, worker: Worker) -> "Slots":
        gpus = int(worker.state.total_resources.get("GPU", 0))
        return cls._of_worker.get(worker.id) or cls._of_worker.setdefault(worker.id, cls(gpus))

    @contextmanager
    def child(self, gpu: bool) -> Iterator[Child]:
        idle = self.idle_gpu if gpu else self.idle_cpu
        with self.lock:  # Dask's GPU resource lets in no more tasks than there are devices
            child = idle.pop() if idle or gpu else spare_or_new_child()
        try:
            yield child
        finally:
            with self.lock:
                idle.append(child)

    def stop_idle(self) -> None:
        with self.lock:
            for child in self.idle_cpu + self.idle_gpu:
                child.stop()


def stop_idle_children(dask_worker: Worker) -> None:
    """Give back the memory and the GPUs that a finished job's children hold."""
    Slots.of(dask_worker).stop_idle()


def run_task(task: Call | RowTask, gpu: bool) -> bytes:
    worker = get_worker()
    state = worker.state.tasks[worker.get_current_task()]
    parcels = fetch(worker, task.labels if isinstance(task, Call) else (task.work,))
    with Slots.of(worker).child(gpu) as child:
        child.wanted = lambda: state.state != "cancelled" and worker.status not in STOPPING
        try:
            return child.call_or_retry(task) if isinstance(task, Call) else task.run(child)
        except Abandoned:
            raise Reschedule from None
        finally:
            parcels.clear()
