"""Parquet files. The driver reads only their footers; a chunk is the address of its rows."""

import re
import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import accumulate
from posixpath import commonpath
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from qsprcore.errors import InputError
from qsprcore.tables.files import File, fingerprint
from qsprcore.tables.spans import Cursor, addressed
from qsprcore.tables.table import Loader, Table, check_same_columns, chunk_schema, text_schema

BATCH_ROWS = 8192
BUFFER_BYTES = 1 << 20
FOOTER_READERS = 8


class _Source(NamedTuple):
    """A file, the columns that its folders' names give, and the schema of the whole input."""

    file: File
    partition: dict[str, str]
    schema: pa.Schema

    def open(self) -> Cursor:
        with _as_parquet(self.file):
            stream = self.file.open(seekable=True)
            reader = pq.ParquetFile(stream, buffer_size=BUFFER_BYTES, pre_buffer=False)
        weakref.finalize(reader, stream.close)
        groups = range(reader.metadata.num_row_groups)
        sizes = (reader.metadata.row_group(group).num_rows for group in groups)

        def read_from(group: int) -> Iterator[pa.Table]:
            with _as_parquet(self.file):
                batches = reader.iter_batches(BATCH_ROWS, groups[group:], use_threads=False)
                yield from map(self._conformed, batches)

        return Cursor(str(self.file), [0, *accumulate(sizes)], read_from)

    def _conformed(self, batch: pa.RecordBatch) -> pa.Table:
        stored = dict(zip(chunk_schema(batch.schema).names, batch.columns, strict=True))
        columns = [
            stored[name]
            if name in stored
            else pa.repeat(unquote(self.partition.get(name, "")), batch.num_rows)
            for name in self.schema.names
        ]
        return pa.table(columns, names=self.schema.names).cast(self.schema)


class ParquetTable(Table):
    def __init__(self, name: str, files: Sequence[File]) -> None:
        with ThreadPoolExecutor(FOOTER_READERS) as pool:
            sizes, schemas = zip(*pool.map(_read_footer, files), strict=True)
        check_same_columns({str(f): s.names for f, s in zip(files, schemas, strict=True)})
        try:
            schema = pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(f"The files of {name} differ in a column's type: {error}") from error
        paths = [str(file).rpartition("://")[2] for file in files]
        shared = len(commonpath(paths))
        partitions = [dict(re.findall(r"/([^/=]+)=([^/]*)(?=/)", path[shared:])) for path in paths]
        keys = {key: None for partition in partitions for key in partition}
        added = text_schema(key for key in keys if key not in schema.names)
        super().__init__(name, pa.schema([*schema, *added]), sum(sizes))
        self._sizes = sizes
        self._sources = [_Source(*own, self.schema) for own in zip(files, partitions, strict=True)]
        self.files = [file.address for file in files]

    def fingerprint(self) -> str:
        return fingerprint([source.file for source in self._sources])

    def _loaders(self, rows: int) -> Iterator[tuple[int, Loader]]:
        return addressed(zip(self._sources, self._sizes, strict=True), rows)


def _read_footer(file: File) -> tuple[int, pa.Schema]:
    with _as_parquet(file), file.open(seekable=True) as stream:
        reader = pq.ParquetFile(stream)
        return reader.metadata.num_rows, chunk_schema(reader.schema_arrow)


@contextmanager
def _as_parquet(file: File) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"{file} is not a readable Parquet file: {error}") from error
