"""Which structures must stay on the same side of a split. Each rule labels stereo-free SMILES."""

from collections.abc import Callable, Sequence

import numpy as np
from rdkit import Chem, DataStructs

from qsprcore.molecules import split_ions

CLUSTER_DISTANCE = 0.6


def by_structure(skeletons: Sequence[str]) -> list[str]:
    return list(skeletons)


def by_scaffold(skeletons: Sequence[str]) -> list[str]:
    """The Bemis-Murcko scaffold. A molecule with no ring has none, and is a group of its own."""
    from rdkit.Chem.Scaffolds.MurckoScaffold import MurckoScaffoldSmiles

    return [MurckoScaffoldSmiles(smiles) or smiles for smiles in skeletons]


def by_cluster(skeletons: Sequence[str]) -> list[str]:
    """The nearest of a set of leaders that lie a Tanimoto distance of 0.6 apart."""
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
    from rdkit.SimDivFilters.rdSimDivPickers import LeaderPicker

    generator = GetMorganGenerator(radius=2, fpSize=1024)
    prints = [generator.GetFingerprint(Chem.MolFromSmiles(smiles)) for smiles in skeletons]
    picked = list(LeaderPicker().LazyBitVectorPick(prints, len(prints), CLUSTER_DISTANCE))
    leaders = [prints[index] for index in picked]
    nearest = (np.argmax(DataStructs.BulkTanimotoSimilarity(one, leaders)) for one in prints)
    return [skeletons[picked[index]] for index in nearest]


def _by_ion(sign: int) -> Callable[[Sequence[str]], list[str]]:
    def label(smiles: str) -> str:
        charges = {ion: Chem.GetFormalCharge(Chem.MolFromSmiles(ion)) for ion in split_ions(smiles)}
        return ".".join(ion for ion, charge in charges.items() if charge * sign > 0) or smiles

    return lambda skeletons: list(map(label, skeletons))


GROUPINGS: dict[str, Callable[[Sequence[str]], list[str]]] = {
    "random": by_structure,
    "scaffold": by_scaffold,
    "cluster": by_cluster,
    "cation": _by_ion(+1),
    "anion": _by_ion(-1),
}
