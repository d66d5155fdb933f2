"""What can be read off a molecule while it is being parsed.

A view is a function of a SMILES and its graph. The graph has the atom order that was typed, and
no stereo or hybridisation: whatever depends on those must start from `canonical_smiles`.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator, rdMolDescriptors

View = Callable[[str, Chem.Mol], Any]

_ELEMENT_COUNT = re.compile(r"([A-Z][a-z]?|\*)(\d*)")

# RDKit's stored form of a sparse count vector: this header, then an entry for each id, ascending.
_HEADER_BYTES = 24
_ENTRY = np.dtype([("id", "<u8"), ("count", "<i4")])


def graph(text: str, mol: Chem.Mol) -> Chem.Mol:
    return mol


def outline(text: str, mol: Chem.Mol) -> tuple[str, int, bool, bool]:
    """The formula, the number of heavy atoms, and whether it is a salt and a radical."""
    return (
        rdMolDescriptors.CalcMolFormula(mol),
        mol.GetNumHeavyAtoms(),
        "." in text and len(Chem.GetMolFrags(mol)) > 1,
        ("[" in text or "|" in text) and _is_radical(mol),
    )


def _is_radical(mol: Chem.Mol) -> bool:
    return rdMolDescriptors.CalcNumRadicalElectrons(mol) > 0 and any(
        atom.GetNumRadicalElectrons() and (atom.GetTotalDegree() or not atom.GetFormalCharge())
        for atom in mol.GetAtoms()
    )


@lru_cache(maxsize=20_000)
def count_elements(formula: str) -> dict[str, int]:
    return {symbol: int(count or 1) for symbol, count in _ELEMENT_COUNT.findall(formula)}


def mass(text: str, mol: Chem.Mol) -> float:
    # Rounded, because the last bits of the sum depend on the order of the atoms.
    return round(rdMolDescriptors._CalcMolWt(mol), 6)


@cache
def morgan(radius: int) -> View:
    """Unfolded Morgan counts as bytes, which cost a quarter of what a dictionary does."""
    fingerprint = rdFingerprintGenerator.GetMorganGenerator(radius).GetSparseCountFingerprint
    return lambda text, mol: fingerprint(mol).ToBinary()[_HEADER_BYTES:]


class Environments(NamedTuple):
    """Unfolded Morgan counts. Molecule `i` owns entries `offsets[i]:offsets[i + 1]`, by id."""

    ids: np.ndarray
    counts: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, morgan_views: Sequence[bytes]) -> "Environments":
        entries = np.frombuffer(b"".join(morgan_views), _ENTRY)
        offsets = np.cumsum([0, *map(len, morgan_views)]) // _ENTRY.itemsize
        return cls(entries["id"].astype(np.uint32), entries["count"].astype(np.float32), offsets)

    @property
    def owners(self) -> np.ndarray:
        """The molecule that each entry belongs to."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
