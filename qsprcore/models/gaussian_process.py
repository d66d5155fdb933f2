"""Gaussian process regression."""

from collections.abc import Iterator
from functools import cached_property
from numbers import Integral
from typing import ClassVar

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from qsprcore.errors import InputError
from qsprcore.models.base import Learner, shares
from qsprcore.models.covariance import Kernel, Points, fit_kernel, invert
from qsprcore.models.soft_scaling import fit_scaling, scale

FINGERPRINT_PREFIX = "morgan_"
LINEAR_DEVIATIONS = 6
OUTLIER_DEVIATIONS = 1.5
ROWS_AT_ONCE = 512


class GaussianProcess(Learner):
    """Smooth in the descriptors, with a linear trend, and sensitive to shared fragments.

    The kernel is fitted inside the learner (see `qsprcore.models.covariance`).

    Parameters
    ----------
    steps
        Gradient steps that fit the kernel.
    robust_rounds
        How often to reweigh the rows, giving less weight to those that the others predict badly.
    max_rows
        A larger table is approximated through this many of its rows, without reweighing (subset
        of regressors). Every row still informs the fit.
    columns
        The column names. Those of `morgan` go to the Tanimoto term, and all others are descriptors.
    """

    name = "gaussian-process"
    grid: ClassVar = {"steps": [5, 15, 40], "robust_rounds": [0, 2]}
    space: ClassVar = {
        "steps": {"low": 5, "high": 60, "log": True},
        "robust_rounds": {"low": 0, "high": 3},
    }

    def __init__(
        self,
        *,
        steps: int = 15,
        robust_rounds: int = 2,
        max_rows: int = 4000,
        columns: list[str] | None = None,
        random_state: int = 0,
    ) -> None:
        self.steps = steps
        self.robust_rounds = robust_rounds
        self.max_rows = max_rows
        self.columns = columns
        self.random_state = random_state

    def check(self) -> None:
        for name, least in {"steps": 0, "robust_rounds": 0, "max_rows": 1}.items():
            if not isinstance(value := getattr(self, name), Integral) or int(value) < least:
                raise InputError(
                    f"{self.name}: {name} must be a whole number from {least}: {value!r}."
                )

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        random = np.random.default_rng(self.random_state)
        names = self.columns or [""] * X.shape[1]
        self.is_fingerprint_ = np.array([name.startswith(FINGERPRINT_PREFIX) for name in names])
        self.scaling_ = fit_scaling(X[:, ~self.is_fingerprint_])
        self.mean_, self.deviation_ = y.mean(), y.std()
        y = (y - self.mean_) / (self.deviation_ or 1)
        basis = np.sort(random.permutation(len(X))[: self.max_rows])
        self.basis_ = X[basis]
        kernel = fit_kernel(self._basis, y[basis], self.steps, random)
        self.kernel_ = kernel._asdict()
        covariance = kernel.between(self._basis, self._basis)
        if len(basis) == len(X):
            self.weights_ = self._exact_weights(covariance, kernel.noise, y)
        else:
            self.weights_ = self._approximate_weights(covariance, kernel.noise, X, y)

    def _exact_weights(self, covariance: np.ndarray, noise: float, y: np.ndarray) -> np.ndarray:
        doubt = np.zeros(len(y))
        for _ in range(self.robust_rounds):
            precision = invert(covariance + np.diag(noise + doubt))
            # Each row's error and variance when it is left out, in closed form.
            errors, variances = (
                precision @ y / precision.diagonal(),
                1 / precision.diagonal() - doubt,
            )
            doubt = variances * np.maximum(
                np.abs(errors) / np.sqrt(variances) / OUTLIER_DEVIATIONS - 1, 0
            )
        return cho_solve(cho_factor(covariance + np.diag(noise + doubt)), y)

    def _approximate_weights(
        self, covariance: np.ndarray, noise: float, X: np.ndarray, y: np.ndarray
    ) -> np.ndarray:
        normal, moments = noise * covariance, np.zeros(len(covariance))
        for rows, block in self._covariances(X):
            normal += block.T @ block
            moments += y[rows] @ block
        normal += (
            1e-10 * normal.diagonal().mean() * np.eye(len(normal))
        )  # equal rows make it singular
        return cho_solve(cho_factor(normal), moments)

    def _points(self, X: np.ndarray) -> Points:
        descriptors = X[:, ~self.is_fingerprint_].astype(np.float64)
        return Points(
            scale(descriptors, self.scaling_),
            scale(descriptors, self.scaling_, LINEAR_DEVIATIONS),
            np.sqrt(np.abs(X[:, self.is_fingerprint_], dtype=np.float64)),
        )

    @cached_property
    def _basis(self) -> Points:
        return self._points(self.basis_)

    def _covariances(self, X: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        for start in range(0, len(X), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            yield rows, Kernel(**self.kernel_).between(self._points(X[rows]), self._basis)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        scores = [block @ self.weights_ for _, block in self._covariances(X)]
        return self.mean_ + self.deviation_ * np.concatenate(scores)

    def used_columns(self) -> np.ndarray:
        used = self.is_fingerprint_.copy()
        used[~used] = np.isfinite(self.scaling_[1])
        return used

    def importances(self) -> np.ndarray:
        """The descriptors' fitted relevances. Fingerprint columns have none of their own."""
        relevance = np.zeros(len(self.is_fingerprint_))
        stretched = self._basis.smooth * self.kernel_["inverse_lengths"]
        relevance[~self.is_fingerprint_] = stretched.var(axis=0)
        return shares(relevance)
