"""Work that turns each row's molecule into columns, with one row out for each row in."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable

import pyarrow as pa

from qsprcore.errors import InputError
from qsprcore.molecules import Molecules, View, canonical_smiles, parse_all
from qsprcore.tables import Table

ERROR = "error"
FEWEST_CHUNKS = 8
SMALLEST_CHUNK = 256
MANY_CHUNKS = 250

Described = tuple[dict[str, pa.Array], dict[int, str]]


class MoleculeWork(ABC):
    """The engine's `RowWork`, less its `finish`."""

    smiles: str
    seconds: float

    @abstractmethod
    def describe(self, molecules: Molecules, rows: pa.Table) -> Described:
        """Columns with a value for each of `rows`, and by row the reasons for failures."""

    def views(self) -> list[View]:
        """What `describe` reads of the molecules, so that one parse can serve it."""
        return [canonical_smiles]

    def compute(self, rows: pa.Table) -> pa.Table:
        return self._table(rows, *parse_all(rows[self.smiles].to_pylist(), self.views()))

    def failed(self, rows: pa.Table, reason: str) -> pa.Table:
        return self._table(rows, parse_all([])[0], dict.fromkeys(range(len(rows)), reason))

    def _table(self, rows: pa.Table, molecules: Molecules, errors: dict[int, str]) -> pa.Table:
        columns, failures = self.describe(molecules, rows)
        reasons = map((failures | errors).get, range(len(rows)))
        return pa.table(columns | {ERROR: pa.array(reasons, pa.string(), size=len(rows))})


def chunk_size(table: Table, usual: int) -> int:
    """Smaller for a short table, to occupy several workers, and larger for a huge one.

    It never depends on the cluster, so that a run resumes on another, and cached features match.
    """
    rows, size = table.rows or usual * FEWEST_CHUNKS, usual
    smallest = min(SMALLEST_CHUNK, usual // 4 or 1)  # slow features repay smaller tasks
    while size > smallest and rows < size * FEWEST_CHUNKS:
        size //= 2
    return size * 4 if size > SMALLEST_CHUNK and rows > size * MANY_CHUNKS else size


def kinds_of(reasons: Iterable[str | None]) -> Counter[str]:
    """How often each kind of reason occurs. The kind is what stands before the colon."""
    return Counter(reason.partition(":")[0] for reason in reasons if reason)


def nothing_usable(table: Table, reasons: list[str]) -> InputError:
    if not reasons:
        return InputError(f"{table.name} has no rows.")
    [(kind, _)] = kinds_of(reasons).most_common(1)
    example = next(reason for reason in reasons if reason.startswith(kind))
    hint = f" Does {table.smiles!r} hold the SMILES? See --smiles." if "SMILES" in kind else ""
    return InputError(f"No row of {table.name} is usable. A typical reason: {example:.200}.{hint}")
