"""Chunks that are only the address of their rows, so that a worker reads them for itself."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from threading import local
from typing import NamedTuple, Protocol

import pyarrow as pa

from qsprcore.errors import InputError
from qsprcore.tables.table import Loader

_last_read = local()


class Source(Protocol):
    """One file of an input. It is picklable, and equal to its copies."""

    def open(self) -> "Cursor": ...


class Span(NamedTuple):
    source: Source
    start: int
    stop: int


class Cursor:
    """A place in an open file that can be entered only at certain rows.

    A text file or a row group can only be decoded from its start, and often holds a million rows.
    So each thread keeps its place between chunks, and passes through once, not once per chunk.

    Parameters
    ----------
    entries
        The rows at which reading can start, ascending from 0.
    read_from
        Gives the file's rows in batches, from the entry with that index on.
    """

    def __init__(
        self, name: str, entries: Sequence[int], read_from: Callable[[int], Iterator[pa.Table]]
    ) -> None:
        self._name, self._entries, self._read_from = name, entries, read_from
        self._enter(0)

    def _enter(self, entry: int) -> None:
        self._batches = self._read_from(entry)
        self._batch, self._batch_start = pa.table({}), self._entries[entry]

    def read(self, start: int, stop: int) -> pa.Table:
        entry = bisect_right(self._entries, start) - 1
        if start < self._batch_start or self._entries[entry] > self._batch_end:
            self._enter(entry)
        parts = []
        while start < stop:
            if start < self._batch_end:
                parts.append(self._batch.slice(start - self._batch_start, stop - start))
                start += parts[-1].num_rows
            elif (batch := next(self._batches, None)) is not None:
                self._batch_start, self._batch = self._batch_end, batch
            else:
                raise InputError(f"{self._name} has changed while it was being read.")
        return pa.concat_tables(parts)

    @property
    def _batch_end(self) -> int:
        return self._batch_start + self._batch.num_rows


def addressed(sizes: Iterable[tuple[Source, int]], rows: int) -> Iterator[tuple[int, Loader]]:
    """Cut files with known numbers of rows into loaders of `rows` rows."""
    spans, size = [], 0
    for source, total in sizes:
        start = 0
        while start < total:
            stop = min(total, start + rows - size)
            spans.append(Span(source, start, stop))
            size, start = size + stop - start, stop
            if size == rows:
                yield size, partial(_read_spans, spans)
                spans, size = [], 0
    if spans:
        yield size, partial(_read_spans, spans)


def _read_spans(spans: list[Span]) -> pa.Table:
    return pa.concat_tables(map(_read_span, spans)).combine_chunks()


def _read_span(span: Span) -> pa.Table:
    source, cursor = vars(_last_read).pop("place", (None, None))  # one that fails is not reused
    if source != span.source:
        cursor = span.source.open()
    table = cursor.read(span.start, span.stop)
    _last_read.place = span.source, cursor
    return table
