"""The one rule for missing feature values."""

import numpy as np

from qsprcore.numerics.scaling import blocks


def column_medians(X: np.ndarray) -> np.ndarray:
    """The lower median of each column's finite values, and 0 where it has none."""
    medians = np.empty(X.shape[1], X.dtype)
    for columns in blocks(X.shape[1], len(X)):
        narrow = X[:, columns].copy()  # quicker to transpose than a view
        medians[columns] = _row_medians(narrow.T.copy())
    return medians


def _row_medians(rows: np.ndarray) -> np.ndarray:
    finite = np.isfinite(rows)
    rows[~finite] = np.inf
    rows.sort(axis=1)
    counts = np.count_nonzero(finite, axis=1)
    middles = rows[np.arange(len(rows)), np.maximum(counts - 1, 0) // 2]
    return np.where(counts > 0, middles, np.float32(0))


def impute(X: np.ndarray, medians: np.ndarray) -> np.ndarray:
    finite = np.isfinite(X)
    return X if finite.all() else np.where(finite, X, medians)
