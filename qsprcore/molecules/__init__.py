"""RDKit parsing and the identity of a structure."""

from qsprcore.molecules.batch import Molecules, parse_all, positions_in
from qsprcore.molecules.filters import Filters
from qsprcore.molecules.ions import split_ions
from qsprcore.molecules.parsing import canonical_smiles
from qsprcore.molecules.views import View

__all__ = [
    "Filters",
    "Molecules",
    "View",
    "canonical_smiles",
    "parse_all",
    "positions_in",
    "split_ions",
]
