"""Descriptors of DRAGON, CODESSA and PaDEL that Mordred lacks, written as Mordred descriptors.

Importing this module imports Mordred.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from mordred import Descriptor
from mordred.CPSA import AtomicSurfaceArea
from rdkit import Chem
from rdkit.Chem import EState

HYDROGEN_ELECTRONEGATIVITY = -0.2  # on Kier and Hall's scale

_DONOR = Chem.MolFromSmarts("[#7,#8,#16;!H0]")
_DONATED_HYDROGEN = Chem.MolFromSmarts("[#1;$(*~[#7,#8,#16])]")
_ACCEPTOR = Chem.MolFromSmarts("[#7,#8;!+]")
_SP2_METHINE = Chem.MolFromSmarts("[CH1X3;$(*=*)]")


class Extra(Descriptor):
    """A named function of the molecule without its hydrogens."""

    explicit_hydrogens = False

    def __init__(self, name: str, function: Callable[..., float]) -> None:
        self.name = name
        self.function = function

    def __str__(self) -> str:
        return self.name

    def parameters(self) -> tuple[Any, ...]:
        return self.name, self.function

    def calculate(self, **dependencies: Any) -> float:
        return self.function(self.mol, **dependencies)


class SurfaceExtra(Extra):
    """A named function of the molecule with its hydrogens, and of each atom's accessible area."""

    explicit_hydrogens = True
    require_3D = True

    def dependencies(self) -> dict[str, Descriptor]:
        return {"areas": AtomicSurfaceArea()}


def edge_connectivity(mol: Chem.Mol) -> float:
    """Estrada's index of order 0: over the bonds, the sum of (adjacent bonds)^-1/2.

    A bond that touches no other, as in ethane, adds nothing.
    """
    heavy = [atom.GetAtomicNum() != 1 for atom in mol.GetAtoms()]  # deuterium is in the graph
    adjacency = Chem.GetAdjacencyMatrix(mol)[np.ix_(heavy, heavy)]
    degrees = adjacency.sum(axis=0)
    begins, ends = np.nonzero(np.triu(adjacency))
    adjacent_bonds = degrees[begins] + degrees[ends] - 2
    return np.sum(adjacent_bonds[adjacent_bonds > 0] ** -0.5)


def atom_share(symbol: str, mol: Chem.Mol) -> float:
    symbols = [atom.GetSymbol() for atom in Chem.AddHs(mol).GetAtoms()]
    return symbols.count(symbol) / len(symbols)


def acceptor_estate(mol: Chem.Mol) -> float:
    return EState.EStateIndices(mol)[_matching_atoms(mol, _ACCEPTOR)].sum()


def hydrogen_estate(bearer: Chem.Mol, mol: Chem.Mol) -> float:
    """The hydrogen E-state, summed over the atoms that match `bearer`.

    It is the sum over all atoms of (their electronegativity - hydrogen's) / (bonds away from the
    hydrogen)^2.
    """
    pull = np.array(list(map(_electronegativity, mol.GetAtoms()))) - HYDROGEN_ELECTRONEGATIVITY
    distances = Chem.GetDistanceMatrix(mol)[_matching_atoms(mol, bearer)] + 1
    return np.sum(pull / distances**2)


def donor_area(mol: Chem.Mol, areas: np.ndarray) -> float:
    return areas[_matching_atoms(mol, _DONATED_HYDROGEN)].sum()


def _electronegativity(atom: Chem.Atom) -> float:
    """Kier and Hall's: the pi and lone-pair electrons, over the period squared."""
    table, number = Chem.GetPeriodicTable(), atom.GetAtomicNum()
    electrons = table.GetNOuterElecs(number) - atom.GetFormalCharge() - atom.GetTotalDegree()
    return electrons / table.GetRow(number) ** 2 if number else 0.0


def _matching_atoms(mol: Chem.Mol, pattern: Chem.Mol) -> list[int]:
    return [index for (index,) in mol.GetSubstructMatches(pattern, maxMatches=mol.GetNumAtoms())]


EXTRAS = [
    Extra("EPS0", edge_connectivity),
    *(Extra(f"frac{symbol}", partial(atom_share, symbol)) for symbol in "CHNOSF"),
    Extra("SHBa", acceptor_estate),
    Extra("SHBd", partial(hydrogen_estate, _DONOR)),
    Extra("SHdsCH", partial(hydrogen_estate, _SP2_METHINE)),
    SurfaceExtra("TMSA", lambda mol, areas: areas.sum()),
    SurfaceExtra("HDSA", donor_area),
    SurfaceExtra("FHDSA", lambda mol, areas: donor_area(mol, areas) / areas.sum()),
]
