"""Standardised columns, and work in blocks of bounded memory."""

from collections.abc import Iterator

import numpy as np

FLOAT32_NOISE = 2e-7
TINY_DEVIATION, HUGE_DEVIATION = 0.01, 1e9
BLOCK_VALUES = 2**20


def column_scaling(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Float64 means and factors such that `(X - means) * factors` has unit variance.

    A column that varies by no more than its rounding has the factor 0.
    """
    means = X.mean(axis=0, dtype=np.float64)
    deviations = X.std(axis=0, dtype=np.float64)
    varies = deviations > FLOAT32_NOISE * np.abs(means)
    return means, varies / np.where(varies, deviations, 1)


def unit_columns(X: np.ndarray) -> np.ndarray:
    """Centred columns of length 1, whose dot products are correlations; constant ones are 0."""
    means, factors = column_scaling(X)
    return (X - means) * (factors / np.sqrt(len(X)))


def magnification(y: np.ndarray) -> float:
    """The factor that gives a tiny or huge target, such as one in m2/s, a deviation of 1; else 1.

    Tree libraries take a gain below a fixed limit for none, and would predict the mean.
    """
    deviation = float(y.std())
    is_tiny = FLOAT32_NOISE * abs(y.mean()) < deviation < TINY_DEVIATION
    return 1 / deviation if is_tiny or deviation > HUGE_DEVIATION else 1


def blocks(count: int, width: int) -> Iterator[slice]:
    """Slices of `count` items that take `width` values each, about 8 MB to a slice."""
    step = max(1, BLOCK_VALUES // max(1, width))
    return (slice(start, min(start + step, count)) for start in range(0, count, step))
