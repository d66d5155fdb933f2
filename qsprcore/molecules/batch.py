"""A batch of parsed molecules, and the views of it that features and the domain share."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rdkit import Chem, rdBase
from rdkit.Chem import rdFingerprintGenerator, rdMolDescriptors

from qsprcore.errors import MoleculeError
from qsprcore.molecules.parsing import canonical_smiles, parse, skeleton, tidy

_ELEMENT_COUNT = re.compile(r"([A-Z][a-z]?|\*)(\d*)")


class Environments(NamedTuple):
    """Unfolded Morgan counts. Molecule `i` owns entries `offsets[i]:offsets[i + 1]`, by id."""

    ids: np.ndarray
    counts: np.ndarray
    offsets: np.ndarray

    @property
    def owners(self) -> np.ndarray:
        """The molecule that each entry belongs to."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


class Molecules:
    """Valid molecules. Each view is computed once, on first use.

    Attributes
    ----------
    texts
        The SMILES as given.
    graphs
        Their RDKit molecules, in the atom order given and without stereo or hybridisation. Whatever
        depends on those starts from `smiles` instead.
    rows
        The position of each among the cells that were parsed.
    """

    def __init__(self, texts: list[str], graphs: list[Chem.Mol], rows: Sequence[int]) -> None:
        self.texts = texts
        self.graphs = graphs
        self.rows = np.asarray(rows, dtype=np.intp)
        self._environments: dict[int, Environments] = {}

    def __len__(self) -> int:
        return len(self.graphs)

    def take(self, indices: Sequence[int]) -> "Molecules":
        if list(indices) == list(range(len(self))):
            return self  # with the views computed so far
        return Molecules(
            [self.texts[index] for index in indices],
            [self.graphs[index] for index in indices],
            [self.rows[index] for index in indices],
        )

    def by_row(self, reasons: dict[int, str]) -> dict[int, str]:
        """Reasons by molecule, as reasons by cell."""
        return {int(self.rows[index]): reason for index, reason in reasons.items()}

    def positions(self, cells: int, without: Iterable[int] = ()) -> pa.Array:
        """For each cell its molecule's index, or null: `take` with it gives one row per cell."""
        positions = np.full(cells, -1)
        positions[self.rows] = np.arange(len(self))
        positions[list(without)] = -1
        return pa.array(positions, mask=positions < 0)

    @cached_property
    def smiles(self) -> list[str]:
        """Canonical SMILES."""
        with rdBase.BlockLogs():
            return list(map(canonical_smiles, self.texts, self.graphs))

    @cached_property
    def skeletons(self) -> list[str]:
        """Canonical SMILES without stereo or isotopes: equal ones share a fold."""
        with rdBase.BlockLogs():
            return list(map(skeleton, self.smiles))

    @cached_property
    def elements(self) -> list[dict[str, int]]:
        """Atoms of each element, hydrogen included. `*` counts open ends."""
        return [_count_elements(rdMolDescriptors.CalcMolFormula(mol)) for mol in self.graphs]

    @cached_property
    def masses(self) -> np.ndarray:
        """Molar masses in g/mol."""
        # Rounded, because the sum's last bits depend on the order of the atoms.
        return np.round([rdMolDescriptors._CalcMolWt(mol) for mol in self.graphs], 6)

    @cached_property
    def heavy_atoms(self) -> np.ndarray:
        return np.array([mol.GetNumHeavyAtoms() for mol in self.graphs], dtype=np.intp)

    @cached_property
    def is_salt(self) -> np.ndarray:
        """Whether each has several components: a salt, a solvate or a mixture."""
        pairs = zip(self.texts, self.graphs, strict=True)
        return np.array(["." in t and len(Chem.GetMolFrags(m)) > 1 for t, m in pairs], dtype=bool)

    @cached_property
    def is_radical(self) -> np.ndarray:
        """Whether each has an unpaired electron. A lone metal ion does not count."""
        pairs = zip(self.texts, self.graphs, strict=True)
        return np.array([("[" in t or "|" in t) and _is_radical(m) for t, m in pairs], dtype=bool)

    def environments(self, radius: int) -> Environments:
        if radius not in self._environments:
            generator = rdFingerprintGenerator.GetMorganGenerator(radius=radius)
            found = [
                fingerprint.GetNonzeroElements()
                for fingerprint in generator.GetSparseCountFingerprints(self.graphs)
            ]
            self._environments[radius] = Environments(
                np.fromiter(chain.from_iterable(found), np.uint32),
                np.fromiter(chain.from_iterable(map(dict.values, found)), np.float32),
                np.cumsum([0, *map(len, found)]),
            )
        return self._environments[radius]


@lru_cache(maxsize=50_000)
def _count_elements(formula: str) -> dict[str, int]:
    return {symbol: int(count or 1) for symbol, count in _ELEMENT_COUNT.findall(formula)}


def _is_radical(mol: Chem.Mol) -> bool:
    return rdMolDescriptors.CalcNumRadicalElectrons(mol) > 0 and any(
        atom.GetNumRadicalElectrons() and (atom.GetTotalDegree() or not atom.GetFormalCharge())
        for atom in mol.GetAtoms()
    )


def parse_all(cells: Iterable[object]) -> tuple[Molecules, dict[int, str]]:
    """The molecules among `cells`, and by position the reason why each other cell is none."""
    texts, graphs, rows, reasons = [], [], [], {}
    with rdBase.BlockLogs():
        for row, text in enumerate(map(tidy, cells)):
            try:
                graphs.append(parse(text))
            except MoleculeError as error:
                reasons[row] = str(error)
            else:
                texts.append(text)
                rows.append(row)
    return Molecules(texts, graphs, rows), reasons


def positions_in(vocabulary: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Where each id is in a vocabulary; `len(vocabulary)` for one that is not in it."""
    found = pc.index_in(pa.array(ids), value_set=pa.array(vocabulary))
    return found.fill_null(len(vocabulary)).to_numpy()
