"""Random forests and extremely randomised trees."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from qsprcore.errors import InputError
from qsprcore.models.base import Learner
from qsprcore.models.stored_trees import mean_prediction, restore_trees, split_columns, store_trees
from qsprcore.numerics.scaling import magnification


class RandomForest(Learner):
    """scikit-learn's RandomForestRegressor, with its own parameter names."""

    name = "random-forest"
    regressor: ClassVar[str] = "RandomForestRegressor"
    shared_parameters = ("n_estimators",)
    grid: ClassVar = {
        "n_estimators": [100, 300],
        "max_features": [0.1, 0.3],
        "min_samples_leaf": [1, 3],
    }
    space: ClassVar = {
        "n_estimators": {"low": 100, "high": 500, "log": True},
        "max_features": {"low": 0.03, "high": 0.8, "log": True},
        "min_samples_leaf": {"low": 1, "high": 10, "log": True},
    }

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_depth: int | None = None,
        max_features: float | str | None = 0.3,
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        max_samples: float | None = None,
        random_state: int = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.max_features = max_features
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_samples = max_samples
        self.random_state = random_state

    def _forest(self) -> Any:
        from sklearn import ensemble

        sampling = {} if self.max_samples is None else {"bootstrap": True}
        return getattr(ensemble, self.regressor)(**self.get_params(), **sampling)

    def check(self) -> None:
        try:
            self._forest()._validate_params()
        except ValueError as error:
            raise InputError(f"{self.name}: {error}") from None

    def _grow(self, X: np.ndarray, y: np.ndarray) -> Any:
        factor = magnification(y)
        forest = self._forest().fit(X, y * factor)
        for estimator in forest.estimators_:
            estimator.tree_.value[:] /= factor
        return forest

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        forest = self._grow(X, y)
        self.trees_ = store_trees([estimator.tree_ for estimator in forest.estimators_])
        self.importances_ = forest.feature_importances_

    @cached_property
    def _trees(self) -> list[Any]:
        return restore_trees(self.trees_, self.n_features_in_)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return mean_prediction(self._trees, X)

    @classmethod
    def _predict_variants(
        cls, variants: Sequence[Self], X: np.ndarray, y: np.ndarray, X_new: np.ndarray
    ) -> list[np.ndarray]:
        # The first trees of a large forest are the smaller forest with the same seed.
        predictions = {}
        for key in {variant.sharing_key() for variant in variants}:
            family = {i: v for i, v in enumerate(variants) if v.sharing_key() == key}
            largest = max(family.values(), key=lambda variant: variant.n_estimators)
            trees = [estimator.tree_ for estimator in largest._grow(X, y).estimators_]
            for index, variant in family.items():
                predictions[index] = mean_prediction(trees[: variant.n_estimators], X_new)
        return [predictions[index] for index in range(len(variants))]

    def used_columns(self) -> np.ndarray:
        return split_columns(self.trees_, self.n_features_in_)

    def importances(self) -> np.ndarray:
        return self.importances_


class ExtraTrees(RandomForest):
    """scikit-learn's ExtraTreesRegressor: every tree sees all rows, and splits at random."""

    name = "extra-trees"
    regressor = "ExtraTreesRegressor"
