"""SD files. The driver only cuts them into records; whoever reads a chunk does the chemistry."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import pyarrow as pa

from qsprcore.errors import InputError
from qsprcore.tables.files import File, fingerprint, open_text, read_head
from qsprcore.tables.table import Loader, Table, distinct_names, plain, text_schema, text_table

BLOCK_CHARACTERS = 1 << 20
MAX_RECORD_CHARACTERS = 1 << 26
UNREADABLE = "[unreadable-molblock]"

_RECORD_END = re.compile(r"\n\$\$\$\$[ \t]*\n")
_FIELD_NAME = re.compile(r"\n>[^<\n]*<([^\n]*)>[^\n]*")
_OWN_SMILES = re.compile(r"((pubchem|canonical|isomeric)[ _])?smiles")


class SdfTable(Table):
    """The columns are the SMILES, the record's title and every data field."""

    def __init__(self, name: str, files: Sequence[File]) -> None:
        self._encodings = {file: read_head(file).encoding for file in files}
        # A field may first appear in the last record, so the schema takes one pass over them all.
        found: dict[str, None] = {}
        rows = 0
        for record in self._records():
            found.update(dict.fromkeys(_FIELD_NAME.findall(record)))
            rows += 1
        self._fields = list(found)
        own = [field for field in found if _OWN_SMILES.fullmatch(plain(field))]
        self._smiles_field = min(own, key=len, default=None)
        if self._smiles_field:
            self._fields.remove(self._smiles_field)
        title = "title" if "name" in map(plain, found) else "name"
        names = distinct_names([self._smiles_field or "smiles", title, *self._fields])
        super().__init__(name, text_schema(names), rows)
        self.smiles = names[0]

    def fingerprint(self) -> str:
        return fingerprint(list(self._encodings))

    def _loaders(self, rows: int) -> Iterator[tuple[int, Loader]]:
        records = self._records()
        while batch := list(islice(records, rows)):
            yield len(batch), partial(_parse, batch, self._smiles_field, self._fields, self.schema)

    def _records(self) -> Iterator[str]:
        for file, encoding in self._encodings.items():
            # Records are often pasted together from sources with different encodings.
            with open_text(file, encoding, errors="backslashreplace") as stream:
                rest = ""
                while block := stream.read(BLOCK_CHARACTERS):
                    *records, rest = _RECORD_END.split(rest + block)
                    yield from records
                    if len(rest) > MAX_RECORD_CHARACTERS:
                        raise InputError(f"{file} is no SD file: no $$$$ line ends its records.")
                if rest.strip():
                    yield rest.rstrip().removesuffix("$$$$")


def _parse(
    records: list[str], smiles_field: str | None, fields: list[str], schema: pa.Schema
) -> pa.Table:
    rows = []
    for record in records:
        molblock, *data = _FIELD_NAME.split(record)
        values: dict[str | None, str] = {}
        for field, text in zip(data[::2], data[1::2], strict=True):
            values[field] = f"{values.get(field, '')}{text}".strip("\n")
        smiles = values.get(smiles_field, "").strip() or _to_smiles(molblock)
        title = molblock.partition("\n")[0]
        rows.append([smiles, title, *(values.get(field, "") for field in fields)])
    return text_table(rows, schema)


def _to_smiles(molblock: str) -> str:
    from rdkit import Chem, rdBase

    with rdBase.BlockLogs():
        # Bad chemistry is written as it stands, so that parsing it later gives RDKit's reason.
        molecule = Chem.MolFromMolBlock(molblock) or Chem.MolFromMolBlock(molblock, sanitize=False)
        try:
            return UNREADABLE if molecule is None else Chem.MolToSmiles(molecule)
        except (RuntimeError, ValueError):
            return UNREADABLE
