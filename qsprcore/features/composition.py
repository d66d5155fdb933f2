"""What a molecular formula says."""

from collections.abc import Sequence

import numpy as np

from qsprcore.features.base import Computed, Featurizer
from qsprcore.molecules import Molecules
from qsprcore.molecules.views import View, mass, outline

ELEMENTS = ("C", "H", "N", "O", "S", "P", "F", "Cl", "Br", "I", "B", "Si")
RATIOS = ("H", "N", "O")


class Composition(Featurizer):
    """Atom counts, molar mass (g/mol), and H, N and O per carbon, of the whole formula unit."""

    name = "composition"

    def views(self) -> list[View]:
        return [outline, mass]

    def names(self) -> list[str]:
        return [*ELEMENTS, "other", "mass", *(f"{element}_per_C" for element in RATIOS)]

    def compute(self, molecules: Molecules, names: Sequence[str]) -> Computed:
        formulas = molecules.elements
        columns = {
            element: np.array([formula.get(element, 0) for formula in formulas], dtype=float)
            for element in ELEMENTS
        }
        atoms = np.array([sum(formula.values()) for formula in formulas], dtype=float)
        columns["other"] = atoms - sum(columns.values())
        columns["mass"] = molecules.masses
        carbon = np.where(columns["C"] > 0, columns["C"], np.nan)
        columns |= {f"{element}_per_C": columns[element] / carbon for element in RATIOS}
        return Computed(np.column_stack([columns[name] for name in names]), {})
