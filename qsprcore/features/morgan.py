"""Morgan count fingerprints."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np

from qsprcore.errors import InputError
from qsprcore.features.base import Computed, Featurizer
from qsprcore.molecules import Molecules
from qsprcore.molecules.views import View, morgan

MAX_RADIUS = 6
MAX_SIZE = 16_384


class Morgan(Featurizer):
    """Counts of atom environments up to `radius` bonds, folded into `size` columns as by RDKit."""

    name = "morgan"
    chunk_rows = 4096

    def __init__(self, *, radius: int = 2, size: int = 2048) -> None:
        self.radius = radius
        self.size = size

    def fit(self, smiles: Any = None, y: Any = None) -> Self:
        is_whole = isinstance(self.radius, Integral) and isinstance(self.size, Integral)
        if not (is_whole and 0 <= self.radius <= MAX_RADIUS and 1 <= self.size <= MAX_SIZE):
            raise InputError(
                f"morgan takes a radius of 0 to {MAX_RADIUS} and a size of 1 to {MAX_SIZE}, "
                f"not {self.radius!r} and {self.size!r}."
            )
        return self

    def views(self) -> list[View]:
        return [morgan(self.radius)]

    def names(self) -> list[str]:
        return list(map(str, range(self.size)))

    def compute(self, molecules: Molecules, names: Sequence[str]) -> Computed:
        environments = molecules.environments(self.radius)
        column_of_bit = np.full(self.size, -1)
        column_of_bit[list(map(int, names))] = np.arange(len(names))
        columns = column_of_bit[environments.ids % self.size]
        wanted = columns >= 0
        counts = np.zeros((len(molecules), len(names)), np.float32)
        cells = environments.owners[wanted] * len(names) + columns[wanted]
        np.add.at(counts.reshape(-1), cells, environments.counts[wanted])
        return Computed(counts, {})
