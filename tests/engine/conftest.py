import ctypes
import os
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from types import SimpleNamespace

import cloudpickle
import psutil
import pyarrow as pa
import pytest

from qsprcore.engine import connect
from qsprcore.errors import InputError


@pytest.fixture(scope="module", autouse=True)
def functions_travel_by_value(request):
    """Children cannot import test modules."""
    for module in (request.module, sys.modules[__name__]):
        cloudpickle.register_pickle_by_value(module)


@pytest.fixture(scope="module")
def cluster():
    with connect(workers=2) as connected:
        yield connected


@dataclass(frozen=True)
class Numbers:
    first_row: int
    rows: int

    def read(self):
        return pa.table({"n": pa.array(range(self.first_row, self.first_row + self.rows), "int64")})


@dataclass(frozen=True)
class Doubling:
    """Doubles each number, unless `faults` names a way for it to go wrong."""

    faults: dict
    seconds: float = 30

    def compute(self, rows):
        numbers = rows["n"].to_pylist()
        for fault in filter(None, map(self.faults.get, numbers)):
            if fault == "crash":
                ctypes.string_at(0)
            elif fault == "hang":
                time.sleep(600)
            elif fault == "hang in C":
                ctypes.PyDLL(None).sleep(600)
            elif fault == "input":
                raise InputError("no such column")
            elif fault == "raise":
                raise ValueError("odd valence")
            elif not os.path.exists(fault):  # noqa: PTH110
                os.mkdir(fault)  # noqa: PTH102
                os.abort()
        doubled = pa.array([2 * n for n in numbers], "int64")
        return pa.table({"twice": doubled, "error": pa.nulls(len(rows), "string")})

    def failed(self, rows, reason):
        return pa.table({"twice": pa.nulls(len(rows), "int64"), "error": [reason] * len(rows)})

    def finish(self, chunk, rows, computed):
        return computed.append_column("n", rows["n"])


@pytest.fixture
def toy():
    return SimpleNamespace(Numbers=Numbers, Doubling=Doubling)


@pytest.fixture
def script(tmp_path):
    """Start Python code as a process, which is ended with the test."""
    started = []

    def start(code, *arguments):
        path = tmp_path / f"script{len(started)}.py"
        path.write_text(textwrap.dedent(code))
        command = [sys.executable, path, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, cwd=tmp_path, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def ends():
    def wait(pid):
        deadline = time.monotonic() + 20
        while time.monotonic() < deadline:
            try:
                if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                    return True
            except psutil.NoSuchProcess:
                return True
            time.sleep(0.05)
        return False

    return wait
