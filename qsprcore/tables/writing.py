"""CSV for people and their spreadsheets."""

import gzip
import json
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from qsprcore.errors import InputError
from qsprcore.storage import locate
from qsprcore.tables.table import chunk_schema

GZIP_LEVEL = 3

_FORMULA = r"^\s*[-=+@]|^[\t\r]"
_HARMLESS = r"^\s*[-+]([\d.,]+([eE][-+]?\d+)?)?\s*$"


def write_csv(tables: Iterable[pa.Table], destination: str) -> None:
    """Stream tables of one schema to a path or URL, gzipped if that ends in `.gz`.

    The file appears whole or not at all. Text that a spreadsheet would run as a formula gets a
    leading apostrophe; signed numbers do not.
    """
    with _whole_file(str(destination)) as file:
        zipped = str(destination).lower().endswith(".gz")
        with gzip.GzipFile("", "wb", GZIP_LEVEL, file, 0) if zipped else nullcontext(file) as sink:
            for index, table in enumerate(tables):
                text = pa.BufferOutputStream()
                options = arrow_csv.WriteOptions(include_header=index == 0)
                arrow_csv.write_csv(_for_spreadsheets(table), text, options)
                sink.write(text.getvalue().to_pybytes())


@contextmanager
def _whole_file(destination: str) -> Iterator[IO[bytes]]:
    fs, path = locate(destination)
    if fs.isdir(path):
        raise InputError(f"{destination} is a folder. Give the name of a file to write.")
    folder, _, name = path.rpartition("/")
    draft = f"{folder}/.{name}.{uuid.uuid4().hex}.tmp"
    if "file" in fs.protocol:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    try:
        with fs.open(draft, "wb") as file:
            yield file
        fs.mv(draft, path)
    finally:
        if fs.exists(draft):
            fs.rm_file(draft)


def _for_spreadsheets(table: pa.Table) -> pa.Table:
    columns = []
    for column, kind in zip(table.columns, chunk_schema(table.schema).types, strict=True):
        if pa.types.is_nested(kind) or kind in (pa.binary(), pa.large_binary()):
            cells = column.to_pylist()
            texts = [None if cell is None else json.dumps(cell, default=str) for cell in cells]
            columns.append(pa.array(texts, pa.string()))
        else:
            columns.append(_inert(column.cast(kind)) if kind == pa.string() else column)
    return pa.table(columns, names=_inert(pa.array(table.column_names)).to_pylist())


def _inert(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    risky = pc.match_substring_regex(texts, _FORMULA)
    if not pc.any(risky).as_py():
        return texts
    risky = pc.and_not(risky, pc.match_substring_regex(texts, _HARMLESS))
    return pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)
