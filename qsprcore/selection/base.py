"""The interface of a selector."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from qsprcore.errors import InputError
from qsprcore.estimators import Estimator
from qsprcore.numerics.missing import column_medians, impute
from qsprcore.numerics.scaling import unit_columns


class Selector(TransformerMixin, Estimator, ABC):
    """A scikit-learn transformer that keeps some columns, chosen from the rows given to `fit`.

    Missing values count as their column's median while choosing, as they do in a learner, and
    `transform` leaves them missing. When no column qualifies, the one closest to the target is
    kept, so that there is always something to fit a learner to.

    Attributes
    ----------
    columns_
        The indices of the kept columns, ascending.
    """

    @abstractmethod
    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Column indices, from a finite float32 matrix."""

    def check(self) -> None:
        """Raise InputError for a bad parameter value, before any work."""

    def fit(self, X: Any, y: Any) -> Self:
        self.check()
        X = np.asarray(X, dtype=np.float32)
        self.n_features_in_ = X.shape[1]
        X, y = impute(X, column_medians(X)), np.asarray(y, dtype=np.float64)
        chosen = self._select(X, y)
        if not len(chosen):
            chosen = np.abs((y - y.mean()) @ unit_columns(X)).argmax(keepdims=True)
        self.columns_ = np.unique(chosen)
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = np.asarray(X)
        if X.ndim != 2 or X.shape[1] != self.n_features_in_:
            raise InputError(f"Expected {self.n_features_in_} feature columns, got {X.shape}.")
        return X[:, self.columns_]
