"""A scheduler inside this process, with workers beside it or in batch jobs."""

import logging
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import dask
from distributed import Scheduler, SpecCluster, Worker
from distributed.core import Status

from qsprcore.engine.batch import log_folder, require_batch_system
from qsprcore.engine.fleet import Fleet
from qsprcore.engine.machine import usable_gpus, usable_slots
from qsprcore.engine.profiles import BatchProfile, LocalProfile, SchedulerProfile, load_profile
from qsprcore.engine.signals import unwind_on_termination
from qsprcore.engine.slots import stop_idle_children
from qsprcore.engine.tls import (
    certificate_folder,
    has_certificates,
    read_security,
    write_certificates,
)
from qsprcore.engine.worker import LOOPBACK, SETTINGS, worker_options
from qsprcore.errors import InputError

EVERYWHERE = "0.0.0.0"


@contextmanager
def host_cluster(
    profile: LocalProfile | BatchProfile,
    workers: int | None,
    *,
    tls: Path | None = None,
    host: str | None = None,
    port: int = 0,
    dashboard_port: int | None = None,
    scheduler_file: str | None = None,
) -> Iterator[SpecCluster]:
    """Without `tls` the keys are made for this cluster alone, and deleted with it."""
    options: dict[str, Any] = {
        "port": port,
        "dashboard": bool(dashboard_port),
        "dashboard_address": f"{LOOPBACK}:{dashboard_port or 0}",
        "scheduler_file": scheduler_file,
    }
    settings = dict(SETTINGS)
    if dashboard_port:
        del settings["distributed.scheduler.http.routes"]
    with ExitStack() as stack:
        if isinstance(profile, BatchProfile):
            private = stack.enter_context(_shared_private_folder(profile))
            everywhere = None if profile.interface else EVERYWHERE
            options |= {
                "host": host or everywhere,
                "interface": None if host else profile.interface,
            }
            local = {}
        else:
            private = stack.enter_context(tempfile.TemporaryDirectory(prefix="qspr-"))
            options["host"] = host or LOOPBACK
            local = _local_workers(profile, workers, options["host"], private)
        if options["host"] == LOOPBACK:  # a suspended process must not take itself for dead
            settings["distributed.scheduler.worker-ttl"] = None
        if tls is None:
            write_certificates(tls := Path(private, "tls"))
        with dask.config.set(settings):
            cluster = stack.enter_context(_running(options, local, tls))
        cluster.sync(_stop_unread_timers, cluster, watched=bool(dashboard_port))
        if isinstance(profile, BatchProfile):
            cpu = profile.cpu.with_slots(workers) if workers else profile.cpu
            sized = profile.model_copy(update={"cpu": cpu})
            fleet = Fleet(sized, cluster.scheduler_address, tls)
            stack.callback(cluster.sync, fleet.dismiss)
            cluster.sync(fleet.keep, cluster.scheduler)
        yield cluster


def serve_cluster(
    name: str, workers: int | None, tls: str | None, ready: Callable[[str], None], **options: Any
) -> None:
    """Host a cluster for other processes until a signal comes. `ready` is given its address."""
    profile = load_profile(name)
    if isinstance(profile, SchedulerProfile):
        raise InputError(f"{name} names a running scheduler. Give a local or a batch profile.")
    folder = certificate_folder(tls)
    if not has_certificates(folder) and not tls:
        write_certificates(folder)
    with (
        suppress(KeyboardInterrupt),
        unwind_on_termination(),
        host_cluster(profile, workers, tls=folder, **options) as cluster,
    ):
        ready(cluster.scheduler_address)
        while cluster.scheduler.status != Status.closed:
            time.sleep(1)


async def _stop_unread_timers(cluster: SpecCluster, *, watched: bool) -> None:
    """These wake the process ten times a second, and Dask has no setting for them."""
    scheduler = cluster.scheduler
    if not scheduler.idle_timeout:
        scheduler.periodic_callbacks["idle-timeout"].stop()
    if not scheduler.no_workers_timeout:
        scheduler.periodic_callbacks["no-workers-timeout"].stop()
    if not scheduler.worker_ttl and not watched:
        for worker in cluster.workers.values():
            worker.periodic_callbacks["heartbeat"].stop()


def _shared_private_folder(profile: BatchProfile) -> tempfile.TemporaryDirectory:
    """Among the logs, since the nodes see those."""
    require_batch_system(profile)
    try:
        log_folder(profile).mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(prefix=".keys-", dir=log_folder(profile))
    except OSError as error:
        raise InputError(f"Cannot write to the profile's logs folder: {error}") from error


def _local_workers(
    profile: LocalProfile, workers: int | None, host: str, scratch: str
) -> dict[str, dict[str, Any]]:
    if workers == 0:
        return {}
    kinds = {"cpu": worker_options(workers or profile.workers or usable_slots(), 0)}
    if gpus := usable_gpus() if profile.gpus is None else profile.gpus:
        kinds["gpu"] = worker_options(0, gpus)
    place = {"local_directory": scratch, "host": LOOPBACK if host == EVERYWHERE else host}
    return {name: options | place for name, options in kinds.items()}


@contextmanager
def _running(
    scheduler: dict[str, Any], workers: dict[str, dict[str, Any]], tls: Path
) -> Iterator[SpecCluster]:
    security = read_security(tls)
    secured = {"protocol": "tls", "security": security}
    try:
        cluster = SpecCluster(
            scheduler={"cls": Scheduler, "options": scheduler | secured},
            workers={name: {"cls": Worker, "options": o | secured} for name, o in workers.items()},
            security=security,
            silence_logs=logging.CRITICAL,
            scheduler_sync_interval=60,
        )
    except RuntimeError as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        place = f"{scheduler['host'] or scheduler['interface']}, port {scheduler['port']}"
        raise InputError(f"Cannot start a scheduler on {place}: {cause}") from error
    started = list(cluster.workers.values())
    try:
        yield cluster
    finally:
        # Dask would spend half a minute calling a scheduler that a client has shut down.
        cluster.shutdown_scheduler = cluster.scheduler.status == Status.running
        cluster.close()
        for worker in started:
            stop_idle_children(worker)
