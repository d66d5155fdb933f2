"""RDKit parsing and the identity of a structure."""

from qsprcore.molecules.batch import Environments, Molecules, parse_all
from qsprcore.molecules.filters import Filters
from qsprcore.molecules.ions import split_ions
from qsprcore.molecules.parsing import MAX_ATOMS, parse

__all__ = ["MAX_ATOMS", "Environments", "Filters", "Molecules", "parse", "parse_all", "split_ions"]
