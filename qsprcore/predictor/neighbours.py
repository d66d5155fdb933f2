"""The training compounds most like a molecule. For a few molecules only: a screen never asks."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from qsprcore.molecules import parse_all
from qsprcore.validation.domain import RADIUS


class Neighbour(NamedTuple):
    smiles: str
    observed: float
    similarity: float


class Neighbours:
    """Tanimoto similarity of the sets of atom environments that the domain is judged by."""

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
        similarity = common / (self._sizes + len(ids) - common)
        is_same = pc.equal(self._training["smiles"], molecules.smiles[0]).to_numpy()
        size_gap = np.abs(self._training["heavy_atoms"].to_numpy() - molecules.heavy_atoms[0])
        best = np.lexsort((size_gap, -similarity, ~is_same))[:count]
        rows = self._training.select(["smiles", "observed"]).take(best).to_pylist()
        return [
            Neighbour(**row, similarity=float(value))
            for row, value in zip(rows, similarity[best], strict=True)
        ]
