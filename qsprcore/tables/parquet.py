"""Parquet files. The driver reads only their footers; a chunk is the address of its rows."""

import re
import weakref
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from posixpath import commonpath
from threading import local
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from qsprcore.errors import InputError
from qsprcore.tables.files import File, fingerprint
from qsprcore.tables.table import Loader, Table, check_same_columns, chunk_schema, text_schema

BATCH_ROWS = 8192
BUFFER_BYTES = 1 << 20
FOOTER_READERS = 8

_last_read = local()


class Span(NamedTuple):
    """Rows `start` to `stop` of a file, and the columns that its folders' names give."""

    file: File
    start: int
    stop: int
    partition: dict[str, str]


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
        self._spans = [
            Span(file, 0, size, dict(re.findall(r"/([^/=]+)=([^/]*)(?=/)", path[shared:])))
            for file, size, path in zip(files, sizes, paths, strict=True)
        ]
        keys = {key: None for span in self._spans for key in span.partition}
        added = text_schema(key for key in keys if key not in schema.names)
        super().__init__(name, pa.schema([*schema, *added]), sum(sizes))
        self.files = [file.address for file in files]

    def fingerprint(self) -> str:
        return fingerprint([span.file for span in self._spans])

    def _loaders(self, rows: int) -> Iterator[tuple[int, Loader]]:
        spans, size = [], 0
        for whole in self._spans:
            start = 0
            while start < whole.stop:
                stop = min(whole.stop, start + rows - size)
                spans.append(whole._replace(start=start, stop=stop))
                size, start = size + stop - start, stop
                if size == rows:
                    yield size, partial(_read_spans, spans, self.schema)
                    spans, size = [], 0
        if spans:
            yield size, partial(_read_spans, spans, self.schema)


class _Cursor:
    """A place in an open file.

    A row group can only be decoded from its start, and often holds a million rows. So each thread
    keeps its place between chunks, and passes through a group once rather than once per chunk.
    """

    def __init__(self, file: File) -> None:
        self.file = file
        stream = file.open(seekable=True)
        weakref.finalize(self, stream.close)
        self._reader = pq.ParquetFile(stream, buffer_size=BUFFER_BYTES, pre_buffer=False)
        footer = self._reader.metadata
        sizes = (footer.row_group(group).num_rows for group in range(footer.num_row_groups))
        self._group_starts = [0, *accumulate(sizes)]
        self._seek(0)

    def _seek(self, group: int) -> None:
        groups = range(group, len(self._group_starts) - 1)
        self._batches = self._reader.iter_batches(BATCH_ROWS, groups, use_threads=False)
        self._batch = pa.record_batch([])
        self._batch_start = self._group_starts[group]

    def read(self, start: int, stop: int) -> pa.Table:
        if stop > self._group_starts[-1]:
            raise ValueError("it has changed while it was being read.")
        group = bisect_right(self._group_starts, start) - 1
        if start < self._batch_start or self._group_starts[group] > self._batch_end:
            self._seek(group)
        parts = []
        while start < stop:
            if start < self._batch_end:
                parts.append(self._batch.slice(start - self._batch_start, stop - start))
                start += parts[-1].num_rows
            else:
                self._batch_start, self._batch = self._batch_end, next(self._batches)
        return pa.Table.from_batches(parts)

    @property
    def _batch_end(self) -> int:
        return self._batch_start + self._batch.num_rows


def _read_spans(spans: list[Span], schema: pa.Schema) -> pa.Table:
    return pa.concat_tables(_read_span(span, schema) for span in spans).combine_chunks()


def _read_span(span: Span, schema: pa.Schema) -> pa.Table:
    cursor = vars(_last_read).pop("cursor", None)  # one that fails is not used again
    with _as_parquet(span.file):
        if cursor is None or cursor.file != span.file:
            cursor = _Cursor(span.file)
        table = cursor.read(span.start, span.stop)
    _last_read.cursor = cursor
    stored = dict(zip(chunk_schema(table.schema).names, table.columns, strict=True))
    columns = [
        stored[name]
        if name in stored
        else pa.repeat(unquote(span.partition.get(name, "")), table.num_rows)
        for name in schema.names
    ]
    return pa.table(columns, names=schema.names).cast(schema)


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
