"""Telling titles, the header and the data apart in the first rows of a sheet or a text file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from qsprcore.errors import InputError
from qsprcore.tables.smiles_column import looks_like_smiles, names_smiles
from qsprcore.tables.table import distinct_names, plain

Row = Sequence[str]

SAMPLE_ROWS = 1000

COMMENT = re.compile(r"\s*(#|//|[*%!](\s|$)|\*\*)")
_NUMBER = re.compile(r"\s*[-+\u2212]?[\d.,]*\d([eE][-+]?\d+)?\s*")
_PLACEHOLDER = re.compile(r"(?i)\W*(n\W?[ad]|nan|null|none|dec)?\W*|.*\d\W*")
_USUAL_NAME = re.compile(
    r"(.*[ _])?(id|name|cas|mol(ecule)?|structure|compound|species|substance|chemical|solvent)s?"
)


@dataclass(frozen=True)
class Header:
    names: list[str]
    first_data_row: int
    written: bool


def find_header(rows: Sequence[Row], smiles: str | None) -> Header:
    """The column names, and where the data starts.

    A row above the first molecule is the header only on evidence: it names the SMILES column or
    another usual one, or has words above a column of numbers. Otherwise it is kept as data, since
    it may be a molecule with a typing error. `smiles` is the name that the user gave, if any.
    """

    def names_structures(cell: str) -> bool:
        return names_smiles(cell) or (smiles is not None and plain(cell) == plain(smiles))

    hits = [[i for i, cell in enumerate(row) if looks_like_smiles(cell)] for row in rows]
    counts = Counter(i for found in hits for i in found)
    column = max(counts, key=counts.__getitem__, default=None)
    molecules = [i for i, found in enumerate(hits) if column in found]
    data = [rows[i] for i in molecules] or [row for row in rows if filled(row)]
    width = Counter(map(len, data)).most_common(1)[0][0]
    above = [i for i in range(molecules[0] + 1 if molecules else len(rows)) if filled(rows[i])]

    def fit(i: int) -> tuple[bool, int, int]:
        """A header is as wide as the data, and fuller than a title."""
        return not COMMENT.match(rows[i][0]), filled(rows[i][:width]), -abs(len(rows[i]) - width)

    # A title may speak of SMILES too, but in a sentence, and it does not span the columns.
    named = [
        i
        for i in above
        if any(map(names_structures, rows[i])) and filled(rows[i]) >= min(width, 2, filled(data[0]))
    ]
    if len(molecules) > 1 and not {"smiles", plain(smiles or "smiles")} & {*map(plain, data[0])}:
        named = [i for i in named if i != molecules[0]]  # a molecule, with a remark about SMILES
    if named:
        at = max(reversed(named), key=lambda i: (fit(i)[1:], "smiles" in map(plain, rows[i])))
        return _written(rows, at)
    if not molecules:
        return _written(rows, max(above, key=fit))
    start = above.pop()
    likely = [i for i in above if len(rows[i]) >= width and _reads_as_header(rows[i], data)]
    if likely:
        return _written(rows, max(reversed(likely), key=fit))
    for i in reversed(above):
        if COMMENT.match(rows[i][0]):
            break
        start = i
    names = [""] * max(map(len, data))
    mostly_molecules = [i for i, count in counts.items() if 2 * count > len(molecules)]
    if len(mostly_molecules) == 1:
        names[mostly_molecules[0]] = "smiles"
    return Header(distinct_names(names), start, written=False)


def _written(rows: Sequence[Row], at: int) -> Header:
    first, *others = rows[at]
    names = distinct_names([re.sub(r"^#\s*(?=[A-Za-z])", "", first), *others])
    return Header(names, at + 1, written=True)


def _reads_as_header(row: Row, data: Sequence[Row]) -> bool:
    if any(_USUAL_NAME.fullmatch(plain(cell)) for cell in row):
        return True
    return not any(map(_NUMBER.fullmatch, row)) and any(
        not _PLACEHOLDER.fullmatch(cell)
        and 2 * sum(bool(_NUMBER.fullmatch(other[i])) for other in data if i < len(other))
        > len(data)
        for i, cell in enumerate(row)
    )


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def fitted(row: Row, width: int, where: str) -> list[str]:
    """A row of `width` cells. Cells left off the end are blank; surplus ones would shift data."""
    if filled(row[width:]):
        raise InputError(
            f"{where} has {len(row)} cells, but the table has {width} columns: {list(row)!r:.150}. "
            "Put quotes around a cell that holds the separator, or name every column."
        )
    return [*row[:width], *[""] * (width - len(row))]
