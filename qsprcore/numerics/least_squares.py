"""Ordinary least squares with an intercept, for any number of targets on one matrix."""

import numpy as np

from qsprcore.numerics.scaling import column_scaling

# Features are float32: a direction this much weaker than the strongest may be only rounding.
RANK_TOLERANCE = 1e-5


class LeastSquares:
    """The singular value decomposition of the standardised columns of `X`.

    Where the columns are collinear or outnumber the rows, the fit is the one with the smallest
    standardised coefficients. Targets have the shape (rows,) or (targets, rows).

    Attributes
    ----------
    basis, strengths, directions
        The decomposition, of shapes (rows, rank), (rank,) and (columns, rank).
    whitening
        Takes `X - means` to `basis`.
    leverage
        The diagonal of the hat matrix.
    lone_rows
        The rows of leverage 1: each fixes a coefficient by itself.
    """

    def __init__(self, X: np.ndarray) -> None:
        self.means, self.factors = column_scaling(X)
        left, strengths, right = np.linalg.svd((X - self.means) * self.factors, full_matrices=False)
        kept = strengths > RANK_TOLERANCE * strengths[0]
        self.basis, self.strengths, self.directions = left[:, kept], strengths[kept], right[kept].T
        self.rank = len(self.strengths)
        self.degrees_of_freedom = len(X) - self.rank - 1
        self.whitening = self.factors[:, None] * self.directions / self.strengths
        self.leverage = 1 / len(X) + (self.basis**2).sum(axis=1)
        self.critical_leverage = 3 * (self.rank + 1) / len(X)
        self.lone_rows = np.flatnonzero(self.leverage > 1 - 1e-8)

    def coefficients(self, y: np.ndarray) -> np.ndarray:
        return centred(y) @ self.basis @ self.whitening.T

    def residuals(self, y: np.ndarray) -> np.ndarray:
        y = centred(y)
        return y - y @ self.basis @ self.basis.T

    def standard_error(self, y: np.ndarray) -> float:
        """The residual standard deviation s of one target; NaN if the fit is exact by necessity."""
        if self.degrees_of_freedom < 1:
            return np.nan
        return float(np.sqrt((self.residuals(y) ** 2).sum() / self.degrees_of_freedom))

    def left_out_residuals(self, y: np.ndarray) -> np.ndarray:
        """Each row's residual from a fit without it, with the columns scaled as they are here."""
        residuals = self.residuals(y) / np.maximum(1 - self.leverage, 1e-8)
        # For a lone row that is 0 / 0, and its limit under a vanishing ridge penalty is this.
        inverse = self.basis / self.strengths
        lone = inverse[self.lone_rows]
        residuals[..., self.lone_rows] = centred(y) @ inverse @ lone.T / (lone**2).sum(axis=1)
        return residuals


def centred(y: np.ndarray) -> np.ndarray:
    shifted = y - y[..., :1]  # makes a constant target exactly zero
    return shifted - shifted.mean(axis=-1, keepdims=True)


def k_index(correlations: np.ndarray) -> np.ndarray:
    """Todeschini's K of correlation matrices (..., p, p): 0 if uncorrelated, 1 if collinear."""
    size = correlations.shape[-1]
    if size < 2:
        return np.zeros(correlations.shape[:-2])
    return np.abs(np.linalg.eigvalsh(correlations) - 1).sum(axis=-1) / (2 * (size - 1))


def with_target(correlations: np.ndarray, with_y: np.ndarray) -> np.ndarray:
    """Correlation matrices extended by a last row and column, `with_y` of shape (..., p)."""
    size = with_y.shape[-1]
    extended = np.ones((*with_y.shape[:-1], size + 1, size + 1))
    extended[..., :size, :size] = correlations
    extended[..., size, :size] = extended[..., :size, size] = with_y
    return extended
