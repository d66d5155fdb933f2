"""RDKit's 2D descriptors."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from rdkit import Chem

from qsprcore.features.base import PerIonFeaturizer


class RDKitDescriptors(PerIonFeaturizer):
    """Everything in `rdkit.Chem.Descriptors.descList`."""

    name = "rdkit"
    chunk_rows = 512

    def descriptor_names(self) -> list[str]:
        return list(_functions())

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

    return dict(Descriptors.descList)
