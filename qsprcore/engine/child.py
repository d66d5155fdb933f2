"""A persistent child process that runs calls, so that a crash or a hang costs only itself."""

import os
import signal
import socket
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path

from qsprcore.engine.calls import Call, Crashed, Label, Parcel, as_outcome, surplus

POLL_SECONDS = 0.5
CRASHES_TO_BLAME = 2
DEATHS_TO_BLAME = {
    -signal.SIGALRM: 1,  # the call's own time limit
    -signal.SIGKILL: 5,  # from outside: an operator, or memory that a neighbour may have used up
}
THREAD_COUNTS = (
    "OMP_NUM_THREADS",  # Arrow and XGBoost follow this one
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "ARROW_IO_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "TF_NUM_INTEROP_THREADS",
    "NPROC",  # XLA
)


class Died(Exception):
    """The child ended in the middle of a call."""

    def __init__(self, status: int) -> None:
        self.status = status
        self.timed_out = status == -signal.SIGALRM
        names = {-number: number.name for number in signal.Signals}
        super().__init__(f"crashed the worker ({names.get(status, f'exit status {status}')})")


class Abandoned(Exception):
    """Nobody wants the result any more."""


def child_environment(device: str | None) -> dict[str, str]:
    environment = os.environ | dict.fromkeys(THREAD_COUNTS, "1") | {"PYTHONHASHSEED": "0"}
    if device is None:
        return environment | {"CUDA_VISIBLE_DEVICES": "", "JAX_PLATFORMS": "cpu"}
    return environment | {"CUDA_VISIBLE_DEVICES": device}


class Child:
    """Starts when first needed, and again after a death. It sees one CUDA `device`, or none."""

    def __init__(self, device: str | None = None) -> None:
        self.device = device
        self.wanted: Callable[[], bool] = lambda: True
        self._process: subprocess.Popen | None = None
        self._held: dict[str, Label] = {}
        self._warming_up = False

    def warm_up(self, module: str) -> None:
        """Start now and import `module`, without waiting for it."""
        self._start()
        self._send(Call.of(import_module, module))
        self._warming_up = True

    def call(self, call: Call) -> bytes:
        """The pickled outcome, or `Died`. The call's parcels must be in this process."""
        if not self.wanted():
            raise Abandoned
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._start()
        try:
            if self._warming_up:
                self._receive()
                self._warming_up = False
            self._send(call)
            return self._receive()
        except (EOFError, OSError):
            with suppress(subprocess.TimeoutExpired):  # let it finish dying, to learn the cause
                self._process.wait(POLL_SECONDS)  # type: ignore[union-attr]
            raise Died(self.stop()) from None
        except BaseException:
            self.stop()
            raise

    def insist(self, call: Call) -> bytes:
        """The pickled outcome, or `Died` once enough fresh children have died to blame the call."""
        deaths = Counter[int]()
        while True:
            try:
                return self.call(call)
            except Died as death:
                deaths[death.status] += 1
                if deaths[death.status] == DEATHS_TO_BLAME.get(death.status, CRASHES_TO_BLAME):
                    raise

    def call_or_retry(self, call: Call) -> bytes:
        """As `insist`, but a call that is to blame has `Crashed` as its outcome."""
        try:
            return self.insist(call)
        except Died as death:
            return as_outcome(Crashed(str(death)))

    def kill(self) -> None:
        """End the process and whatever it started. Safe from any thread."""
        process = self._process
        if process and process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)

    def stop(self) -> int:
        """End the process and return its exit status."""
        if self._process is None:
            return 0
        self.kill()
        status = self._process.wait()
        self._process, self._held, self._warming_up = None, {}, False
        self._connection.close()
        self._channel.close()
        os.close(self._lifeline)
        return status

    def _start(self) -> None:
        self._channel, theirs = socket.socketpair()
        self._connection = Connection(os.dup(self._channel.fileno()))
        their_lifeline, self._lifeline = os.pipe()
        passed = (theirs.detach(), their_lifeline)
        program = Path(__file__).with_name("child_main.py")
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", program, *map(str, passed)],
                stdin=subprocess.DEVNULL,
                stdout=2,  # a library's chatter must not mix with the command's own output
                pass_fds=passed,
                process_group=0,  # out of reach of the terminal's Ctrl-C
                env=child_environment(self.device),
            )
        finally:
            for descriptor in passed:
                os.close(descriptor)

    def _send(self, call: Call) -> None:
        arriving = [Parcel.here[label.key] for label in call.labels if label.key not in self._held]
        for label in call.labels:
            self._held.pop(label.key, None)
            self._held[label.key] = label
        dropped = {label.key for label in surplus(list(self._held.values()), len(call.labels))}
        dropped |= {key for key in self._held if key not in Parcel.here}
        self._held = {key: label for key, label in self._held.items() if key not in dropped}
        spans = {parcel.label.key: parcel.label.spans for parcel in arriving}
        self._connection.send((sys.path, dropped, spans, [label.key for label in call.labels]))
        for parcel in arriving:
            socket.send_fds(self._channel, [b"."], [parcel.file.fileno()])
        self._connection.send_bytes(call.pickled)

    def _receive(self) -> bytes:
        while not self._connection.poll(POLL_SECONDS):
            if not self.wanted():
                raise Abandoned
        return self._connection.recv_bytes()
