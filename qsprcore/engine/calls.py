"""Calls and shared values as bytes, which only the driver and a child process ever unpickle."""

import io
import os
import pickle
import tempfile
import uuid
import weakref
from collections.abc import Callable, Iterable, MutableMapping
from dataclasses import dataclass
from typing import Any, ClassVar

import cloudpickle

from qsprcore.errors import QsprError

ALIGNMENT = 64
KEPT_PARCELS = 32
KEPT_BYTES = 2**30


@dataclass(frozen=True)
class Label:
    """Names a parcel, and says where its pickle and each of its arrays lie in it."""

    key: str
    spans: tuple[tuple[int, int], ...]

    @property
    def size(self) -> int:
        return self.spans[-1][1]


class Parcel:
    """A pickled value in a nameless temporary file, which a node's children all map.

    A matrix is thus in memory once per worker, and a killed process leaves nothing behind.
    """

    here: ClassVar[MutableMapping[str, "Parcel"]] = weakref.WeakValueDictionary()

    def __init__(self, label: Label, pieces: Iterable[tuple[int, bytes | memoryview]]) -> None:
        self.label = label
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        for offset, piece in pieces:
            self.file.seek(offset)
            self.file.write(piece)
        self.file.truncate(label.size)
        Parcel.here[label.key] = self

    @classmethod
    def of(cls, value: Any) -> "Parcel":
        buffers: list[pickle.PickleBuffer] = []
        stream = cloudpickle.dumps(value, protocol=5, buffer_callback=buffers.append)
        parts = [memoryview(stream), *(buffer.raw() for buffer in buffers)]
        spans, start = [], 0
        for part in parts:
            spans.append((start, start + len(part)))
            start += len(part) + -len(part) % ALIGNMENT
        label = Label(uuid.uuid4().hex, tuple(spans))
        return cls(label, zip((start for start, _ in spans), parts, strict=True))

    def read(self, offset: int, size: int) -> bytes:
        return os.pread(self.file.fileno(), size, offset)


def surplus(labels: list[Label], needed: int) -> list[Label]:
    """Which of `labels`, oldest first, to forget. The last `needed` are always kept."""
    total, count = sum(label.size for label in labels), 0
    while count < len(labels) - needed and (
        total > KEPT_BYTES or len(labels) - count > KEPT_PARCELS
    ):
        total -= labels[count].size
        count += 1
    return labels[:count]


@dataclass(frozen=True)
class Shared:
    """Stands for a value in the arguments of a call, at any depth. Made by `Cluster.share`.

    A child unpickles the value once and hands it to many calls, so they must not change it.
    """

    label: Label
    on_release: Callable[[str], None] | None = None

    def release(self) -> None:
        """Free the value everywhere. No unfinished task may still need it."""
        if self.on_release:
            self.on_release(self.label.key)


class _CallPickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.labels: dict[str, Label] = {}

    def persistent_id(self, value: Any) -> str | None:
        if not isinstance(value, Shared):
            return None
        self.labels[value.label.key] = value.label
        return value.label.key


@dataclass(frozen=True)
class Call:
    pickled: bytes
    labels: tuple[Label, ...]

    @classmethod
    def of(cls, function: Callable[..., Any], *arguments: Any) -> "Call":
        file = io.BytesIO()
        pickler = _CallPickler(file)
        pickler.dump((function, arguments))
        return cls(file.getvalue(), tuple(pickler.labels.values()))


@dataclass(frozen=True)
class Crashed:
    """The result of a task whose process keeps dying."""

    reason: str


def as_outcome(result: Any) -> bytes:
    return cloudpickle.dumps((result, None))


def result_of(outcome: bytes) -> Any:
    """What the call returned, or raise what it raised."""
    result, trace = pickle.loads(outcome)
    if trace is None:
        return result
    if not isinstance(result, QsprError):
        result.add_note(trace)
    raise result
