"""Tables that are in memory already: data frames, Arrow tables and workbooks."""

import hashlib
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from qsprcore.tables.table import ROWS_PER_READ, Loader, Table, carried, chunk_schema, pack


class MemoryTable(Table):
    def __init__(self, name: str, data: pa.Table) -> None:
        schema = chunk_schema(data.schema)
        super().__init__(name, schema, data.num_rows)
        self._data = data.rename_columns(schema.names).cast(schema)

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for start in range(0, self._data.num_rows, ROWS_PER_READ):
            digest.update(pack(self._data.slice(start, ROWS_PER_READ)))
        return digest.hexdigest()

    def read(self) -> pa.Table:
        return self._data

    def _loaders(self, rows: int) -> Iterator[tuple[int, Loader]]:
        return carried([self._data], rows)


def from_frame(frame: Any) -> pa.Table:
    """A pandas frame's columns, after its index if that has a name."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels:
        frame = frame.reset_index(levels)
    columns = [_from_series(series) for _, series in frame.items()]
    return pa.Table.from_arrays(columns, names=[str(name) for name in frame.columns])


def _from_series(series: Any) -> pa.Array:
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # mixed cells, such as 121.5 and "120-122"
        return pa.array(list(map(str, series)), pa.string(), mask=series.isna().to_numpy())
