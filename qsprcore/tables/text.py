"""CSV, TSV and .smi files, streamed. Every cell is text, as typed.

Arrow reads a block whose lines are all plain rows of one width. Any other block is read row by
row, which can pad a short row and name the line of a broken one.
"""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from qsprcore.errors import InputError
from qsprcore.tables.files import File, fingerprint, open_text
from qsprcore.tables.header import filled, fitted
from qsprcore.tables.layout import SPACES, Layout, find_layout, split_words
from qsprcore.tables.smiles_column import looks_like_smiles
from qsprcore.tables.spans import Cursor, addressed
from qsprcore.tables.table import (
    Loader,
    RunAll,
    Table,
    carried,
    check_same_columns,
    text_schema,
    text_table,
)

BLOCK_CHARACTERS = 1 << 20


class _Source(NamedTuple):
    """A file, and the order of the whole input's columns."""

    layout: Layout
    names: list[str]

    def blocks(self) -> Iterator[pa.Table]:
        return (block.select(self.names) for block in _read_blocks(self.layout))

    def count_rows(self) -> int:
        return sum(map(len, self.blocks()))

    def open(self) -> Cursor:
        return Cursor(str(self.layout.file), [0], lambda _: self.blocks())


class TextTable(Table):
    """The driver streams a single file. Workers read several, once `survey` has counted them."""

    def __init__(self, name: str, files: Sequence[File], smiles: str | None) -> None:
        layouts = [find_layout(file, smiles) for file in files]
        check_same_columns({str(layout.file): layout.names for layout in layouts})
        estimates = [layout.estimated_rows for layout in layouts]
        rows = None if None in estimates else sum(filter(None, estimates))
        super().__init__(name, text_schema(layouts[0].names), rows)
        self._sources = [_Source(layout, self.schema.names) for layout in layouts]
        self._sizes: list[int] | None = None
        self.files = [file.address for file in files] if len(files) > 1 else []

    def survey(self, run_all: RunAll) -> None:
        if self.files:
            self._sizes = run_all(_Source.count_rows, self._sources)
            self.rows = sum(self._sizes)

    def fingerprint(self) -> str:
        return fingerprint([source.layout.file for source in self._sources])

    def _loaders(self, rows: int) -> Iterator[tuple[int, Loader]]:
        if self._sizes is not None:
            return addressed(zip(self._sources, self._sizes, strict=True), rows)
        return carried(chain.from_iterable(map(_Source.blocks, self._sources)), rows)


def _read_blocks(layout: Layout) -> Iterator[pa.Table]:
    with open_text(layout.file, layout.encoding) as stream:
        for _ in range(layout.skipped_lines):
            stream.readline()
        line = layout.skipped_lines + 1
        while block := stream.read(BLOCK_CHARACTERS) + stream.readline():
            block = block if block.endswith("\n") else f"{block}\n"
            lines = block.count("\n")
            if layout.separator == SPACES:
                table = _read_words(block, layout.names)
            else:
                table = _read_plain_block(block, lines, layout)
            if table is None:
                table, lines = _read_row_by_row(block, stream, line, layout)
            line += lines
            yield _without_empty_rows(table)


def _read_words(block: str, names: list[str]) -> pa.Table:
    """Fields that spaces separate. The last takes the rest of the line."""
    width = len(names)
    lines = pc.ascii_trim_whitespace(pc.split_pattern(pa.array([block]), "\n").flatten())
    if "|" in block:
        words = pa.array([split_words(line, width) for line in lines.to_pylist()])
    else:
        words = pc.ascii_split_whitespace(lines, max_splits=width - 1)
    padded = pc.list_slice(words, 0, width, return_fixed_size_list=True)
    return pa.table([pc.list_element(padded, i).fill_null("") for i in range(width)], names=names)


def _read_plain_block(block: str, lines: int, layout: Layout) -> pa.Table | None:
    """The block's rows, or None unless each of its lines is one row."""
    if _has_padded_quotes(block, layout):
        return None
    content = block.encode()
    width = len(layout.names)
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(
                use_threads=False, block_size=len(content) + 1, autogenerate_column_names=True
            ),
            arrow_csv.ParseOptions(delimiter=layout.separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                check_utf8=False, column_types={f"f{i}": pa.string() for i in range(width)}
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns, surplus = table.columns[:width], table.columns[width:]
    if (
        table.num_rows != lines
        or any(column.type != pa.null() for column in surplus)
        or columns[-1][-1].as_py().endswith("\n")  # the last line leaves a quote open
    ):
        return None
    blanks = [pa.repeat("", lines) for _ in range(width - len(columns))]
    return pa.Table.from_arrays(columns + blanks, names=layout.names)


def _read_row_by_row(
    block: str, stream: IO[str], first_line: int, layout: Layout
) -> tuple[pa.Table, int]:
    """The rows and the number of lines read: a quoted cell may run on past the block."""
    lines = io.StringIO(block).readlines()
    width, schema = len(layout.names), text_schema(layout.names)

    def supply() -> Iterator[str]:
        yield from lines
        for line in stream:
            lines.append(line)
            yield line

    padded = _has_padded_quotes(block, layout)
    reader = csv.reader(supply(), delimiter=layout.separator, skipinitialspace=padded)
    rows = []
    while (start := reader.line_num) < len(lines):
        try:
            row = next(reader)
            if '"' in lines[start] and any("\n" in cell for cell in row):
                _check_quotes(lines[start : reader.line_num], layout)
        except csv.Error as error:
            raise InputError(
                f"{layout.file}, line {first_line + start}, has a stray quote that would swallow "
                f'the rows below it: {lines[start].strip():.80}\nRemove it, or write it as "" '
                "inside a quoted cell."
            ) from error
        if len(row) != width and filled(row):
            row = fitted(row, width, f"{layout.file}, line {first_line + start},")
        if len(row) == width:
            rows.append(row)
    return text_table(rows, schema), len(lines)


def _has_padded_quotes(block: str, layout: Layout) -> bool:
    """Whether a space comes before an opening quote, which Arrow would take for text."""
    return '"' in block and f'{layout.separator} "' in block


def _check_quotes(lines: list[str], layout: Layout) -> None:
    """Raise `csv.Error` unless these lines are one row with a line break in a quoted cell."""
    next(csv.reader(lines, delimiter=layout.separator, skipinitialspace=True, strict=True))
    for line in lines[1:]:
        cells = line.replace('"', "").split(layout.separator)
        if len(cells) >= len(layout.names) and any(map(looks_like_smiles, cells)):
            raise csv.Error


def _without_empty_rows(table: pa.Table) -> pa.Table:
    empty = None
    for column in table.columns:
        blank = pc.or_(pc.equal(column, ""), pc.ascii_is_space(column))
        empty = blank if empty is None else pc.and_(empty, blank)
        if not pc.any(empty).as_py():
            return table
    return table.filter(pc.invert(empty))
