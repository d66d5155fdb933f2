"""The training compounds most like a molecule. For a few molecules only, such as top hits."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rdkit import Chem, DataStructs
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

from qsprcore.molecules import parse_all
from qsprcore.validation.domain import RADIUS

SHORTLIST = 100

_GENERATOR = GetMorganGenerator(2)


class Neighbour(NamedTuple):
    smiles: str
    observed: float
    similarity: float


class Neighbours:
    """By the Tanimoto similarity of radius-2 Morgan counts.

    The domain's stored environments give a shortlist, which spares parsing the whole training set.
    They cannot rank it: without counts, most aromatic hydrocarbons look the same.
    """

    def __init__(self, training: pa.Table) -> None:
        self._training = training
        environments = training["environments"].combine_chunks()
        self._ids = environments.flatten()
        self._owners = environments.value_parent_indices().to_numpy()
        self._sizes = environments.value_lengths().to_numpy()

    def nearest(self, smiles: str, count: int = 3) -> list[Neighbour]:
        """The most similar first, with the same structure before any that ties with it."""
        molecules, _ = parse_all([smiles])
        if not molecules:
            return []
        ids = pa.array(molecules.environments(RADIUS).ids)
        is_common = pc.is_in(self._ids, value_set=ids).to_numpy(zero_copy_only=False)
        common = np.bincount(self._owners[is_common], minlength=len(self._sizes))
        overlap = common / (self._sizes + len(ids) - common)
        is_same = pc.equal(self._training["smiles"], molecules.smiles[0]).to_numpy()
        sizes = self._training["heavy_atoms"].to_numpy() + 1, molecules.heavy_atoms[0] + 1
        likeness = overlap * np.minimum(*sizes) / np.maximum(*sizes)
        shortlist = np.lexsort((-likeness, ~is_same))[: max(SHORTLIST, count)]
        rows = self._training.select(["smiles", "observed"]).take(shortlist).to_pylist()
        own = _counts(molecules.smiles[0])
        found = (
            Neighbour(**row, similarity=DataStructs.TanimotoSimilarity(own, _counts(row["smiles"])))
            for row in rows
        )
        return sorted(found, key=lambda neighbour: -neighbour.similarity)[:count]


def _counts(smiles: str) -> DataStructs.ULongSparseIntVect:
    return _GENERATOR.GetSparseCountFingerprint(Chem.MolFromSmiles(smiles))
