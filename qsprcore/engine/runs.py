"""The run folder: its record, and the rules for starting, resuming and ending a run."""

import json
import re
import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from qsprcore.engine.checkpoints import Checkpoints
from qsprcore.engine.lock import CLAIM, LockLost, RunLock
from qsprcore.engine.signals import unwind_on_termination
from qsprcore.engine.versions import NUMERICAL, installed_versions
from qsprcore.errors import InputError, QsprError
from qsprcore.storage import Folder

FORMAT_VERSION = 1
RECORD = "run.json"
CHECKPOINTS = ".checkpoints"
DRAFTS = ".*.tmp"
MAX_LISTED_CHANGES = 3
STORE_CLIENTS = ("botocore", "aiobotocore", "aiohttp")
RESUME = "To resume, run the same command with --out"


class Interrupted(QsprError):
    """Ctrl-C or SIGTERM stopped a run. The message says how to resume it."""


class Run:
    """`record` is the content of run.json. If `finished`, the run was done before it was opened."""

    def __init__(self, folder: Folder, record: dict[str, Any], lock: RunLock | None) -> None:
        self.folder = folder
        self.record = record
        self.finished = lock is None
        self._lock = lock
        self._checkpoints: dict[str, Checkpoints] = {}

    def save(self) -> None:
        if not self.finished:
            self._require_lock()
            self.folder.write_json(RECORD, self.record)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        """Add the block's seconds to the stage's, which include those before a resume."""
        start = time.perf_counter()
        try:
            yield
        finally:
            timings = self.record["timings"]
            timings[stage] = round(timings.get(stage, 0) + time.perf_counter() - start, 3)

    def checkpoints(self, name: str) -> Checkpoints:
        """What was stored under `name` by this driver and earlier ones, until the run is done."""
        if name not in self._checkpoints:
            folder = self.folder / CHECKPOINTS / name
            self._checkpoints[name] = Checkpoints(folder, self._require_lock)
        return self._checkpoints[name]

    def _require_lock(self) -> None:
        if self._lock:
            self._lock.require_held()


def read_record(location: str | Path | Folder) -> dict[str, Any]:
    folder = Folder(location)
    try:
        record = folder.read_json(RECORD)
        version = record["format_version"]
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{folder} is not a run folder: it has no {RECORD}.") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder}/{RECORD} is not the record of a qsprcore run.") from None
    if version != FORMAT_VERSION:
        raise InputError(
            f"{folder} has run format {version}, but this qsprcore reads format {FORMAT_VERSION}. "
            "Upgrade qsprcore."
        )
    return record


@contextmanager
def open_run(
    out: str | Path | Folder | None, *, label: str, job: dict[str, Any], inputs: dict[str, str]
) -> Iterator[Run]:
    """Start or resume the run in `out`, or start one in a new folder under ``runs/``.

    `job` and `inputs` (names with their hashes) are all that decides the results: a run is resumed
    only with the same. The run is marked done when the block ends, or failed if it raises.
    """
    request = json.loads(json.dumps({"job": job, "inputs": inputs}))
    folder = Folder(out if out is not None else _new_folder(label))
    with unwind_on_termination(), _resumable(folder):
        record = _record_for(folder, request)
        if record["status"] != "done":
            with RunLock(folder) as lock:
                record = _record_for(folder, request)  # the last driver may have finished since
                if record["status"] != "done":
                    with _recorded(Run(folder, record, lock), lock) as run:
                        yield run
                    return
        yield Run(folder, record, None)


def _new_folder(label: str) -> Path:
    stem = f"{datetime.now():%Y%m%d-%H%M%S}-" + re.sub(r"[^\w.-]+", "-", label)[:60]
    for attempt in count(1):
        path = Path("runs", stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            path.parent.mkdir(exist_ok=True)
            with suppress(FileExistsError):
                path.mkdir()
                break
        except OSError as error:
            raise InputError(f"Cannot create {path}: {error.strerror}. Give --out.") from error
    return path


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _record_for(folder: Folder, request: dict[str, Any]) -> dict[str, Any]:
    """The folder's record if it holds this very run, or a new one if the folder is empty."""
    names = folder.names()
    if RECORD not in names:
        foreign = [name for name in names if not (CLAIM.match(name) or Path(name).match(DRAFTS))]
        if foreign or folder.fs.isfile(folder.path):
            raise InputError(f"{folder} is neither empty nor a run folder. Choose another --out.")
        return {
            "format_version": FORMAT_VERSION,
            "status": "running",
            "error": None,
            **request,
            "versions": installed_versions(),
            "timings": {},
            "rows": {},
            "started": _now(),
            "finished": None,
        }
    record = read_record(folder)
    changes = list(_changes({key: record[key] for key in request}, request))
    if record["status"] != "done":
        then, now = record["versions"], installed_versions()
        both = [name for name in NUMERICAL if name in then and name in now]
        changes += [change for name in both for change in _changes(then[name], now[name], name)]
    if changes:
        listed = "; ".join(changes[:MAX_LISTED_CHANGES])
        raise InputError(f"{folder} holds a different run: {listed}. Choose another --out.")
    return record


def _changes(old: Any, new: Any, path: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(old.get(key), new.get(key), f"{path}.{key}" if path else key)
    elif old != new and path.startswith("inputs."):
        yield f"the input {path.removeprefix('inputs.')} has changed"
    elif old != new:
        yield f"{path.removeprefix('job.')} was {json.dumps(old)} and is now {json.dumps(new)}"


@contextmanager
def _recorded(run: Run, lock: RunLock) -> Iterator[Run]:
    if run.folder.is_local:
        for draft in Path(run.folder.path).rglob(DRAFTS):
            draft.unlink(missing_ok=True)
    run.record.update(status="running", error=None, finished=None)
    run.save()
    try:
        yield run
    except BaseException as error:
        if lock.lost:
            lock.require_held()
        reason = "interrupted" if isinstance(error, KeyboardInterrupt) else str(error)
        run.record.update(status="failed", error=reason or type(error).__name__, finished=_now())
        with suppress(Exception):  # the store may be what failed
            run.save()
        raise
    run.record.update(status="done", finished=_now())
    run.save()
    run.folder.remove(CHECKPOINTS)


@contextmanager
def _resumable(folder: Folder) -> Iterator[None]:
    """Turn what stops a sound job into a message that says how to go on."""
    resume = f"{RESUME} {shlex.quote(str(folder))}"
    try:
        yield
    except (KeyboardInterrupt, Interrupted):  # also of a sub-run: it is this one that resumes
        raise Interrupted(f"Interrupted. {resume}") from None
    except (InputError, LockLost):
        raise
    except QsprError as error:
        error.args = (f"{str(error).partition(RESUME)[0].strip()}\n{resume}",)
        raise
    except Exception as error:
        if not isinstance(error, OSError) and not type(error).__module__.startswith(STORE_CLIENTS):
            raise
        raise QsprError(f"Reading or writing failed: {error}\n{resume}") from error
