"""Multiple linear regression."""

from collections.abc import Sequence

import numpy as np

from qsprcore.models.base import Learner, shares
from qsprcore.numerics.least_squares import LeastSquares
from qsprcore.numerics.missing import impute


class LinearRegression(Learner):
    """Ordinary least squares. Select descriptors first if they are not far fewer than the rows.

    Where columns are collinear or outnumber the rows, the fit is the one with the smallest
    standardised coefficients.

    Attributes
    ----------
    coef_, intercept_
        The equation, in the units of the descriptors and the target.
    standard_errors_, t_values_
        Of each coefficient. NaN for one that the data do not determine.
    critical_leverage_
        The warning leverage h* = 3 (p + 1) / n, for p independent columns and n rows.
    """

    name = "mlr"

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        fit = LeastSquares(X)
        self.coef_ = fit.coefficients(y)
        self.intercept_ = float(y.mean() - fit.means @ self.coef_)
        self.means_, self.factors_, self.whitening_ = fit.means, fit.factors, fit.whitening
        self.rows_ = len(X)
        self.critical_leverage_ = fit.critical_leverage

        determined = (fit.directions**2).sum(axis=1) > 1 - 1e-6
        errors = fit.standard_error(y) * np.linalg.norm(fit.whitening, axis=1)
        self.standard_errors_ = np.where(determined, errors, np.nan)
        with np.errstate(divide="ignore", invalid="ignore"):
            self.t_values_ = self.coef_ / self.standard_errors_

    def _predict(self, X: np.ndarray) -> np.ndarray:
        # Unlike a matrix product, this rounds a row the same way in any batch.
        return self.intercept_ + np.multiply(X, self.coef_, order="C").sum(axis=1)

    def leave_one_out(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Each row's prediction by a fit to the other rows of a finite matrix."""
        X, y = np.asarray(X, dtype=np.float32), np.asarray(y, dtype=np.float64)
        fit = LeastSquares(X)
        predicted = y - fit.left_out_residuals(y)
        for row in fit.lone_rows:  # only here does the scaling without the row matter
            others = np.arange(len(X)) != row
            predicted[row] = type(self)().fit(X[others], y[others]).predict(X[[row]])[0]
        return predicted

    def leverage(self, X: np.ndarray) -> np.ndarray:
        """The hat value of each row. Above `critical_leverage_`, a prediction extrapolates."""
        offsets = impute(np.asarray(X, dtype=np.float32), self.medians_) - self.means_
        return 1 / self.rows_ + ((offsets @ self.whitening_) ** 2).sum(axis=1)

    def equation(self, names: Sequence[str], target: str) -> str:
        """Such as `bp = 252.53 + 35.7598 EPS0`."""
        terms = [
            f" {'-' if coefficient < 0 else '+'} {abs(coefficient):.6g} {name}"
            for coefficient, name in zip(self.coef_, names, strict=True)
            if coefficient
        ]
        return f"{target} = {self.intercept_:.6g}{''.join(terms)}"

    def used_columns(self) -> np.ndarray:
        return self.factors_ > 0

    def importances(self) -> np.ndarray:
        """Each descriptor's share of the absolute standardised coefficients."""
        return shares(np.abs(self.coef_) / np.where(self.used_columns(), self.factors_, 1))
