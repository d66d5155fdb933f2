"""Spreadsheets. The format cannot be streamed, but a sheet has a million rows at most."""

import io
from collections.abc import Sequence
from itertools import compress

import pyarrow as pa

from qsprcore.errors import InputError
from qsprcore.tables.files import File
from qsprcore.tables.header import SAMPLE_ROWS, filled, find_header
from qsprcore.tables.smiles_column import looks_like_smiles
from qsprcore.tables.table import check_same_columns, text_schema, text_table

Sheet = list[list[str]]


def read_workbooks(files: Sequence[File], smiles: str | None) -> pa.Table:
    tables = {str(file): _to_table(_find_sheet(file), smiles) for file in files}
    check_same_columns({file: table.column_names for file, table in tables.items()})
    names = tables[str(files[0])].column_names
    return pa.concat_tables(table.select(names) for table in tables.values())


def _to_table(rows: Sheet, smiles: str | None) -> pa.Table:
    header = find_header(rows[:SAMPLE_ROWS], smiles)
    return text_table(rows[header.first_data_row :], text_schema(header.names))


def _find_sheet(file: File) -> Sheet:
    """The one sheet with molecules, or else the first with anything."""
    sheets = {name: rows for name, rows in _read_sheets(file).items() if rows}
    if not sheets:
        raise InputError(f"{file} is empty.")
    with_molecules = list(compress(sheets, map(_has_molecules, sheets.values())))
    if len(with_molecules) > 1:
        raise InputError(
            f"{file} has molecules on several sheets: {', '.join(with_molecules)}. "
            "Save the one that you mean as a file of its own."
        )
    return sheets[(with_molecules or list(sheets))[0]]


def _has_molecules(rows: Sheet) -> bool:
    sample = rows[:SAMPLE_ROWS]
    hits = sum(any(len(cell) > 1 and looks_like_smiles(cell) for cell in row) for row in sample)
    return 4 * hits >= len(sample)


def _read_sheets(file: File) -> dict[str, Sheet]:
    """The visible sheets as text, without their empty rows."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    sheets = {}
    try:
        with file.open() as stream:
            book = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
        for sheet in book.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python()
                rows = (list(map(_as_text, row)) for row in cells)
                sheets[sheet.name] = [row for row in rows if filled(row)]
    except CalamineError as error:
        raise InputError(f"{file} is not a readable workbook: {error}.") from error
    return sheets


def _as_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:.15g}"  # the digits that a spreadsheet shows, and 7 rather than 7.0
