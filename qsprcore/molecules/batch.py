"""A batch of valid molecules, and what features and the domain need to know of them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rdkit import Chem, rdBase

from qsprcore.errors import MoleculeError
from qsprcore.molecules.parsing import canonical_smiles, parse, skeleton, tidy
from qsprcore.molecules.views import (
    Environments,
    View,
    count_elements,
    graph,
    mass,
    morgan,
    outline,
)


class Molecules:
    """Holds views of molecules: RDKit's own objects are slow to keep and to free in bulk.

    A view that `parse_all` was not asked for still works, at the cost of another parse.

    Attributes
    ----------
    texts
        The SMILES as given.
    rows
        The position of each among the cells that were parsed.
    """

    def __init__(self, texts: list[str], rows: Sequence[int], views: dict[View, list]) -> None:
        self.texts = texts
        self.rows = np.asarray(rows, dtype=np.intp)
        self._views = views

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, indices: Sequence[int]) -> "Molecules":
        def picked(values: Any) -> list:
            return [values[index] for index in indices]

        views = {view: picked(values) for view, values in self._views.items()}
        return Molecules(picked(self.texts), picked(self.rows), views)

    def by_row(self, reasons: dict[int, str]) -> dict[int, str]:
        """Reasons by molecule, as reasons by cell."""
        return {int(self.rows[index]): reason for index, reason in reasons.items()}

    def positions(self, cells: int, without: Iterable[int] = ()) -> pa.Array:
        """For each cell its molecule's index, or null: `take` with it gives one row per cell."""
        positions = np.full(cells, -1)
        positions[self.rows] = np.arange(len(self))
        positions[list(without)] = -1
        return pa.array(positions, mask=positions < 0)

    def _view(self, view: View) -> list:
        if view not in self._views:
            self._views |= parse_all(self.texts, [view])[0]._views
        return self._views[view]

    def _outline(self, field: int, dtype: type) -> np.ndarray:
        return np.array([fields[field] for fields in self._view(outline)], dtype)

    @property
    def graphs(self) -> list[Chem.Mol]:
        return self._view(graph)

    @property
    def smiles(self) -> list[str]:
        """Canonical SMILES."""
        return self._view(canonical_smiles)

    @cached_property
    def skeletons(self) -> list[str]:
        """Canonical SMILES without stereo or isotopes: equal ones share a fold."""
        with rdBase.BlockLogs():
            return list(map(skeleton, self.smiles))

    @cached_property
    def elements(self) -> list[dict[str, int]]:
        """Atoms of each element, hydrogen included. `*` counts open ends."""
        return [count_elements(fields[0]) for fields in self._view(outline)]

    @cached_property
    def heavy_atoms(self) -> np.ndarray:
        return self._outline(1, np.intp)

    @cached_property
    def is_salt(self) -> np.ndarray:
        """Whether each has several components: a salt, a solvate or a mixture."""
        return self._outline(2, bool)

    @cached_property
    def is_radical(self) -> np.ndarray:
        """Whether each has an unpaired electron. A lone metal ion does not count."""
        return self._outline(3, bool)

    @cached_property
    def masses(self) -> np.ndarray:
        """Molar masses in g/mol."""
        return np.array(self._view(mass), np.float64)

    def environments(self, radius: int) -> Environments:
        return Environments.of(self._view(morgan(radius)))


def parse_all(
    cells: Iterable[object], views: Iterable[View] = ()
) -> tuple[Molecules, dict[int, str]]:
    """The molecules among `cells`, and by position the reason why each other cell is none."""
    texts, rows, reasons = [], [], {}
    found: dict[View, list] = {view: [] for view in views}
    with rdBase.BlockLogs():
        for row, text in enumerate(map(tidy, cells)):
            try:
                mol = parse(text)
            except MoleculeError as error:
                reasons[row] = str(error)
                continue
            for view, values in found.items():
                values.append(view(text, mol))
            texts.append(text)
            rows.append(row)
    return Molecules(texts, rows, found), reasons


def positions_in(vocabulary: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Where each id is in a vocabulary; `len(vocabulary)` for one that is not in it."""
    found = pc.index_in(pa.array(ids), value_set=pa.array(vocabulary))
    return found.fill_null(len(vocabulary)).to_numpy()
