"""The regression tree and the ensemble of Carrera and Aires-de-Sousa (2005)."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from qsprcore.models.base import Learner, shares
from qsprcore.models.stored_trees import mean_prediction, restore_trees, split_columns, store_trees
from qsprcore.numerics.parameters import check_whole
from qsprcore.numerics.regression_tree import TreeGrower, gains


class PrunedTree(TreeGrower, Learner):
    """One regression tree, grown and pruned with rpart's defaults (see `TreeGrower`).

    Attributes
    ----------
    trees_
        The nodes, for drawing: see `store_trees`. The root is node 0.
    """

    name = "tree"
    grid: ClassVar = {"cp": [0.001, 0.003, 0.01, 0.03], "min_samples_leaf": [3, 7]}
    space: ClassVar = {
        "cp": {"low": 1e-4, "high": 0.1, "log": True},
        "min_samples_split": {"low": 4, "high": 40, "log": True},
        "min_samples_leaf": {"low": 2, "high": 20, "log": True},
    }

    def _grow_all(self, X: np.ndarray, y: np.ndarray) -> list[Any]:
        return [self._grow(X, y)]

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        trees = self._grow_all(X, y)
        self.n_features_in_ = X.shape[1]
        self.trees_ = store_trees(trees)
        self.gains_ = np.sum([gains(tree) for tree in trees], axis=0)

    @cached_property
    def _trees(self) -> list[Any]:
        return restore_trees(self.trees_, self.n_features_in_)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return mean_prediction(self._trees, X)

    def used_columns(self) -> np.ndarray:
        return split_columns(self.trees_, self.n_features_in_)

    def importances(self) -> np.ndarray:
        return shares(self.gains_)


class TreeEnsemble(PrunedTree):
    """The mean of up to `n_trees` trees, each grown without the descriptors of those before it.

    Growth ends early at a tree with less than half the first one's R2: the useful descriptors
    are spent, and further trees would only pull predictions towards the mean.
    """

    name = "tree-ensemble"
    shared_parameters = ("n_trees",)
    grid: ClassVar = {"n_trees": list(range(1, 11))}
    space: ClassVar = PrunedTree.space | {"n_trees": {"low": 1, "high": 20}}

    def __init__(
        self,
        *,
        n_trees: int = 4,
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

    def _grow_all(self, X: np.ndarray, y: np.ndarray) -> list[Any]:
        return self._grow_disjoint(X, y, self.n_trees)

    @classmethod
    def _predict_variants(
        cls, variants: Sequence[Self], X: np.ndarray, y: np.ndarray, X_new: np.ndarray
    ) -> list[np.ndarray]:
        grown: dict[str, list[Any]] = {}
        for variant in sorted(variants, key=lambda variant: -variant.n_trees):
            if (key := variant.sharing_key()) not in grown:
                grown[key] = variant._grow_all(X, y)
        return [mean_prediction(grown[v.sharing_key()][: v.n_trees], X_new) for v in variants]
