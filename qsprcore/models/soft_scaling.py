"""Standardising that extreme values cannot upset, in the training rows or in new ones."""

import numpy as np

SAMPLED_ROWS = 10_000


def fit_scaling(X: np.ndarray) -> np.ndarray:
    """Each column's mean and deviation, shape (2, columns), with the outer 1% pulled in.

    A column of whole numbers has a deviation of at least 1, or the rarest fragments would weigh
    the most. A constant column has an infinite one, and so scales to 0.
    """
    sample = X[:: len(X) // SAMPLED_ROWS + 1].astype(np.float64)
    clipped = np.clip(sample, *np.quantile(sample, [0.01, 0.99], axis=0, method="nearest"))
    deviation = np.where(np.ptp(clipped, axis=0) > 0, clipped.std(axis=0), sample.std(axis=0))
    is_count = (sample == np.rint(sample)).all(axis=0)
    deviation = np.where(is_count, np.maximum(deviation, 1), deviation)
    varies = (X.max(axis=0) > X.min(axis=0)) & (deviation > 0)
    return np.array([clipped.mean(axis=0), np.where(varies, deviation, np.inf)], np.float32)


def scale(X: np.ndarray, scaling: np.ndarray, linear_deviations: float = 2) -> np.ndarray:
    """Standard scores that turn logarithmic beyond about `linear_deviations`."""
    centre, deviation = scaling
    with np.errstate(over="ignore"):
        scores = X - centre
        scores /= linear_deviations * deviation
    np.arcsinh(np.clip(scores, -1e6, 1e6, out=scores), out=scores)
    scores *= linear_deviations
    return scores
