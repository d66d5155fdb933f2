"""A pruned regression tree with the stopping rules of R's rpart."""

from typing import Any

import numpy as np

from qsprcore.numerics.parameters import check_number, check_whole

MAX_DEPTH = 30


class TreeGrower:
    """The parameters of a tree, with rpart's defaults, for an estimator that grows one.

    Parameters
    ----------
    min_samples_split, min_samples_leaf
        The fewest rows in a node that is split, and in a leaf (rpart's minsplit and minbucket).
    cp
        Cost-complexity pruning keeps a branch only if it gains this much R2 for each split.
    """

    def __init__(
        self, *, min_samples_split: int = 20, min_samples_leaf: int = 7, cp: float = 0.01
    ) -> None:
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.cp = cp

    def check(self) -> None:
        check_whole(self, "min_samples_split", 2)
        check_whole(self, "min_samples_leaf")
        check_number(self, "cp", 0, 1)

    def _grow(self, X: np.ndarray, y: np.ndarray) -> Any:
        """A scikit-learn `tree_` with values in the unit of `y`, and impurity 1 at the root."""
        from sklearn.tree import DecisionTreeRegressor

        mean, deviation = y.mean(), y.std() or 1.0
        regressor = DecisionTreeRegressor(
            min_samples_split=self.min_samples_split,
            min_samples_leaf=self.min_samples_leaf,
            max_depth=MAX_DEPTH,
            ccp_alpha=self.cp,
            random_state=0,  # only breaks ties between equal splits
        )
        tree = regressor.fit(X, (y - mean) / deviation).tree_
        tree.value[:] = mean + deviation * tree.value
        return tree


def level_weights(tree: Any) -> np.ndarray:
    """For each column, the tree's levels minus the depth of its highest split; 0 if it has none."""
    branches = tree.children_left != tree.children_right
    depths = tree.compute_node_depths() - 1
    weights = np.zeros(tree.n_features)
    np.maximum.at(weights, tree.feature[branches], depths.max() - depths[branches])
    return weights
