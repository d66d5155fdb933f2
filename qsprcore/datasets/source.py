"""Opening whatever a user names as data: a file, a frame or a data set."""

import re
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from qsprcore.datasets.card import Card, cards
from qsprcore.errors import InputError, look_up
from qsprcore.tables import Table, open_table


def open_source(
    source: Any, *, smiles: str | None = None, need_smiles: bool = True
) -> tuple[Table, Card | None]:
    """Open a data set by name, with its card, or anything that `open_table` takes.

    An existing file wins over a data set of the same name.
    """
    if not _is_name(source):
        return open_table(source, smiles=smiles, need_smiles=need_smiles), None
    card = look_up("file or data set", source, cards())
    if card.smiles is None:
        raise InputError(f"{card.id} is not a table of molecules: {card.title}.")
    smiles = smiles or card.smiles
    table = open_table(card.fetch(), smiles=smiles)
    if card.row_range or card.drop_marked:
        rows = table.read()
        if card.row_range:
            first, last = card.row_range
            rows = rows.slice(first - 1, last - first + 1)
        if card.drop_marked:
            rows = rows.filter(pc.equal(rows[card.drop_marked], ""))
        table = open_table(rows, smiles=smiles)
    table.name = card.id
    table.rows = card.rows or table.rows
    return table, card


def _is_name(source: Any) -> bool:
    if not isinstance(source, str) or not re.fullmatch(r"[\w-]{1,100}", source):
        return False
    # A folder named after a data set is more likely a run on it than data.
    return not (Path(source).is_file() if source in cards() else Path(source).exists())
