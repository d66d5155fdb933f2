"""A worker in a process of its own, as on a compute node. A batch job runs this module."""

import asyncio
import json
import logging
import os
import re
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any

import dask
from distributed import Worker
from distributed.comm import get_address_host
from distributed.utils import get_ip

from qsprcore.engine.crew import CPU_RESOURCE
from qsprcore.engine.machine import usable_slots
from qsprcore.engine.slots import stop_idle_children
from qsprcore.engine.tls import certificate_folder, read_security
from qsprcore.errors import InputError, QsprError

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 120
SETTINGS: dict[str, Any] = {
    # Dask's HTTP servers cannot be switched off and ask for no certificate, so they get no pages.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # The rest watches the worker's own threads and memory, which do none of the work.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "2s",
    "distributed.admin.tick.cycle": "10s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.log-length": 100,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.diagnostics.nvml": False,
    "distributed.scheduler.active-memory-manager.start": False,
}


def worker_options(slots: int, gpus: int) -> dict[str, Any]:
    """A worker for one task on each of `gpus` devices or, without any, for `slots` CPU tasks."""
    return {
        "nthreads": gpus or slots,
        "resources": {"GPU": gpus} if gpus else {CPU_RESOURCE: slots},
        "memory_limit": 0,
        "protocol": "tls",
        "dashboard": False,
        "dashboard_address": f"{LOOPBACK}:0",
    }


def serve_worker(
    address: str,
    *,
    slots: int | None = None,
    gpus: int = 0,
    tls: str | Path | None = None,
    interface: str | None = None,
    scratch: str | None = None,
    lifetime: float | None = None,
    name: str | None = None,
) -> None:
    """Work for a scheduler until it closes, a signal comes or `lifetime` seconds are over."""
    if not re.fullmatch(r"tls://[^/]+:\d+", address):
        raise InputError(f"The scheduler's address is {address}, but must be tls://HOST:PORT.")
    if scratch:
        folder = Path(os.path.expandvars(scratch)).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.tempdir = os.environ["TMPDIR"] = str(folder)
    options = worker_options(slots or usable_slots(), gpus) | {
        "security": read_security(certificate_folder(tls)),
        "interface": interface,
        # Only the address that leads to the scheduler, where Dask would listen on all.
        "host": None if interface else get_ip(get_address_host(address)),
        "name": name,
        "death_timeout": CONNECT_SECONDS,
        "lifetime": lifetime,
    }
    logging.getLogger("distributed").setLevel(logging.WARNING)
    with dask.config.set(SETTINGS), tempfile.TemporaryDirectory(prefix="qspr-") as own:
        asyncio.run(_work(address, options | {"local_directory": own}))


async def _work(address: str, options: dict[str, Any]) -> None:
    try:
        worker = await Worker(address, **options)
    except (OSError, RuntimeError, ValueError) as error:
        cause = error.__cause__ or error
        raise QsprError(f"Cannot join the scheduler at {address}: {cause}") from error
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(
            number, worker.loop.add_callback, worker.close
        )
    await worker.finished()
    stop_idle_children(worker)


if __name__ == "__main__":
    serve_worker(**json.loads(sys.argv[1]))
