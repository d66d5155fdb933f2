"""3D descriptors of one conformer: Mordred's, and RDKit's WHIM, GETAWAY and RDF."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

from qsprcore.errors import MoleculeError
from qsprcore.features.base import PerIonFeaturizer
from qsprcore.features.conformer import conformer
from qsprcore.features.mordred_2d import mordred_calculator, mordred_names

MAX_HEAVY_ATOMS = 150
LAST_ELEMENT = 103  # RDKit reads its tables of atomic weightings without checking their length

# Unweighted, mass, volume, electronegativity, polarisability, ionisation potential, I-state.
WEIGHTS = "umvepis"


def _weighted(*stems: str) -> list[str]:
    """Each stem under the first weighting, then under the next. `_` marks the weight's place."""
    return [stem.replace("_", weight) for weight in WEIGHTS for stem in stems]


def _lags(stem: str, first: int) -> list[str]:
    return [stem.format(lag) for lag in range(first, 9)]


# RDKit returns bare vectors. These are DRAGON's names for their entries, in order.
_VECTORS: dict[Callable[[Chem.Mol], Iterable[float]], list[str]] = {
    rdMolDescriptors.CalcWHIM: [
        *_weighted("L1_", "L2_", "L3_", "P1_", "P2_", "G1_", "G2_", "G3_", "E1_", "E2_", "E3_"),
        *(*_weighted("T_"), *_weighted("A_"), "Gu", "Gm"),
        *(*_weighted("K_"), *_weighted("D_"), *_weighted("V_")),
    ],
    rdMolDescriptors.CalcGETAWAY: [
        *("ITH", "ISH", "HIC", "HGM"),
        *_weighted(*_lags("H{}_", 0), "HT_", *_lags("HATS{}_", 0), "HATS_"),
        *("RCON", "RARS", "REIG"),
        *_weighted(*_lags("R{}_", 1), "RT_", *_lags("R{}_+", 1), "RT_+"),
    ],
    rdMolDescriptors.CalcRDF: _weighted(*(f"RDF{tenths:03}_" for tenths in range(10, 160, 5))),
}


class Mordred3D(PerIonFeaturizer):
    """Shape, mass distribution and charged surface of the geometry that `conformer` gives."""

    name = "mordred3d"
    chunk_rows = 32
    seconds = 120
    packages = ("rdkit", "mordredcommunity")

    def fit(self, smiles: Any = None, y: Any = None) -> Self:
        self.descriptor_names()
        return self

    def descriptor_names(self) -> list[str]:
        return mordred_names(in_3d=True) + [name for names in _VECTORS.values() for name in names]

    def calculator(self, names: Sequence[str]) -> Callable[[Chem.Mol], list[float]]:
        wanted = set(names)
        of_mordred = [name for name in mordred_names(in_3d=True) if name in wanted]
        sources = {mordred_calculator(of_mordred): of_mordred, **_VECTORS}
        needed = [(source, own) for source, own in sources.items() if wanted.intersection(own)]

        def calculate(mol: Chem.Mol) -> list[float]:
            heaviest = max(mol.GetAtoms(), key=Chem.Atom.GetAtomicNum)
            if heaviest.GetAtomicNum() > LAST_ELEMENT:
                raise MoleculeError(f"no parameters for {heaviest.GetSymbol()}")
            mol = conformer(mol, MAX_HEAVY_ATOMS)
            values: dict[str, float] = {}
            for source, own in needed:
                values.update(zip(own, source(mol), strict=True))
            return [values[name] for name in names]

        return calculate
