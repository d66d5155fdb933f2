"""What every input format becomes: a table that is read in chunks."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from unicodedata import normalize

import pyarrow as pa

from qsprcore.errors import InputError, unknown

Loader = Callable[[], pa.Table]
RunAll = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]

ROWS_PER_READ = 65_536


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows of a table. It pickles as those rows alone, or as their address."""

    index: int
    first_row: int
    rows: int
    load: Loader

    def read(self) -> pa.Table:
        return self.load()


class Table(ABC):
    """An input that is streamed. `open_table` makes one.

    Attributes
    ----------
    name
        What to call the input in a message.
    schema
        The schema of every chunk.
    smiles
        The name of the SMILES column; empty if none was needed and none was found.
    rows
        Exact for Parquet, SDF, workbooks, frames and short text files. Otherwise an estimate.
    files
        The absolute paths or URLs that `Chunk.read` opens; empty when chunks carry their rows.
    """

    def __init__(self, name: str, schema: pa.Schema, rows: int | None) -> None:
        self.name = name
        self.schema = schema
        self.rows = rows
        self.smiles = ""
        self.files: list[str] = []

    @abstractmethod
    def fingerprint(self) -> str:
        """A digest that changes when the content does."""

    @abstractmethod
    def _loaders(self, rows: int) -> Iterator[tuple[int, Loader]]:
        """The size of each chunk, and a picklable function that gives its rows."""

    def survey(self, run_all: RunAll) -> None:  # noqa: B027 (most formats need none)
        """Let a parallel map find out what is needed for workers to read `files` themselves."""

    def chunks(self, rows: int) -> Iterator[Chunk]:
        """The table in order, lazily. Every chunk but the last has exactly `rows` rows."""
        for index, (size, load) in enumerate(self._loaders(rows)):
            yield Chunk(index, index * rows, size, load)

    def read(self) -> pa.Table:
        """The whole table, in memory."""
        parts = [chunk.read() for chunk in self.chunks(ROWS_PER_READ)]
        return pa.concat_tables(parts) if parts else self.schema.empty_table()

    def column(self, typed_name: str) -> str:
        """The column that a user means, whatever the letter case and the padding."""
        names = self.schema.names
        if typed_name in names:
            return typed_name
        wanted = plain(typed_name)
        matches = [name for name in names if plain(name) == wanted]
        if not matches and f"{wanted}.2" in map(plain, names):
            matches = [name for name in names if plain(name).rpartition(".")[0] == wanted]
        if not matches:
            raise unknown("column", typed_name, names)
        if len(matches) > 1:
            raise InputError(
                f"{self.name} has {len(matches)} columns called {typed_name!r}. "
                f"Choose one of: {', '.join(matches)}."
            )
        return matches[0]


def plain(name: str) -> str:
    return " ".join(normalize("NFKC", name).split()).casefold()


def distinct_names(header: Sequence[str]) -> list[str]:
    """Column names without padding. A blank becomes `column_3`; repeats, `tm.1` and `tm.2`."""
    names = [" ".join(name.split()) or f"column_{i}" for i, name in enumerate(header, 1)]
    repeated = {name for name, count in Counter(names).items() if count > 1}
    taken = set(names)
    for i, name in enumerate(names):
        copy = 0
        while name in repeated and names[i] in taken:
            copy += 1
            names[i] = f"{name}.{copy}"
        taken.add(names[i])
    return names


def check_same_columns(names_by_file: Mapping[str, Sequence[str]]) -> None:
    (first, expected), *others = names_by_file.items()
    for file, names in others:
        if set(names) != set(expected):
            raise InputError(
                f"The files of one input need the same columns, but {first} has "
                f"{', '.join(expected):.200} and {file} has {', '.join(names):.200}."
            )


def chunk_schema(schema: pa.Schema) -> pa.Schema:
    """A typed source's schema without the forms that cannot be cut small, joined or searched."""

    def simple(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_dictionary(kind):
            return simple(kind.value_type)
        return pa.string() if kind in (pa.large_string(), pa.string_view()) else kind

    return pa.schema(zip(distinct_names(schema.names), map(simple, schema.types), strict=True))


def text_schema(names: Iterable[str]) -> pa.Schema:
    return pa.schema([(name, pa.string()) for name in names])


def text_table(rows: Sequence[Sequence[str]], schema: pa.Schema) -> pa.Table:
    """Rows that are as wide as the schema, as a table."""
    if not rows:
        return schema.empty_table()
    columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
    return pa.Table.from_arrays(columns, schema=schema)


def carried(parts: Iterable[pa.Table], rows: int) -> Iterator[tuple[int, Loader]]:
    """Cut a stream of tables into loaders of `rows` rows that carry their data with them."""
    pending = None
    for part in parts:
        pending = part if pending is None else pa.concat_tables([pending, part])
        while pending.num_rows >= rows:
            yield rows, partial(_unpack, pack(pending.slice(0, rows)))
            pending = pending.slice(rows)
    if pending is not None and pending.num_rows:
        yield pending.num_rows, partial(_unpack, pack(pending))


def pack(table: pa.Table) -> bytes:
    """The table's own rows. A pickled slice would drag its parent's buffers along."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table.combine_chunks())
    return sink.getvalue().to_pybytes()


def _unpack(packed: bytes) -> pa.Table:
    return pa.ipc.open_stream(packed).read_all()
