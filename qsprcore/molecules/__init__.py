"""RDKit parsing and the identity of a structure."""

from qsprcore.molecules.batch import Molecules, parse_all, positions_in
from qsprcore.molecules.filters import Filters
from qsprcore.molecules.ions import split_ions

__all__ = ["Filters", "Molecules", "parse_all", "positions_in", "split_ions"]
