"""The one rule for missing feature values."""

import numpy as np


def column_medians(X: np.ndarray) -> np.ndarray:
    """The lower median of each column's finite values, and 0 where it has none."""
    finite = np.isfinite(X)
    ordered = np.where(finite, X, np.float32(np.inf)).T.copy()
    ordered.sort(axis=1)
    counts = finite.sum(axis=0)
    middles = ordered[np.arange(X.shape[1]), np.maximum(counts - 1, 0) // 2]
    return np.where(counts > 0, middles, np.float32(0))


def impute(X: np.ndarray, medians: np.ndarray) -> np.ndarray:
    finite = np.isfinite(X)
    return X if finite.all() else np.where(finite, X, medians)
