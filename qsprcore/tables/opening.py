"""One way in for every format."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa

from qsprcore.errors import InputError
from qsprcore.tables.files import File, find_files, shown
from qsprcore.tables.layout import SMILES_SUFFIXES
from qsprcore.tables.memory import MemoryTable, from_frame
from qsprcore.tables.parquet import ParquetTable
from qsprcore.tables.sdf import SdfTable
from qsprcore.tables.smiles_column import find_smiles_column, is_text
from qsprcore.tables.table import Table
from qsprcore.tables.text import TextTable
from qsprcore.tables.workbook import read_workbooks

Reader = Callable[[str, Sequence[File], str | None], Table]

FORMATS: dict[tuple[str, ...], Reader] = {
    (".csv", ".tsv", ".tab", ".txt", *SMILES_SUFFIXES): TextTable,
    (".sdf", ".sd", ".mol"): lambda name, files, _: SdfTable(name, files),
    (".parquet", ".pq", ".parq"): lambda name, files, _: ParquetTable(name, files),
    (".xlsx", ".xlsm", ".xls", ".ods"): (
        lambda name, files, smiles: MemoryTable(name, read_workbooks(files, smiles))
    ),
}
_READERS = {suffix: reader for suffixes, reader in FORMATS.items() for suffix in suffixes}


def open_table(source: Any, *, smiles: str | None = None, need_smiles: bool = True) -> Table:
    """Open an input for streaming.

    Parameters
    ----------
    source
        A path, folder, glob or fsspec URL of CSV, TSV, .smi, SDF, workbook or Parquet files, or a
        pandas frame or an Arrow table. Text and SDF may be gzipped. An unknown suffix means text.
    smiles
        The name of the SMILES column. By default it is found by its name or its content.
    need_smiles
        Whether a table without one clear SMILES column is an error.
    """
    table = _open(source, smiles)
    if table.rows == 0:
        raise InputError(f"{table.name} has no rows of data.")
    if smiles is not None:
        table.smiles = table.column(smiles)
        kind = table.schema.field(table.smiles).type
        if not is_text(kind):
            raise InputError(f"Column {table.smiles!r} of {table.name} holds {kind}, not SMILES.")
    elif not table.smiles:
        table.smiles = find_smiles_column(table, required=need_smiles)
    return table


def _open(source: Any, smiles: str | None) -> Table:
    if isinstance(source, pa.Table):
        return MemoryTable("the Arrow table", source)
    if isinstance(source, str | os.PathLike):
        return _open_files(os.fspath(source), smiles)
    import pandas as pd

    if isinstance(source, pd.DataFrame):
        return MemoryTable("the data frame", from_frame(source))
    raise InputError(
        f"Cannot read a {type(source).__name__}. Give a path, a URL, a frame or an Arrow table."
    )


def _open_files(location: str, smiles: str | None) -> Table:
    if not location.strip():
        raise InputError("The name of the input is empty.")
    files = find_files(location, _READERS)
    location = shown(location)
    examples = {_READERS.get(file.suffix, TextTable): file for file in files}
    if len(examples) > 1:
        raise InputError(
            f"{location} mixes formats, as in {' and '.join(map(str, examples.values()))}. "
            f"Choose one with a pattern such as '*{files[0].suffix}'."
        )
    (reader,) = examples
    return reader(location, files, smiles)
