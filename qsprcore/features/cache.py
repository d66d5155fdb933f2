"""Features on disk, found by their content: the featurizer, its libraries and the structures."""

import hashlib
import io
import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa

from qsprcore.errors import InputError
from qsprcore.features.base import Computed, Featurizer, to_float32
from qsprcore.molecules import Molecules
from qsprcore.paths import cache_folder
from qsprcore.storage import Folder

DEFAULT_GIGABYTES = 5.0
BLOCK_BYTES = 4096

_written_since_trim = float("inf")


def size_cap() -> float:
    """The most bytes that the cache holds."""
    setting = os.environ.get("QSPR_CACHE_GB") or DEFAULT_GIGABYTES
    try:
        return float(setting) * 1e9
    except ValueError:
        raise InputError(f"QSPR_CACHE_GB must be a number, not {setting!r}.") from None


def compute_cached(featurizer: Featurizer, molecules: Molecules) -> Computed:
    """All of a featurizer's values, computing only what the cache lacks."""
    names = featurizer.names()
    everything = range(len(molecules))
    entries = [[index] for index in everything] if featurizer.cached_singly else [list(everything)]
    values = np.empty((len(molecules), len(names)), np.float32)
    missing: dict[str, list[list[int]]] = {}
    for entry in entries:
        content = "\n".join([featurizer.fingerprint, *(molecules.smiles[i] for i in entry)])
        key = hashlib.sha256(content.encode()).hexdigest()
        if (found := _read(key)) is None:
            missing.setdefault(key, []).append(entry)
        else:
            values[entry] = found
    failures: dict[int, str] = {}
    for key, twins in missing.items():
        entry = twins[0]
        computed = featurizer.compute(molecules.take(entry), names)
        for twin in twins:
            values[twin] = to_float32(computed.values)
            failures |= {twin[index]: reason for index, reason in computed.failures.items()}
        if not computed.failures:
            _write(key, values[entry])
    return Computed(values, failures)


def _read(key: str) -> np.ndarray | None:
    path = cache_folder("features") / key
    try:
        with pa.input_stream(path, compression="lz4") as stream:
            values = np.load(io.BytesIO(stream.read()))
        os.utime(path)
    except (OSError, ValueError, EOFError):
        return None
    return values


def _write(key: str, values: np.ndarray) -> None:
    global _written_since_trim
    content = io.BytesIO()
    np.save(content, values)
    packed = pa.compress(content.getbuffer(), "lz4", asbytes=True)
    with suppress(OSError):  # a full or read-only cache costs time, never a run
        Folder(cache_folder("features")).write(key, packed)
        _written_since_trim += max(len(packed), BLOCK_BYTES)
        if _written_since_trim > size_cap() / 100:
            trim(size_cap())
            _written_since_trim = 0


def entries() -> dict[Path, os.stat_result]:
    found = {}
    for path in cache_folder("features").glob("*"):
        with suppress(FileNotFoundError):  # another process may be trimming
            found[path] = path.stat()
    return found


def trim(keep_bytes: float) -> None:
    """Delete the entries used longest ago, until the rest fit."""
    for path, status in sorted(entries().items(), key=lambda entry: -entry[1].st_mtime):
        keep_bytes -= max(status.st_size, BLOCK_BYTES)
        if keep_bytes < 0:
            path.unlink(missing_ok=True)
