"""Mordred's 2D descriptors (Moriwaki et al. 2018), and the way into Mordred for its 3D ones."""

from collections.abc import Callable, Sequence
from functools import cache
from threading import Lock
from typing import Any, Self

import numpy as np
from rdkit import Chem

from qsprcore.features.base import PerIonFeaturizer

# These families list every path, and the paths of a fullerene or a carborane take hours.
# Mordred's own time limit covers one of them, and would make values depend on the machine.
PATH_FAMILIES = ("Chi", "DetourMatrix", "MolecularId", "PathCount")
MAX_FUSED_RINGS = 12

_IN_USE = Lock()  # a Mordred descriptor holds the molecule it is working on
FEW_DESCRIPTORS = 10


class Mordred(PerIonFeaturizer):
    """Every 2D descriptor of Mordred, and those of `mordred_extras`."""

    name = "mordred"
    chunk_rows = 64
    seconds = 120
    packages = ("rdkit", "mordredcommunity")

    def fit(self, smiles: Any = None, y: Any = None) -> Self:
        self.descriptor_names()
        return self

    def chunk_rows_for(self, values: int) -> int:
        return 1024 if values <= FEW_DESCRIPTORS else self.chunk_rows

    def descriptor_names(self) -> list[str]:
        return mordred_names(in_3d=False)

    def calculator(self, names: Sequence[str]) -> Callable[[Chem.Mol], np.ndarray]:
        bounded = np.array([_family(name) not in PATH_FAMILIES for name in names])
        calculate_all = mordred_calculator(names)
        calculate_bounded = mordred_calculator(np.array(names)[bounded].tolist())

        def calculate(mol: Chem.Mol) -> np.ndarray:
            if not _is_cage(mol):
                return calculate_all(mol)
            values = np.full(len(names), np.nan)
            values[bounded] = calculate_bounded(mol)
            return values

        return calculate


def mordred_names(*, in_3d: bool) -> list[str]:
    return [name for name, descriptor in _descriptors().items() if descriptor.require_3D == in_3d]


def mordred_calculator(names: Sequence[str]) -> Callable[[Chem.Mol], np.ndarray]:
    """A function from a molecule to its values of `names`, with NaN where Mordred has none."""
    from mordred import Calculator

    calculator = Calculator([_descriptors()[name] for name in names])

    def calculate(mol: Chem.Mol) -> np.ndarray:
        mol.SetProp("_Name", "")  # or Mordred writes a SMILES to name it
        with _IN_USE:
            return np.fromiter(map(float, calculator(mol)), np.float64, len(names))

    return calculate


@cache
def _descriptors() -> dict[str, Any]:
    from mordred import Calculator, descriptors

    from qsprcore.features.mordred_extras import EXTRAS

    return {str(each): each for each in Calculator([descriptors, EXTRAS]).descriptors}


def _family(name: str) -> str:
    return type(_descriptors()[name]).__module__.removeprefix("mordred.")


def _is_cage(mol: Chem.Mol) -> bool:
    """Whether one ring system has more than `MAX_FUSED_RINGS` independent rings."""
    if _independent_rings(mol) <= MAX_FUSED_RINGS:
        return False
    ring_bonds = [bond.GetIdx() for bond in mol.GetBonds() if bond.IsInRing()]
    systems = Chem.GetMolFrags(Chem.PathToSubmol(mol, ring_bonds), asMols=True, sanitizeFrags=False)
    return any(_independent_rings(system) > MAX_FUSED_RINGS for system in systems)


def _independent_rings(connected: Chem.Mol) -> int:
    return connected.GetNumBonds() - connected.GetNumAtoms() + 1
