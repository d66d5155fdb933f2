"""One driver to a run, on a disk or an object store.

A driver claims the run by creating the next numbered file, which only one can do, and rewrites
it as a heartbeat. Whoever has the highest number holds the run.
"""

import _thread
import json
import logging
import os
import re
import signal
import socket
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from qsprcore.errors import InputError, QsprError
from qsprcore.storage import Folder

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5.0
STALE_SECONDS = 60.0
CLAIM = re.compile(r"\.driver-(\d+)\.json")


class LockLost(QsprError):
    pass


def _process_table() -> str:
    """Tells apart machines, and containers that share a host name but not their process ids."""
    namespace = Path("/proc/self/ns/pid")
    return f"{socket.gethostname()} {namespace.readlink() if namespace.exists() else ''}"


def _age_at_boot(pid: int) -> float | None:
    """When a live process started. With its id it names the process, since ids are reused."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            return process.create_time() - psutil.boot_time()
    return None


class RunLock:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.lost = False
        self._identity = {
            "token": uuid.uuid4().hex,
            "host": socket.gethostname(),
            "process_table": _process_table(),
            "pid": os.getpid(),
            "started": _age_at_boot(os.getpid()),
        }
        self._released = threading.Event()
        self._heart = threading.Thread(target=self._beat, name="qspr-heartbeat", daemon=True)
        self._on_main = threading.current_thread() is threading.main_thread()

    def __enter__(self) -> "RunLock":
        earlier = self._claims()
        if earlier:
            self._require_dead(max(earlier))
        self._number = max(earlier, default=0) + 1
        if self.folder.is_local:
            Path(self.folder.path).mkdir(parents=True, exist_ok=True)
        try:
            with self.folder.fs.open(f"{self.folder.path}/{_name(self._number)}", "xb") as file:
                file.write(self._heartbeat())
        except FileExistsError:
            raise self._in_use(self._holder(self._number)) from None
        for number in earlier:
            self.folder.remove(_name(number))
        self._confirmed = time.time()
        self._heart.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._released.set()
        self._heart.join()
        if not self.lost:
            with suppress(OSError):  # a claim that is left behind is taken over
                self.folder.remove(_name(self._number))

    def require_held(self) -> None:
        """Call before a write. It asks the store only if the heartbeat is overdue."""
        if time.time() - self._confirmed > STALE_SECONDS / 2:
            self._confirm()
        if self.lost:
            raise LockLost(f"Another driver has taken over {self.folder}, so this one stopped.")

    def _confirm(self) -> None:
        highest = max(self._claims(), default=self._number)
        if highest != self._number or self._holder(highest).get("token") != self._identity["token"]:
            self.lost = True
        else:
            self._confirmed = time.time()

    def _beat(self) -> None:
        while not self._released.wait(HEARTBEAT_SECONDS):
            with suppress(Exception):  # the driver's own next write reports a failing store
                self._confirm()
                if not self.lost:
                    self.folder.write(_name(self._number), self._heartbeat())
            if self.lost:
                if self._on_main:
                    _thread.interrupt_main(signal.SIGTERM)
                return

    def _heartbeat(self) -> bytes:
        return json.dumps(self._identity | {"heartbeat": time.time()}).encode()

    def _claims(self) -> list[int]:
        return [int(match[1]) for name in self.folder.names() if (match := CLAIM.fullmatch(name))]

    def _holder(self, number: int) -> dict[str, Any]:
        """Empty if the claim is gone, or is still being written."""
        try:
            return self.folder.read_json(_name(number))
        except (FileNotFoundError, ValueError):
            return {}

    def _require_dead(self, number: int) -> None:
        holder = self._holder(number)
        if holder.get("process_table") == self._identity["process_table"]:
            started = _age_at_boot(holder["pid"])
            if started is not None and abs(started - holder["started"]) < 2:
                raise self._in_use(holder)
            return
        silent = max(0.0, time.time() - holder["heartbeat"]) if holder else STALE_SECONDS * 0.95
        deadline = time.monotonic() + STALE_SECONDS - silent
        if silent < STALE_SECONDS:
            logger.info("Waiting to see whether the run's last driver is still alive")
        while time.monotonic() < deadline and self.folder.has(_name(number)):
            time.sleep(HEARTBEAT_SECONDS / 5)
            if (latest := self._holder(number)) and latest != holder:
                raise self._in_use(latest)

    def _in_use(self, holder: dict[str, Any]) -> InputError:
        who = f" (process {holder['pid']} on {holder['host']})" if holder else ""
        return InputError(
            f"Another driver{who} is running {self.folder}. Wait for it, or choose another --out."
        )


def _name(number: int) -> str:
    return f".driver-{number}.json"
