"""The one rule for missing feature values."""

import numpy as np

COLUMNS_AT_ONCE = 64  # a narrow copy is quick to transpose, and takes little memory


def column_medians(X: np.ndarray) -> np.ndarray:
    """The lower median of each column's finite values, and 0 where it has none."""
    blocks = np.split(X, range(COLUMNS_AT_ONCE, X.shape[1], COLUMNS_AT_ONCE), axis=1)
    return np.concatenate([_row_medians(block.copy().T.copy()) for block in blocks])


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
