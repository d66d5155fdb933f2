"""Molecules with the same number of atoms as stacked arrays, for NumPy to describe at once."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

AROMATIC_ORDER = 1.5


class GraphStack:
    """Atom properties have shape (molecules, atoms), and pair properties one more axis of atoms.

    Attributes
    ----------
    order
        Bond orders; 0 where there is no bond.
    joined
        Whether two atoms are in the same component.
    distance
        Bonds along the shortest path; 0 between components.
    kind
        A number that is equal for atoms of one element, isotope, charge, degree, hydrogen count
        and ring membership.
    """

    def __init__(self, graphs: Sequence[Chem.Mol]) -> None:
        self.atoms = graphs[0].GetNumAtoms()
        self.order = np.array([Chem.GetAdjacencyMatrix(mol, useBO=True) for mol in graphs], "f4")
        distance = np.array([Chem.GetDistanceMatrix(mol) for mol in graphs], "f4")
        self.joined = distance < self.atoms
        self.distance = distance * self.joined
        self.bonded = distance == 1
        self.degree = self.bonded.sum(axis=2)
        self.kind = np.array(list(map(rdMolDescriptors.GetConnectivityInvariants, graphs)), "u8")

        # Asking RDKit about every atom would cost more than all the rest, so ask once per kind.
        _, first, inverse = np.unique(self.kind, return_index=True, return_inverse=True)
        places = (divmod(index, self.atoms) for index in first.tolist())
        facts = np.array([_facts(graphs[mol].GetAtomWithIdx(atom)) for mol, atom in places])
        self.element, self.hydrogens, self.charge, self.electrons, self.period, self.mass = facts.T[
            :, inverse
        ]

    @cached_property
    def ring_bonds(self) -> np.ndarray:
        """If every bond is a 1 ohm resistor, a ring bond is one with less than 1 ohm across it."""
        laplacian = self.degree[..., None] * np.eye(self.atoms) - self.bonded
        inverse = np.linalg.inv(laplacian + self.joined)
        diagonal = np.diagonal(inverse, axis1=1, axis2=2)
        resistance = diagonal[:, :, None] + diagonal[:, None, :] - 2 * inverse
        return self.bonded & (resistance < 1 - 0.5 / self.atoms)

    def bonds_between(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        pairs = some[:, :, None] & others[:, None, :]
        return self.bonded & (pairs | pairs.mT)

    def next_to(self, atoms: np.ndarray) -> np.ndarray:
        """How many of each atom's neighbours are among `atoms`."""
        return (self.bonded & atoms[:, None, :]).sum(axis=2)

    def fragments(self, bonds: np.ndarray) -> np.ndarray:
        """For each pair of atoms, whether a path of `bonds` joins them. An atom joins itself."""
        reach = bonds + np.eye(self.atoms, dtype=np.float32)
        for _ in range((self.atoms - 1).bit_length()):
            reach = np.minimum(reach @ reach, 1)
        return reach > 0

    def equivalent(self, labels: np.ndarray) -> np.ndarray:
        """For each pair of atoms, whether they see the same labels at the same distances."""
        weights = _scramble(np.arange(1, self.atoms + 1, dtype="u8"))[self.distance.astype(np.intp)]
        weights *= self.joined
        for _ in range(2):
            labels = np.einsum("mij,mj->mi", weights, _scramble(labels + np.uint64(1))) + labels
        return labels[:, :, None] == labels[:, None, :]


def _facts(atom: Chem.Atom) -> tuple[int, ...]:
    table, element = Chem.GetPeriodicTable(), atom.GetAtomicNum()
    return (
        element,
        atom.GetTotalNumHs(),
        atom.GetFormalCharge(),
        table.GetNOuterElecs(element),
        max(table.GetRow(element), 1),
        round(table.GetAtomicWeight(element)) + atom.GetTotalNumHs(),
    )


def _scramble(numbers: np.ndarray) -> np.ndarray:
    """A 64-bit hash, so that unlike sets of numbers do not have the same sum."""
    for _ in range(2):
        numbers = (numbers ^ (numbers >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return numbers
