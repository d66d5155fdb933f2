"""RDKit's 2D descriptors."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, Self

from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

from qsprcore.errors import look_up
from qsprcore.features.base import PerIonFeaturizer

# Subsets, by the names that they leave out. Those of `fast` take three quarters of the time.
LEFT_OUT = {
    "all": "",
    "fast": "qed|SPS|Phi|BertzCT|Ipc|AvgIpc|Kappa[23]|Chi[234].|FpDensity.*|BCUT2D.*|fr_.*",
}


class RDKitDescriptors(PerIonFeaturizer):
    """Everything in `rdkit.Chem.Descriptors.descList`, or with `subset="fast"` the cheap half."""

    name = "rdkit"
    chunk_rows = 512

    def __init__(self, *, subset: str = "all") -> None:
        self.subset = subset

    def fit(self, smiles: Any = None, y: Any = None) -> Self:
        look_up("rdkit subset", self.subset, LEFT_OUT)
        return self

    def descriptor_names(self) -> list[str]:
        return [name for name in _functions() if not re.fullmatch(LEFT_OUT[self.subset], name)]

    def calculator(self, names: Sequence[str]) -> Callable[[Chem.Mol], Iterator[float]]:
        functions = [_functions()[name] for name in names]

        def calculate(mol: Chem.Mol) -> Iterator[float]:
            for function in functions:
                try:
                    yield function(mol)
                except (ValueError, RuntimeError, ArithmeticError):  # e.g. BCUT2D of a metal
                    yield float("nan")

        return calculate


@cache
def _functions() -> dict[str, Callable[[Chem.Mol], float]]:
    from rdkit.Chem import Descriptors

    # RDKit keeps its other families on the molecule, but computes this one anew for each bin.
    charge_bins = lru_cache(maxsize=1)(rdMolDescriptors.PEOE_VSA_)

    def charge_bin(name: str) -> Callable[[Chem.Mol], float]:
        index = int(name.removeprefix("PEOE_VSA")) - 1
        return lambda mol: charge_bins(mol)[index]

    return {
        name: charge_bin(name) if name.startswith("PEOE_VSA") else function
        for name, function in Descriptors.descList
    }
