"""The interface of a learner."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin

from qsprcore.errors import InputError
from qsprcore.estimators import Estimator
from qsprcore.numerics.missing import column_medians, impute


class Learner(RegressorMixin, Estimator, ABC):
    """A scikit-learn regressor that is stored as plain data (see `qsprcore.estimators`).

    A missing or infinite value is replaced by the median of its column in the training rows, in
    `fit` and in `predict`. Subclasses see finite float32 matrices only. A learner that uses
    randomness has a `random_state` parameter.

    Attributes
    ----------
    grid
        The default grid search: values by parameter.
    space
        The default Optuna search: by parameter a list of choices, or a range as
        `{"low": ..., "high": ..., "log": ...}`.
    shared_parameters
        Variants that differ only in these cost little more together than one does alone, so a
        search hands them to `predict_variants` together.
    """

    grid: ClassVar[dict[str, list[Any]]] = {}
    space: ClassVar[dict[str, Any]] = {}
    shared_parameters: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def _fit(self, X: np.ndarray, y: np.ndarray) -> None: ...

    @abstractmethod
    def _predict(self, X: np.ndarray) -> np.ndarray:
        """Each row's result must not depend on the other rows."""

    def check(self) -> None:
        """Raise InputError for a bad parameter value or a missing extra, before any work."""

    def fit(self, X: Any, y: Any) -> Self:
        self.check()
        X = np.asarray(X, dtype=np.float32)
        self.n_features_in_ = X.shape[1]
        self.medians_ = column_medians(X)
        self.forget_caches()
        self._fit(impute(X, self.medians_), np.asarray(y, dtype=np.float64))
        return self

    def predict(self, X: Any) -> np.ndarray:
        X = np.asarray(X, dtype=np.float32)
        if X.ndim != 2 or X.shape[1] != self.n_features_in_:
            raise InputError(f"Expected {self.n_features_in_} feature columns, got {X.shape}.")
        if not len(X):
            return np.empty(0)
        return np.asarray(self._predict(impute(X, self.medians_)), dtype=np.float64)

    @classmethod
    def predict_variants(
        cls, variants: Sequence[Self], X: np.ndarray, y: np.ndarray, X_new: np.ndarray
    ) -> list[np.ndarray]:
        """Exactly `variant.fit(X, y).predict(X_new)` for each variant, with common work shared."""
        medians = column_medians(X)
        return cls._predict_variants(variants, impute(X, medians), y, impute(X_new, medians))

    @classmethod
    def _predict_variants(
        cls, variants: Sequence[Self], X: np.ndarray, y: np.ndarray, X_new: np.ndarray
    ) -> list[np.ndarray]:
        predictions = []
        for variant in variants:
            learner = cls(**variant.get_params(deep=False))
            learner._fit(X, y)
            predictions.append(np.asarray(learner._predict(X_new), dtype=np.float64))
        return predictions

    def sharing_key(self) -> str:
        """Equal for variants that differ only in `shared_parameters`."""
        own = self.get_params(deep=False).items()
        return repr([self.name, *(item for item in own if item[0] not in self.shared_parameters)])

    def used_columns(self) -> np.ndarray:
        """A mask of the columns that predictions depend on. The others need not be computed."""
        return np.ones(self.n_features_in_, dtype=bool)

    def importances(self) -> np.ndarray | None:
        """Each column's share in the fit, summing to 1, where the learner has such a measure."""
        return None

    def can_use_gpu(self) -> bool:
        """Whether fits should go to a GPU worker. There, CUDA_VISIBLE_DEVICES names the device."""
        return False


def shares(weights: np.ndarray) -> np.ndarray:
    """Non-negative weights scaled to sum to 1; all zeros stay zeros."""
    return weights / (weights.sum() or 1.0)
