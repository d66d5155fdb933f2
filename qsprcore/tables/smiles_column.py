"""Finding the column that holds the structures."""

import re

import pyarrow as pa

from qsprcore.errors import InputError
from qsprcore.tables.table import Table, plain

SAMPLE_ROWS = 100
MAX_PARSED_LENGTH = 2000
MAX_NAME_WORDS = 4

_ATOM = r"\[[^\[\]\s]+\]|Cl|Br|[BCNOPSFIbcnops*]"
_SMILES = re.compile(rf"\s*((?:{_ATOM})(?:{_ATOM}|[-=#$:/\\().%\d<>])*+)(?:\s+\|.*\|)?\s*")
_SMILES_NAME = re.compile(r"(?!(not|no|invalid|bad|broken)[ _-]).*smiles.*|#? ?(smi|smile)")


def names_smiles(name: str) -> bool:
    """Whether a header says that its column holds SMILES."""
    return bool(_SMILES_NAME.fullmatch(plain(name))) and len(name.split()) <= MAX_NAME_WORDS


def looks_like_smiles(cell: str) -> bool:
    """Whether text is made of SMILES tokens. It may still be a bad molecule."""
    match = _SMILES.fullmatch(cell)
    if not match:
        return False
    # Aromatic atoms come in rings, which tells `c1ccccc1` from the words `No` and `bp`.
    letters = re.sub(r"\[.*?\]|Cl|Br", "C", match[1])
    if letters != letters.upper():
        return len(re.findall(r"\d", letters)) > 1
    return letters.isupper()


def find_smiles_column(table: Table, *, required: bool) -> str:
    """The one column of SMILES, by its name or else by its content; empty if not `required`."""
    first = next(table.chunks(SAMPLE_ROWS), None)
    sample = first.read() if first else table.schema.empty_table()
    names = [field.name for field in table.schema if is_text(field.type)]
    candidates = [name for name in names if plain(name) == "smiles"]
    if not candidates:
        named = [name for name in names if names_smiles(name)]
        candidates = (
            [name for name in named if _holds_molecules(sample[name])]
            or [name for name in names if _holds_molecules(sample[name])]
            or named
        )
    if candidates and all(sample[name] == sample[candidates[0]] for name in candidates):
        return candidates[0]
    if not required:
        return ""
    if candidates:
        raise InputError(
            f"{table.name} has several columns of SMILES: {', '.join(candidates)}. "
            "Choose one with --smiles."
        )
    raise InputError(
        f"{table.name} has no column of SMILES. Its columns are: "
        f"{', '.join(table.schema.names):.300}. Name the right one with --smiles."
    )


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.null())


def _holds_molecules(column: pa.ChunkedArray) -> bool:
    from rdkit import Chem, rdBase

    cells = [cell.strip() for cell in column.to_pylist() if cell and cell.strip()]
    likely = [cell for cell in cells if len(cell) < MAX_PARSED_LENGTH and looks_like_smiles(cell)]
    # Grades and flags such as B, C, N and F are SMILES too.
    if all(len(cell) == 1 for cell in likely):
        return False
    with rdBase.BlockLogs():
        parsed = sum(Chem.MolFromSmiles(cell, sanitize=False) is not None for cell in likely)
    return 2 * parsed >= len(cells)
