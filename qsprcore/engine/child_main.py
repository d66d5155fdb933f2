"""The program that a child process runs: a pickled call in, a pickled outcome out.

It is started as a script and imports nothing of qsprcore, so that it is ready in milliseconds.
"""

import fcntl
import gc
import io
import mmap
import os
import pickle
import resource
import signal
import socket
import sys
import traceback
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle

shared: dict[str, Any] = {}


class CallUnpickler(pickle.Unpickler):
    def persistent_load(self, key: str) -> Any:
        return shared[key]


def die_with_parent(lifeline: int) -> None:
    """Have the kernel send a fatal SIGIO when the parent's end of the pipe closes.

    That needs no Python to run, so it also ends a process that is stuck in C.
    """
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def map_parcel(channel: socket.socket) -> memoryview:
    """Map the next file that the parent hands over. Children share its pages until they write."""
    _, (descriptor,), _, _ = socket.recv_fds(channel, 1, 1)
    with os.fdopen(descriptor, "rb") as file:
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))


def answer(call: bytes, keys: list[str], unread: dict[str, list[memoryview]]) -> bytes:
    try:
        for key in keys:
            if key not in shared:
                stream, *buffers = unread[key]
                shared[key] = pickle.loads(stream, buffers=buffers)
        function, arguments = CallUnpickler(io.BytesIO(call)).load()
        return cloudpickle.dumps((function(*arguments), None))
    except Exception as error:
        trace = "In a worker's child process:\n" + traceback.format_exc()
        try:
            outcome = cloudpickle.dumps((error, trace))
            pickle.loads(outcome)
        except Exception:  # an exception class that does not survive pickling
            outcome = pickle.dumps((RuntimeError(repr(error)), trace))
        return outcome


def serve(descriptor: int, lifeline: int) -> None:
    # Stopping is the parent's business. A signal to the whole job must not look like a crash.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # finding a bad row takes several crashes
    die_with_parent(lifeline)
    gc.set_threshold(50_000)  # or collections slow down the large imports of the first call
    channel = socket.socket(fileno=descriptor)
    parent = Connection(os.dup(descriptor))
    os.set_inheritable(descriptor, False)
    parcels: dict[str, list[memoryview]] = {}
    while True:
        sys.path[:], dropped, arriving, keys = parent.recv()
        for key in dropped:
            shared.pop(key, None)
            del parcels[key]
        for key, spans in arriving.items():
            content = map_parcel(channel)
            parcels[key] = [content[start:stop] for start, stop in spans]
        parent.send_bytes(answer(parent.recv_bytes(), keys, parcels))


if __name__ == "__main__":
    try:
        serve(int(sys.argv[1]), int(sys.argv[2]))
    except (EOFError, ConnectionError):
        sys.exit()
