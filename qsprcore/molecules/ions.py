"""The components of a salt."""

from functools import lru_cache

from rdkit import Chem


def split_ions(canonical: str) -> list[str]:
    """The canonical SMILES of each component, the main one first.

    The main component is the largest organic cation if there is one, and otherwise the largest
    organic component. So an ionic liquid is described by its cation, and a soap by its anion.
    """
    if "." not in canonical:
        return [canonical]
    return [rank[-1] for rank in sorted(map(_rank, canonical.split(".")), reverse=True)]


def parent(canonical: str) -> str:
    """The largest organic component, whatever its charge: the acid of an amine salt too."""
    return max(_rank(component)[1:] for component in canonical.split("."))[-1]


@lru_cache(maxsize=4096)
def _rank(component: str) -> tuple[bool, bool, int, str]:
    mol = Chem.MolFromSmiles(component)
    is_organic = any(atom.GetAtomicNum() == 6 for atom in mol.GetAtoms())
    is_organic_cation = is_organic and Chem.GetFormalCharge(mol) > 0
    return is_organic_cation, is_organic, mol.GetNumHeavyAtoms(), Chem.MolToSmiles(mol)
