"""Kernel ridge regression and support vector regression."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from qsprcore.errors import InputError, unknown
from qsprcore.models.base import Learner
from qsprcore.numerics.parameters import check_number, check_whole
from qsprcore.numerics.scaling import blocks, column_scaling

MAX_ROWS = 10_000
SMALLEST = 1e-12
POWERS_OF_TWO = [2.0**power for power in range(-8, 9)]


class KernelLearner(Learner):
    """A weighted sum of kernels on the training rows, with columns and target standardised.

    Distances and dot products are divided by the number of varying columns, so that one `gamma`
    suits any width: it is scikit-learn's gamma times that number. `shared_parameters` are those
    that the kernel does not depend on.
    """

    gamma: float

    @abstractmethod
    def _solve(self, kernel: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
        """Each row's weight, and the intercept. Must leave `kernel` as it is."""

    def _kernel(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        exponents = A @ B.T
        exponents -= np.einsum("ij,ij->i", A, A)[:, None] / 2
        exponents -= np.einsum("ij,ij->i", B, B) / 2
        exponents *= 2 * self.gamma
        # The floor keeps subnormal numbers, which are slow to compute with, out of the solver.
        return np.exp(np.clip(exponents, -100, 0, out=exponents), out=exponents)

    def _fit_scaling(self, X: np.ndarray) -> None:
        if len(X) > MAX_ROWS:
            raise InputError(
                f"{self.name} takes at most {MAX_ROWS:,} training rows, and got {len(X):,}: their"
                f" kernel matrix needs {8 * len(X) ** 2 / 1e9:.1f} GB. Use xgboost or dnn."
            )
        self.means_, factors = column_scaling(X)
        self.factors_ = factors / np.sqrt(np.count_nonzero(factors) or 1)

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return (X - self.means_) * self.factors_

    def _weights(self, kernel: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
        mean, deviation = y.mean(), y.std() or 1.0
        weights, intercept = self._solve(kernel, (y - mean) / deviation)
        return deviation * weights, float(mean + deviation * intercept)

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        self._fit_scaling(X)
        scaled = self._scaled(X)
        weights, self.intercept_ = self._weights(self._kernel(scaled, scaled), y)
        self.support_, self.weights_ = X[weights != 0], weights[weights != 0]

    @cached_property
    def _scaled_support(self) -> np.ndarray:
        return self._scaled(self.support_)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        predicted = np.full(len(X), self.intercept_)
        for rows in blocks(len(X), max(self.support_.shape)):
            kernel = self._kernel(self._scaled(X[rows]), self._scaled_support)
            predicted[rows] += kernel @ self.weights_
        return predicted

    @classmethod
    def _predict_variants(
        cls, variants: Sequence[Self], X: np.ndarray, y: np.ndarray, X_new: np.ndarray
    ) -> list[np.ndarray]:
        scaler = cls()
        scaler._fit_scaling(X)
        scaled, scaled_new = scaler._scaled(X), scaler._scaled(X_new)
        families: dict[str, list[int]] = {}
        for index, variant in enumerate(variants):
            families.setdefault(variant.sharing_key(), []).append(index)
        predictions = {}
        for family in families.values():
            kernel = variants[family[0]]._kernel(scaled, scaled)
            kernel_new = variants[family[0]]._kernel(scaled_new, scaled)
            for index in family:
                weights, intercept = variants[index]._weights(kernel, y)
                predictions[index] = intercept + kernel_new @ weights
        return [predictions[index] for index in range(len(variants))]

    def used_columns(self) -> np.ndarray:
        return self.factors_ > 0


class KernelRidge(KernelLearner):
    """Kernel ridge regression with the penalty `alpha`.

    `kernel` is `rbf`, exp(-gamma |x - z|^2), or `polynomial`, (gamma x.z + coef0)^degree.
    Chi et al. (2022) use the latter with gamma 1, coef0 1, degree 1 or 2, and alpha 0.001.
    """

    name = "krr"
    kernels = ("rbf", "polynomial")
    shared_parameters = ("alpha",)
    grid: ClassVar = {"alpha": [1e-4, 1e-3, 0.01, 0.1, 1.0], "gamma": [0.01, 0.03, 0.1, 0.3, 1.0]}
    space: ClassVar = {
        "alpha": {"low": 1e-5, "high": 10.0, "log": True},
        "gamma": {"low": 0.003, "high": 10.0, "log": True},
    }

    def __init__(
        self,
        *,
        kernel: str = "rbf",
        alpha: float = 0.03,
        gamma: float = 0.1,
        degree: int = 2,
        coef0: float = 1,
    ) -> None:
        self.kernel = kernel
        self.alpha = alpha
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0

    def check(self) -> None:
        if self.kernel not in self.kernels:
            raise unknown("krr kernel", str(self.kernel), self.kernels)
        check_number(self, "alpha", SMALLEST)
        check_number(self, "gamma", SMALLEST)
        check_whole(self, "degree", 1, 6)
        check_number(self, "coef0")

    def _kernel(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        if self.kernel == "rbf":
            return super()._kernel(A, B)
        return (self.gamma * (A @ B.T) + self.coef0) ** self.degree

    def _solve(self, kernel: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
        from scipy.linalg import cho_factor, cho_solve

        # A penalty below the kernel's rounding would not keep it positive definite.
        rounding = 10 * np.finfo(float).eps * kernel.trace()
        penalised = kernel.copy().T
        penalised[np.diag_indices(len(y))] += max(self.alpha, rounding)
        return cho_solve(cho_factor(penalised, overwrite_a=True, check_finite=False), y), 0.0


class SupportVectors(KernelLearner):
    """Support vector regression with the kernel exp(-gamma |x - z|^2).

    Errors below `epsilon` standard deviations of the target cost nothing, and `C` weighs the
    others. The grid is that of Shi et al. (2012).
    """

    name = "svr"
    shared_parameters = ("C", "epsilon")
    grid: ClassVar = {"C": POWERS_OF_TWO, "gamma": POWERS_OF_TWO}
    space: ClassVar = {
        "C": {"low": 0.25, "high": 256.0, "log": True},
        "gamma": {"low": 2.0**-8, "high": 8.0, "log": True},
        "epsilon": {"low": 0.01, "high": 0.3, "log": True},
    }

    def __init__(self, *, C: float = 8, gamma: float = 0.25, epsilon: float = 0.1) -> None:
        self.C = C
        self.gamma = gamma
        self.epsilon = epsilon

    def check(self) -> None:
        check_number(self, "C", SMALLEST)
        check_number(self, "gamma", SMALLEST)
        check_number(self, "epsilon")

    def _solve(self, kernel: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
        from sklearn import config_context
        from sklearn.svm import SVR

        with config_context(assume_finite=True, skip_parameter_validation=True):
            machine = SVR(kernel="precomputed", C=self.C, epsilon=self.epsilon).fit(kernel, y)
        weights = np.zeros(len(y))
        weights[machine.support_] = machine.dual_coef_[0]
        return weights, machine.intercept_[0]
