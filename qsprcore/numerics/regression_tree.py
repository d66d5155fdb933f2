"""A pruned regression tree with the stopping rules of R's rpart."""

from typing import Any

import numpy as np

from qsprcore.numerics.parameters import check_number, check_whole

MAX_DEPTH = 30
# A later tree must reach this share of the first tree's R2.
WEAKEST_TREE = 0.5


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

    def _grow_disjoint(self, X: np.ndarray, y: np.ndarray, count: int) -> list[Any]:
        """Up to `count` trees, each without the columns of those before it."""
        trees = [self._grow(X, y)]
        remaining = X.copy()
        while len(trees) < count:
            remaining[:, gains(trees[-1]) > 0] = 0  # no tree splits a constant column
            tree = self._grow(remaining, y)
            if gains(tree).sum() <= WEAKEST_TREE * gains(trees[0]).sum():
                break
            trees.append(tree)
        return trees


def gains(tree: Any) -> np.ndarray:
    """What the splits on each column add to the tree's R2."""
    return tree.compute_feature_importances(normalize=False)


def level_weights(tree: Any) -> np.ndarray:
    """For each column, the tree's levels minus the depth of its highest split; 0 if it has none."""
    branches = tree.children_left != tree.children_right
    depths = tree.compute_node_depths() - 1
    weights = np.zeros(tree.n_features)
    np.maximum.at(weights, tree.feature[branches], depths.max() - depths[branches])
    return weights
