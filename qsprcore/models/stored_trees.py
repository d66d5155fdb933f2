"""scikit-learn's decision trees as plain arrays, which outlive its releases."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qsprcore.errors import InputError

LEAF = -1

StoredTrees = dict[str, np.ndarray]


def store_trees(trees: Sequence[Any]) -> StoredTrees:
    """The nodes of several `estimator.tree_`, end to end. Tree `i` starts at `starts[i]`.

    A row goes to `left` when its `feature` is at most `threshold`. Children are numbered within
    their tree, and are `LEAF` at a leaf. `value` and `rows` are each node's mean and size.
    """
    return {
        "starts": np.cumsum([0, *(tree.node_count for tree in trees)]),
        "left": np.concatenate([tree.children_left for tree in trees]).astype(np.int32),
        "right": np.concatenate([tree.children_right for tree in trees]).astype(np.int32),
        "feature": np.concatenate([tree.feature for tree in trees]).astype(np.int32),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "value": np.concatenate([tree.value[:, 0, 0] for tree in trees]),
        "rows": np.concatenate([tree.n_node_samples for tree in trees]).astype(np.int32),
    }


def split_columns(stored: StoredTrees, columns: int) -> np.ndarray:
    """A mask of the columns that any tree splits on."""
    return np.isin(np.arange(columns), stored["feature"][stored["left"] != LEAF])


def restore_trees(stored: StoredTrees, columns: int) -> list[Any]:
    """Trees whose compiled `predict` takes a float32 matrix and gives shape (rows, 1)."""
    # scikit-learn has no public way to build a tree from its nodes.
    from sklearn.tree._tree import NODE_DTYPE, Tree

    trees = []
    for start, end in zip(stored["starts"][:-1], stored["starts"][1:], strict=True):
        nodes = np.zeros(end - start, NODE_DTYPE)
        nodes["left_child"] = stored["left"][start:end]
        nodes["right_child"] = stored["right"][start:end]
        nodes["feature"] = stored["feature"][start:end]
        nodes["threshold"] = stored["threshold"][start:end]
        _check_nodes(nodes, columns)
        values = stored["value"][start:end].reshape(-1, 1, 1).astype(np.float64)
        tree = Tree(columns, np.ones(1, np.intp), 1)
        tree.__setstate__(
            {"max_depth": 0, "node_count": len(nodes), "nodes": nodes, "values": values}
        )
        trees.append(tree)
    return trees


def _check_nodes(nodes: np.ndarray, columns: int) -> None:
    """The compiled code checks no index, so a damaged file must not reach it."""
    branches = np.flatnonzero(nodes["left_child"] != LEAF)
    children = np.stack([nodes["left_child"][branches], nodes["right_child"][branches]])
    features = nodes["feature"][branches]
    inside = (branches < children) & (children < len(nodes)) & (features >= 0)
    if not (len(nodes) and inside.all() and (features < columns).all()):
        raise InputError("The model is damaged: a tree points outside itself.")


def mean_prediction(trees: Sequence[Any], X: np.ndarray) -> np.ndarray:
    X = np.ascontiguousarray(X)
    return sum((tree.predict(X).ravel() for tree in trees), np.zeros(len(X))) / len(trees)
