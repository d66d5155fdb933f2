"""A folder on a disk or behind any fsspec URL, whose files appear whole or not at all."""

import json
import os
import uuid
from pathlib import Path
from typing import Any

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq

from qsprcore.errors import InputError, missing_extra


def locate(location: str | os.PathLike[str]) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system of a path or URL, and the absolute path within it."""
    try:
        return fsspec.url_to_fs(os.fspath(location))
    except (ImportError, ValueError) as error:
        if str(location).startswith("s3://"):
            raise missing_extra("S3 storage", "s3") from error
        raise InputError(f"Cannot open {location}: {error}") from error


class Folder:
    """Pickles as its absolute address, so a worker opens it with its own credentials."""

    def __init__(self, location: "str | os.PathLike[str] | Folder") -> None:
        self.fs, self.path = locate(str(location) if isinstance(location, Folder) else location)
        self.is_local = "file" in self.fs.protocol

    def __str__(self) -> str:
        return self.path if self.is_local else self.fs.unstrip_protocol(self.path)

    def __reduce__(self) -> tuple[type["Folder"], tuple[str]]:
        return Folder, (str(self),)

    def __truediv__(self, name: str) -> "Folder":
        return Folder(f"{self}/{name}")

    def names(self) -> list[str]:
        """The entries of the folder, sorted; none if it does not exist."""
        self.fs.invalidate_cache(self.path)
        if not self.fs.isdir(self.path):
            return []
        return sorted(Path(entry).name for entry in self.fs.ls(self.path, detail=False))

    def has(self, name: str) -> bool:
        self.fs.invalidate_cache(self.path)
        return self.fs.exists(f"{self.path}/{name}")

    def remove(self, name: str) -> None:
        if self.has(name):
            self.fs.rm(f"{self.path}/{name}", recursive=True)

    def read(self, name: str) -> bytes:
        return self.fs.cat_file(f"{self.path}/{name}")

    def write(self, name: str, content: bytes | memoryview) -> None:
        target = f"{self.path}/{name}"
        if not self.is_local:  # an object store shows an upload only once it is complete
            self.fs.pipe_file(target, bytes(content))
            return
        final = Path(target)
        final.parent.mkdir(parents=True, exist_ok=True)
        # The leading dot hides the draft from readers of a Parquet folder.
        draft = final.with_name(f".{final.name}.{uuid.uuid4().hex}.tmp")
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)

    def read_json(self, name: str) -> Any:
        return json.loads(self.read(name))

    def write_json(self, name: str, value: Any) -> None:
        self.write(name, json.dumps(value, indent=2, allow_nan=False).encode() + b"\n")

    def read_parquet(self, name: str, columns: list[str] | None = None) -> pa.Table:
        return pq.ParquetFile(pa.BufferReader(self.read(name))).read(columns, use_threads=False)

    def write_parquet(self, name: str, table: pa.Table) -> None:
        sink = pa.BufferOutputStream()
        # Dictionaries cost much time on measured or predicted numbers, and save nothing.
        repetitive = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
        pq.write_table(table, sink, use_dictionary=repetitive)
        self.write(name, memoryview(sink.getvalue()))
