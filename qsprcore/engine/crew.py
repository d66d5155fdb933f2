"""Which workers there are, which tasks go to which, and how long to wait for one."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from distributed import Client, Scheduler, Worker

from qsprcore.errors import InputError, QsprError

logger = logging.getLogger(__name__)

CENSUS_SECONDS = 4.0
TELL_SECONDS = 5.0
CPU_RESOURCE = "qspr-CPU"
FLEET = "qsprcore-fleet"


@dataclass(frozen=True)
class Plan:
    """The most that an adaptive cluster can have, and why no worker will come, if that is known."""

    slots: int = 0
    gpus: int = 0
    problem: str | None = None
    gpu_problem: str | None = None
    advice: str = "Start one with `qspr cluster worker`."


class Crew:
    """The workers of a cluster, as the driver last saw them."""

    def __init__(self, client: Client, wait_seconds: float) -> None:
        self.client = client
        self._wait_seconds = wait_seconds
        self._missing_since: dict[str, float] = {}
        self._had_cpus = self._had_gpus = 0
        self._count()

    @property
    def slots(self) -> int:
        return max(self.plan.slots, self._had_cpus) or self.gpu_slots or 1

    @property
    def gpu_slots(self) -> int:
        """A lost GPU worker still counts: its tasks must not quietly move to a CPU."""
        return max(self.plan.gpus, self._had_gpus)

    @property
    def is_connected(self) -> bool:
        return self.client.status == "running"

    @property
    def _is_mixed(self) -> bool:
        return bool(self.gpu_slots and (self.plan.slots or self._had_cpus))

    def resources(self, gpu: bool) -> dict[str, int] | None:
        if gpu:
            return {"GPU": 1}
        return {CPU_RESOURCE: 1} if self._is_mixed else None

    def ask(self, function: Callable[..., Any], *args: Any, seconds: float, **where: Any) -> Any:
        """Each worker's answer or exception. It runs beside the worker's tasks."""
        run = self.client.run
        return self.client.sync(
            run, function, *args, on_error="return", callback_timeout=seconds, **where
        )

    def tell(self, function: Callable[..., Any], *args: Any, **where: Any) -> None:
        """Housekeeping, which a lost or frozen worker must not hold up."""
        if self.is_connected:
            with suppress(OSError):
                self.ask(function, *args, seconds=TELL_SECONDS, **where)

    def watch(self, *, cpu: bool, gpu: bool) -> None:
        """Keep the count fresh, and give up if a kind of worker that tasks need stays away."""
        if time.monotonic() - self._counted < CENSUS_SECONDS:
            return
        self._count()
        takers = self._cpus if self._is_mixed else self._cpus + self._gpus
        self._expect("worker", self.plan.problem, missing=cpu and not takers)
        self._expect("GPU worker", self.plan.gpu_problem, missing=gpu and not self._gpus)

    def wait_for_one(self) -> None:
        while True:
            self._expect("worker", self.plan.problem, missing=not self._cpus + self._gpus)
            if self._cpus + self._gpus:
                return
            time.sleep(0.25)
            self._count()

    def require_scheduler(self) -> None:
        if not self.is_connected:
            raise QsprError("The connection to the scheduler was lost.")

    def _count(self) -> None:
        self.require_scheduler()
        try:
            census: tuple[int, int, list[str], Plan] = self.client.run_on_scheduler(_census)
        except ImportError as error:
            raise InputError(f"The scheduler cannot run qsprcore ({error}).") from error
        except OSError as error:
            raise QsprError("The connection to the scheduler was lost.") from error
        self._cpus, self._gpus, unlabelled, self.plan = census
        self._had_cpus = max(self._had_cpus, self._cpus)
        self._had_gpus = max(self._had_gpus, self._gpus)
        if unlabelled and self._is_mixed:  # Dask cannot ask for a worker that lacks a resource
            self.tell(_label_as_cpu, workers=unlabelled)
        self._counted = time.monotonic()

    def _expect(self, kind: str, problem: str | None, *, missing: bool) -> None:
        if not missing:
            self._missing_since.pop(kind, None)
        elif problem:
            raise QsprError(f"The cluster gets no {kind}. {problem}")
        elif kind not in self._missing_since:
            logger.info("Waiting up to %g s for a %s", self._wait_seconds, kind)
            self._missing_since[kind] = time.monotonic()
        elif time.monotonic() - self._missing_since[kind] > self._wait_seconds:
            raise QsprError(
                f"The cluster has had no {kind} for {self._wait_seconds:g} s "
                f"(a profile's wait_seconds). {self.plan.advice}"
            )


def _census(dask_scheduler: Scheduler) -> tuple[int, int, list[str], Plan]:
    cpus, gpus, unlabelled = 0, 0, []
    for address, worker in dask_scheduler.workers.items():
        if worker.resources.get("GPU"):
            gpus += min(int(worker.resources["GPU"]), worker.nthreads)
            continue
        cpus += worker.nthreads
        if CPU_RESOURCE not in worker.resources:
            unlabelled.append(address)
        elif dask_scheduler.unrunnable:  # Dask does not look at these again after a late label
            runnable = dask_scheduler.bulk_schedule_unrunnable_after_adding_worker(worker)
            dask_scheduler.transitions(runnable, "qspr-labelled")
    fleet = dask_scheduler.extensions.get(FLEET)
    return cpus, gpus, unlabelled, fleet.plan() if fleet else Plan()


async def _label_as_cpu(dask_worker: Worker) -> None:
    await dask_worker.set_resources(**{CPU_RESOURCE: dask_worker.state.nthreads})
