"""Mistakes in a cluster's set-up, found before the work starts."""

import asyncio
import uuid
from contextlib import suppress

from qsprcore.engine.calls import Crashed
from qsprcore.engine.cluster import connect
from qsprcore.engine.crew import Crew
from qsprcore.engine.versions import installed_versions
from qsprcore.errors import InputError, QsprError
from qsprcore.storage import Folder, locate

SECONDS = 120
MAX_READS = 16  # of an input in many files, a sample tells as much
# Only the driver uses these, or a task that says for itself what is missing.
MAY_BE_ABSENT = ("optuna", "gensim", "keras", "tensorflow", "jax", "tblite", "pyscf")


def check_cluster(name: str, reads: list[str], out: str | None) -> str:
    """Check as before a job, also that a task runs, and describe the cluster."""
    with connect(name) as cluster, cluster.pool() as pool:
        # A local cluster's own check is free, since it takes the driver's view for granted.
        check_workers(pool.crew, reads, Folder(out) if out else None)
        pool.submit(None, installed_versions)
        for _, result in pool:
            if isinstance(result, Crashed):
                raise QsprError(f"An empty task {result.reason}.")
        return cluster.description


def check_workers(crew: Crew, reads: list[str], writes: Folder | None) -> None:
    """Ask every worker at once, beside its tasks, so that a busy cluster answers too."""
    sizes = {}
    for location in reads[:: len(reads) // MAX_READS + 1]:
        try:
            sizes[str(Folder(location))] = _size(location)
        except FileNotFoundError:
            raise InputError(f"{location} does not exist.") from None
    crew.wait_for_one()
    token = f".check-{uuid.uuid4().hex}.tmp"
    if writes:
        writes.write(token, b"")
    try:
        store = str(writes) if writes else None
        replies = crew.ask(_inspect, installed_versions(), sizes, store, token, seconds=SECONDS)
    except TimeoutError:
        raise QsprError(
            f"Some worker could not look at the input and the store within {SECONDS} s."
        ) from None
    finally:
        if writes:
            with suppress(OSError):
                writes.remove(token)
    for worker, problem in replies.items():
        if isinstance(problem, OSError):  # it has just left, which costs nothing
            continue
        if isinstance(problem, Exception):
            problem = f"cannot run qsprcore ({problem}). Install the driver's environment there."
        if problem:
            raise InputError(f"The worker at {worker} {problem}")


def _size(location: str) -> int:
    """The bytes in a file, or the entries of a folder or glob."""
    fs, path = locate(location)
    fs.invalidate_cache()
    if fs.isfile(path):
        return fs.size(path)
    return len(fs.ls(path) if fs.isdir(path) else fs.glob(path) or fs.ls(path))


async def _inspect(
    versions: dict[str, str], sizes: dict[str, int], store: str | None, token: str
) -> str | None:
    def find_problem() -> str | None:
        return _version_problem(versions) or _read_problem(sizes) or _store_problem(store, token)

    return await asyncio.to_thread(find_problem)


def _version_problem(drivers: dict[str, str]) -> str | None:
    ours = installed_versions()
    for name, theirs in drivers.items():
        here = ours.get(name)
        if name == "python" and ours[name].split(".")[:2] == theirs.split(".")[:2]:
            continue
        if here != theirs and (here or name not in MAY_BE_ABSENT):
            found = f"{name} {here}" if here else f"no {name}"
            return f"has {found}, but the driver has {theirs}. Install the same versions on both."
    return None


def _read_problem(sizes: dict[str, int]) -> str | None:
    advice = "Put the input on a shared file system or an object store."
    for location, size in sizes.items():
        try:
            if _size(location) != size:
                return f"sees another {location} than the driver does. {advice}"
        except Exception as error:
            return f"cannot read {location} ({type(error).__name__}). {advice}"
    return None


def _store_problem(store: str | None, token: str) -> str | None:
    if store is None:
        return None
    advice = "--out must be on a shared file system or an object store."
    try:
        folder = Folder(store)
        if not folder.has(token):
            return f"does not see what the driver writes to {store}. {advice}"
        reply = f".check-{uuid.uuid4().hex}.tmp"
        folder.write(reply, b"")
        folder.remove(reply)
    except Exception as error:
        return f"cannot write to {store} ({error}). {advice}"
    return None
