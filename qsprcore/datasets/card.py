"""What a data set is, whose it is, and how to read it. Each card is a TOML file in `datasets/`."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from qsprcore.datasets.download import check, download
from qsprcore.paths import bundled


@dataclass(frozen=True, kw_only=True)
class Card:
    """One data set.

    Attributes
    ----------
    id
        The name that users type: the stem of the card's file.
    file, url, sha256
        The file. One without a `url` is bundled.
    rows
        The number of rows after the selection; None if unknown or the file is no table.
    smiles, target
        Columns. A library has no target, and a file that is no table has neither.
    unit, model_unit
        The unit of the target column, and the unit in which a model is trained.
    name
        A short name of the property, for a model's columns.
    row_range
        The first and last data row to keep, from 1.
    drop_marked
        A column whose filled cells mark the rows to leave out.
    """

    id: str
    title: str
    source: str
    credit: str
    licence: str
    file: str
    sha256: str
    url: str | None = None
    caveats: list[str] = field(default_factory=list)
    rows: int | None = None
    smiles: str | None = None
    target: str | None = None
    unit: str | None = None
    model_unit: str | None = None
    name: str | None = None
    row_range: list[int] | None = None
    drop_marked: str | None = None

    def fetch(self) -> Path:
        """The file on this machine, with its checksum verified. It is downloaded only once."""
        if self.url is None:
            return check(bundled("datasets") / self.file, self.sha256)
        return download(self.file, self.url, self.sha256)


def cards() -> dict[str, Card]:
    """Every data set, by the name that users type."""
    paths = sorted(bundled("datasets").glob("*.toml"), key=lambda path: path.stem)
    return {
        path.stem: Card(id=path.stem, **tomllib.loads(path.read_text("utf-8"))) for path in paths
    }
