"""Selection by regression trees."""

import numpy as np

from qsprcore.numerics.parameters import check_whole
from qsprcore.numerics.regression_tree import TreeGrower, gains
from qsprcore.selection.base import Selector


class TreeSelector(TreeGrower, Selector):
    """Keeps the columns that `n_trees` pruned trees on disjoint columns split on."""

    name = "tree"

    def __init__(
        self,
        *,
        n_trees: int = 1,
        min_samples_split: int = 20,
        min_samples_leaf: int = 7,
        cp: float = 0.01,
    ) -> None:
        super().__init__(
            min_samples_split=min_samples_split, min_samples_leaf=min_samples_leaf, cp=cp
        )
        self.n_trees = n_trees

    def check(self) -> None:
        super().check()
        check_whole(self, "n_trees")

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.flatnonzero(sum(map(gains, self._grow_disjoint(X, y, self.n_trees))))
