"""Gradient-boosted trees."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from qsprcore.errors import InputError, look_up
from qsprcore.models.base import Learner, shares
from qsprcore.numerics.scaling import magnification

if TYPE_CHECKING:
    import xgboost

SMALL_TABLE_ROWS = 2000
HUBER = "reg:pseudohubererror"
OBJECTIVES = dict.fromkeys(
    ["reg:squarederror", "reg:absoluteerror", HUBER, "reg:gamma", "reg:tweedie", "count:poisson"]
)


class XGBoost(Learner):
    """XGBoost, with its own parameter names.

    `max_bin` defaults to 32 below 2,000 rows and 128 from there: on a small table more bins cost
    several times the time and gain nothing. `huber_slope` defaults to the target's deviation.
    """

    name = "xgboost"
    shared_parameters = ("n_estimators",)
    grid: ClassVar = {
        "n_estimators": [100, 200, 400, 800],
        "max_depth": [3, 6, 9],
        "learning_rate": [0.03, 0.1],
    }
    space: ClassVar = {
        "n_estimators": {"low": 100, "high": 1500, "log": True},
        "max_depth": {"low": 2, "high": 10},
        "learning_rate": {"low": 0.01, "high": 0.2, "log": True},
        "min_child_weight": {"low": 1.0, "high": 30.0, "log": True},
        "subsample": {"low": 0.5, "high": 1.0},
        "colsample_bytree": {"low": 0.1, "high": 0.8},
        "reg_lambda": {"low": 0.1, "high": 50.0, "log": True},
    }

    def __init__(
        self,
        *,
        n_estimators: int = 300,
        max_depth: int = 6,
        learning_rate: float = 0.06,
        min_child_weight: float = 3,
        gamma: float = 0,
        subsample: float = 0.8,
        colsample_bytree: float = 0.3,
        colsample_bylevel: float = 1,
        colsample_bynode: float = 1,
        reg_alpha: float = 0,
        reg_lambda: float = 1,
        max_leaves: int = 0,
        grow_policy: str = "depthwise",
        tree_method: str = "hist",
        max_bin: int | None = None,
        objective: str = "reg:squarederror",
        huber_slope: float | None = None,
        random_state: int = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.min_child_weight = min_child_weight
        self.gamma = gamma
        self.subsample = subsample
        self.colsample_bytree = colsample_bytree
        self.colsample_bylevel = colsample_bylevel
        self.colsample_bynode = colsample_bynode
        self.reg_alpha = reg_alpha
        self.reg_lambda = reg_lambda
        self.max_leaves = max_leaves
        self.grow_policy = grow_policy
        self.tree_method = tree_method
        self.max_bin = max_bin
        self.objective = objective
        self.huber_slope = huber_slope
        self.random_state = random_state

    def check(self) -> None:
        if not isinstance(self.n_estimators, int | np.integer) or self.n_estimators < 1:
            raise InputError(f"n_estimators must be a whole number from 1: {self.n_estimators!r}.")
        look_up("objective", self.objective, OBJECTIVES)
        try:  # XGBoost knows its own valid ranges, and tells them in the first round
            self._train(self._matrix(np.eye(2)), np.ones(2), rounds=1)
        except ValueError as error:
            message = re.sub(r"^\[.*?\] \S+ ", "", str(error).splitlines()[0])
            raise InputError(f"xgboost: {message}") from None

    def _bins(self, rows: int) -> int:
        return self.max_bin or (32 if rows < SMALL_TABLE_ROWS else 128)

    def _matrix(self, X: np.ndarray) -> "xgboost.DMatrix":
        import xgboost

        if self.tree_method != "hist":
            return xgboost.DMatrix(X)
        return xgboost.QuantileDMatrix(X, max_bin=self._bins(len(X)))

    def _train(self, matrix: "xgboost.DMatrix", y: np.ndarray, rounds: int) -> "xgboost.Booster":
        import xgboost

        on_gpu = bool(os.environ.get("CUDA_VISIBLE_DEVICES")) and self.can_use_gpu()
        settings: dict[str, Any] = self.get_params() | {
            "max_bin": self._bins(matrix.num_row()),
            "device": "cuda" if on_gpu else "cpu",
            "verbosity": 0,
        }
        del settings["n_estimators"]
        factor = magnification(y)
        matrix.set_label(factor * y)
        if self.objective == HUBER:
            settings["base_score"] = factor * np.median(y)  # XGBoost's own start overshoots by far
            settings["huber_slope"] = factor * (self.huber_slope or y.std() or 1)
        booster = xgboost.train(settings, matrix, rounds)
        booster.set_param("device", "cpu")
        booster.set_attr(magnification=str(factor))
        return booster

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        booster = self._train(self._matrix(X), y, self.n_estimators)
        self.model_ = np.frombuffer(booster.save_raw("ubj"), np.uint8)
        self.gains_ = np.zeros(X.shape[1])
        for feature, gain in booster.get_score(importance_type="total_gain").items():
            self.gains_[int(feature[1:])] = max(np.sum(gain), np.finfo(float).tiny)

    @cached_property
    def _booster(self) -> "xgboost.Booster":
        import xgboost

        return xgboost.Booster(model_file=bytearray(self.model_))

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return _predicted(self._booster, X, self.n_estimators)

    @classmethod
    def _predict_variants(
        cls, variants: Sequence[Self], X: np.ndarray, y: np.ndarray, X_new: np.ndarray
    ) -> list[np.ndarray]:
        matrices: dict[tuple[str, int], xgboost.DMatrix] = {}
        boosters: dict[str, xgboost.Booster] = {}
        for variant in sorted(variants, key=lambda variant: -variant.n_estimators):
            binning = (variant.tree_method, variant._bins(len(X)))
            if binning not in matrices:
                matrices[binning] = variant._matrix(X)
            if (key := variant.sharing_key()) not in boosters:
                boosters[key] = variant._train(matrices[binning], y, variant.n_estimators)
        return [_predicted(boosters[v.sharing_key()], X_new, v.n_estimators) for v in variants]

    def used_columns(self) -> np.ndarray:
        return self.gains_ > 0

    def importances(self) -> np.ndarray:
        return shares(self.gains_)

    def can_use_gpu(self) -> bool:
        import xgboost

        return self.tree_method == "hist" and bool(xgboost.build_info()["USE_CUDA"])


def _predicted(booster: "xgboost.Booster", X: np.ndarray, rounds: int) -> np.ndarray:
    scores = booster.inplace_predict(X, iteration_range=(0, rounds)).astype(np.float64)
    return scores / float(booster.attr("magnification") or 1)
