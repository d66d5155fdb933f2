"""Conformal prediction intervals that are wider where the model is less sure."""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from qsprcore.validation.domain import Verdicts

LEVEL = 0.9
FEWEST_RESIDUALS = 9  # with fewer, not even the largest bounds 90% of new errors
ROWS_TO_VARY_WIDTH = 200


def difficulty_signals(predicted: np.ndarray, profiles: pa.Table, verdicts: Verdicts) -> np.ndarray:
    """What the size of an error is predicted from, shape (molecules, signals)."""
    size = np.log1p(profiles["heavy_atoms"].to_numpy())
    return np.column_stack([predicted, verdicts.novelty, verdicts.rarity, size])


@dataclass(frozen=True)
class Interval:
    """Half-width = `quantile` times the expected error.

    The expected error is log-quadratic in the difficulty signals, each held to the range `low` to
    `high` that calibration saw. Below 200 residuals it is a constant.
    """

    low: np.ndarray
    high: np.ndarray
    weights: np.ndarray
    quantile: float

    @classmethod
    def fit(cls, signals: np.ndarray, residuals: np.ndarray) -> "Interval":
        """Calibrate on rows that the model which predicted them was not trained on."""
        errors = np.abs(residuals)
        low, high = np.quantile(signals, [0.005, 0.995], axis=0)
        terms = _terms(signals, low, high)
        weights = np.zeros(terms.shape[1])
        if len(errors) >= ROWS_TO_VARY_WIDTH and errors.any():
            from sklearn.linear_model import GammaRegressor

            relative = np.clip(errors / errors.mean(), 0.01, 10)
            weights = GammaRegressor(alpha=10 / len(errors)).fit(terms, relative).coef_
        return cls(low, high, weights, conformal_quantile(errors / _expected(terms, weights)))

    def half_widths(self, signals: np.ndarray) -> np.ndarray:
        return self.quantile * _expected(_terms(signals, self.low, self.high), self.weights)

    def left_out_half_widths(
        self, signals: np.ndarray, residuals: np.ndarray, folds: np.ndarray
    ) -> np.ndarray:
        """Each fold's widths from the other folds' quantile, so that coverage is a real test."""
        expected = _expected(_terms(signals, self.low, self.high), self.weights)
        scores = np.abs(residuals) / expected
        widths = np.empty(len(scores))
        for fold in np.unique(folds):
            inside = folds == fold
            widths[inside] = expected[inside] * conformal_quantile(scores[~inside])
        return widths


def conformal_quantile(scores: np.ndarray) -> float:
    """The score that a new one stays within, with probability `LEVEL`."""
    rank = min(math.ceil((len(scores) + 1) * LEVEL), len(scores))
    return float(np.partition(scores, rank - 1)[rank - 1])


def _terms(signals: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    scaled = 2 * (np.clip(signals, low, high) - low) / np.where(high > low, high - low, 1) - 1
    first, second = np.triu_indices(signals.shape[1])
    return np.hstack([scaled, scaled[:, first] * scaled[:, second]])


def _expected(terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
    # Not a matrix product, whose last bits would depend on the size of the batch.
    return np.exp((np.ascontiguousarray(terms) * weights).sum(axis=1))
