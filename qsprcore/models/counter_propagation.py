"""The counter-propagation network of Carrera and Aires-de-Sousa (2005)."""

from typing import ClassVar

import numpy as np

from qsprcore.errors import InputError
from qsprcore.models.base import Learner
from qsprcore.numerics.missing import impute
from qsprcore.numerics.parameters import check_number, check_whole
from qsprcore.numerics.regression_tree import TreeGrower, level_weights
from qsprcore.numerics.scaling import blocks

MAX_ROWS_PER_CYCLE = 2000


class CounterPropagation(TreeGrower, Learner):
    """A Kohonen map of a tree's descriptors, whose neurons also learn the target.

    A pruned tree (see `TreeGrower`) picks the descriptors, which are scaled to 0..1. A row's
    prediction is the output of its winner, the nearest neuron.

    Parameters
    ----------
    size
        The map has `size` x `size` neurons.
    cycles
        Passes over the rows in random order; of a large table each pass draws 2,000.
    span, learning_rate
        A row pulls its winner by `learning_rate`, and neurons up to `span` steps away by linearly
        less. Both fall to zero over the cycles.
    weighted
        Multiply each descriptor by the tree's levels minus the depth of its highest split.

    Attributes
    ----------
    output_map_
        Each neuron's prediction, of shape (size, size).
    """

    name = "cpg"
    grid: ClassVar = {"size": [8, 10, 12], "weighted": [True, False]}
    space: ClassVar = {
        "size": {"low": 5, "high": 20},
        "span": {"low": 2, "high": 8},
        "cp": {"low": 0.001, "high": 0.03, "log": True},
    }

    def __init__(
        self,
        *,
        size: int = 12,
        cycles: int = 100,
        span: int = 5,
        learning_rate: float = 0.1,
        weighted: bool = True,
        min_samples_split: int = 20,
        min_samples_leaf: int = 7,
        cp: float = 0.01,
        random_state: int = 0,
    ) -> None:
        super().__init__(
            min_samples_split=min_samples_split, min_samples_leaf=min_samples_leaf, cp=cp
        )
        self.size = size
        self.cycles = cycles
        self.span = span
        self.learning_rate = learning_rate
        self.weighted = weighted
        self.random_state = random_state

    def check(self) -> None:
        super().check()
        check_whole(self, "size", 1, 50)
        check_whole(self, "cycles")
        check_whole(self, "span", 0)
        check_number(self, "learning_rate", 0.001, 1)
        check_whole(self, "random_state", 0)
        if self.weighted not in (True, False):
            raise InputError(f"cpg: weighted must be true or false, not {self.weighted!r}.")

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        weights = level_weights(self._grow(X, y))
        self.columns_ = np.flatnonzero(weights)
        chosen = X[:, self.columns_].astype(np.float64)
        self.lows_ = chosen.min(axis=0)
        self.factors_ = (weights[self.columns_] if self.weighted else 1) / np.ptp(chosen, axis=0)
        neurons = self._train(np.column_stack([self._scaled(X), y]))
        self.input_map_ = neurons[:-1].T.reshape(self.size, self.size, len(self.columns_)).copy()
        self.output_map_ = neurons[-1].reshape(self.size, self.size).copy()

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return (X[:, self.columns_] - self.lows_) * self.factors_

    def _train(self, rows: np.ndarray) -> np.ndarray:
        """The weights (inputs + 1, neurons), from rows of inputs that end in their target."""
        random = np.random.default_rng(self.random_state)
        places = np.indices((self.size, self.size)).reshape(2, -1)
        steps = np.abs(places[:, :, None] - places[:, None, :]).max(axis=0)
        neurons = random.uniform(rows.min(axis=0), rows.max(axis=0), (len(steps), rows.shape[1]))
        neurons = neurons.T.copy()
        neurons[-1] = rows[:, -1].mean()
        for remaining in np.linspace(1, 0, self.cycles, endpoint=False):
            closeness = np.maximum(1 - steps / (self.span * remaining + 1), 0)
            pulls = self.learning_rate * remaining * closeness
            order = random.choice(len(rows), min(len(rows), MAX_ROWS_PER_CYCLE), replace=False)
            for row in rows[order, :, None]:
                gaps = row - neurons
                winner = np.square(gaps[:-1]).sum(axis=0).argmin()
                neurons += pulls[winner] * gaps
        return neurons

    def _nearest(self, X: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        neurons = self.input_map_.reshape(self.output_map_.size, len(self.columns_))
        nearest = np.empty(len(X), dtype=np.intp)
        for rows in blocks(len(X), len(neurons)):
            nearest[rows] = cdist(self._scaled(X[rows]), neurons, "sqeuclidean").argmin(axis=1)
        return nearest

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self.output_map_.ravel()[self._nearest(X)]

    def winners(self, X: np.ndarray) -> np.ndarray:
        """Each row's position in `output_map_`, as (map row, map column); shape (rows, 2)."""
        nearest = self._nearest(impute(np.asarray(X, dtype=np.float32), self.medians_))
        return np.column_stack(np.unravel_index(nearest, self.output_map_.shape))

    def used_columns(self) -> np.ndarray:
        return np.isin(np.arange(self.n_features_in_), self.columns_)
