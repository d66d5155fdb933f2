"""Which workers there are, which tasks go to which, and how long to wait for one."""

import logging
import time
from dataclasses import dataclass, field

from distributed import Client, Scheduler, Worker

from qsprcore.errors import QsprError

logger = logging.getLogger(__name__)

CENSUS_SECONDS = 2.0
CPU_RESOURCE = "qspr-CPU"


@dataclass
class Crew:
    """The workers of a cluster, as the driver last saw them.

    `planned_slots` and `planned_gpus` are the most that an adaptive cluster can have.
    `where_to_look` tells an operator how to find out why no worker comes.
    """

    client: Client
    wait_seconds: float
    planned_slots: int = 0
    planned_gpus: int = 0
    where_to_look: str = ""
    cpus: int = 0
    gpus: int = 0
    _counted: float = -CENSUS_SECONDS
    _missing_since: dict[str, float] = field(default_factory=dict)

    @property
    def slots(self) -> int:
        return max(self.planned_slots, self.cpus) or self.gpu_slots

    @property
    def gpu_slots(self) -> int:
        return max(self.planned_gpus, self.gpus)

    def resources(self, gpu: bool) -> dict[str, int] | None:
        if gpu:
            return {"GPU": 1}
        return {CPU_RESOURCE: 1} if self._is_mixed else None

    @property
    def _is_mixed(self) -> bool:
        return bool(self.gpu_slots and (self.planned_slots or self.cpus))

    def count(self) -> None:
        self.require_scheduler()
        try:
            self.cpus, self.gpus, unlabelled = self.client.run_on_scheduler(_census)
        except OSError as error:
            raise _scheduler_lost() from error
        if unlabelled and self._is_mixed:  # Dask cannot ask for a worker that lacks a resource
            self.client.run(_label_as_cpu, workers=list(unlabelled), on_error="ignore")
        self._counted = time.monotonic()

    def watch(self, *, cpu: bool, gpu: bool) -> None:
        """Keep the count fresh, and give up if a kind of worker that tasks need stays away."""
        if time.monotonic() - self._counted < CENSUS_SECONDS:
            return
        self.count()
        self._expect("GPU worker", missing=gpu and not self.gpus)
        takers = self.cpus if self._is_mixed else self.cpus + self.gpus
        self._expect("worker", missing=cpu and not takers)

    def wait_for_one(self) -> None:
        self.count()
        while not self.cpus + self.gpus:
            self._expect("worker", missing=True)
            time.sleep(0.2)
            self.count()
        self._expect("worker", missing=False)

    def require_scheduler(self) -> None:
        if self.client.status != "running":
            raise _scheduler_lost()

    def _expect(self, kind: str, *, missing: bool) -> None:
        if not missing:
            self._missing_since.pop(kind, None)
        elif kind not in self._missing_since:
            logger.info("Waiting up to %g s for a %s", self.wait_seconds, kind)
            self._missing_since[kind] = time.monotonic()
        elif time.monotonic() - self._missing_since[kind] > self.wait_seconds:
            raise QsprError(
                f"The cluster has had no {kind} for {self.wait_seconds:g} s (the profile's "
                f"wait_seconds). {self.where_to_look}".strip()
            )


def _scheduler_lost() -> QsprError:
    return QsprError("The connection to the scheduler was lost.")


def _census(dask_scheduler: Scheduler) -> tuple[int, int, list[str]]:
    cpus, gpus, unlabelled = 0, 0, []
    for address, worker in dask_scheduler.workers.items():
        if worker.resources.get("GPU"):
            gpus += min(int(worker.resources["GPU"]), worker.nthreads)
            continue
        cpus += worker.nthreads
        if CPU_RESOURCE not in worker.resources:
            unlabelled.append(address)
    return cpus, gpus, unlabelled


async def _label_as_cpu(dask_worker: Worker) -> None:
    await dask_worker.set_resources(**{CPU_RESOURCE: dask_worker.state.nthreads})
