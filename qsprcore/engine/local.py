"""A scheduler and its workers inside this process. The work itself is done by their children."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dask
from distributed import Scheduler, Security, SpecCluster, Worker

from qsprcore.engine.slots import stop_idle_children

LOOPBACK = "127.0.0.1"
# Dask's HTTP servers cannot be switched off and ask for no certificate, so they get no pages.
PRIVATE = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}
LEAN = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.log-length": 100,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.diagnostics.nvml": False,
    "distributed.scheduler.active-memory-manager.start": False,
}


def worker_options(slots: int, gpus: int) -> dict[str, Any]:
    """A worker for `slots` CPU tasks, or for one task on each of `gpus` devices."""
    return {
        "nthreads": gpus or slots,
        "resources": {"GPU": gpus} if gpus else None,
        "memory_limit": 0,  # the children hold the memory, not the worker
        "dashboard": False,
        "dashboard_address": f"{LOOPBACK}:0",
    }


@contextmanager
def local_cluster(
    slots: int, gpus: int, security: Security | None = None, **scheduler_options: Any
) -> Iterator[SpecCluster]:
    security = security or Security.temporary()
    common = {"protocol": "tls", "host": LOOPBACK, "security": security}
    scheduler = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0", "port": 0}
    # A driver that was suspended must not take its own workers for dead.
    settings = PRIVATE | LEAN | {"distributed.scheduler.worker-ttl": None}
    with tempfile.TemporaryDirectory(prefix="qspr-") as scratch:
        kinds = {"cpu": worker_options(slots, 0), "gpu": worker_options(0, gpus)}
        workers = {
            name: {"cls": Worker, "options": common | options | {"local_directory": scratch}}
            for name, options in kinds.items()
            if options["nthreads"]
        }
        with dask.config.set(settings):
            cluster = SpecCluster(
                scheduler={"cls": Scheduler, "options": common | scheduler | scheduler_options},
                workers=workers,
                security=security,
                silence_logs=logging.CRITICAL,
            )
        started = list(cluster.workers.values())
        try:
            yield cluster
        finally:
            cluster.close()
            for worker in started:
                stop_idle_children(worker)
