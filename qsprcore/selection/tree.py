"""Selection by a regression tree."""

import numpy as np

from qsprcore.numerics.regression_tree import TreeGrower, level_weights
from qsprcore.selection.base import Selector


class TreeSelector(TreeGrower, Selector):
    """Keeps the columns that a pruned tree splits on (see `TreeGrower`)."""

    name = "tree"

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.flatnonzero(level_weights(self._grow(X, y)))
