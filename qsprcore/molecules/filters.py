"""Optional changes to the chemistry, applied alike in training and prediction."""

from dataclasses import dataclass

from rdkit import Chem, rdBase

from qsprcore.errors import unknown
from qsprcore.molecules.batch import Molecules
from qsprcore.molecules.ions import parent
from qsprcore.molecules.parsing import canonical_smiles
from qsprcore.molecules.views import View, mass, outline

SYMBOLS = ["*", *map(Chem.GetPeriodicTable().GetElementSymbol, range(1, 119))]


@dataclass(frozen=True)
class Filters:
    """By default nothing is filtered or stripped.

    Parameters
    ----------
    elements
        The allowed element symbols. Hydrogen is always allowed.
    min_mass, max_mass
        Bounds on the molar mass in g/mol.
    strip_salts
        Keep only the largest organic component, neutralised where a proton can do that.
    """

    elements: tuple[str, ...] | None = None
    min_mass: float | None = None
    max_mass: float | None = None
    strip_salts: bool = False

    def __post_init__(self) -> None:
        for symbol in self.elements or ():
            if symbol not in SYMBOLS:
                raise unknown("element", symbol, SYMBOLS)

    def views(self) -> list[View]:
        if self == Filters():
            return []
        return [canonical_smiles] if self.strip_salts else [outline, mass]

    def apply(self, molecules: Molecules) -> tuple[Molecules, dict[int, str]]:
        """The molecules that pass, and by row the reason why each other one does not."""
        if self == Filters():
            return molecules, {}
        if self.strip_salts:
            molecules = _parents(molecules)
        faults = list(map(self._fault, molecules.elements, molecules.masses))
        reasons = {int(row): why for row, why in zip(molecules.rows, faults, strict=True) if why}
        return molecules.take([index for index, why in enumerate(faults) if not why]), reasons

    def _fault(self, elements: dict[str, int], weight: float) -> str | None:
        if self.elements and (others := elements.keys() - {"H", *self.elements}):
            return f"element filter: it holds {', '.join(sorted(others))}"
        if self.min_mass is not None and weight < self.min_mass:
            return f"mass filter: {weight:.1f} g/mol is below {self.min_mass:g}"
        if self.max_mass is not None and weight > self.max_mass:
            return f"mass filter: {weight:.1f} g/mol is above {self.max_mass:g}"
        return None


def _parents(molecules: Molecules) -> Molecules:
    from rdkit.Chem.MolStandardize.rdMolStandardize import Uncharger

    neutralise = Uncharger().uncharge
    with rdBase.BlockLogs():
        mains = (Chem.MolFromSmiles(parent(smiles)) for smiles in molecules.smiles)
        texts = [Chem.MolToSmiles(neutralise(main)) for main in mains]
        return Molecules(texts, molecules.rows.tolist(), {})
