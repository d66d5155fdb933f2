"""How well predictions agree with measurements. A figure that is undefined is None."""

import numpy as np
from numpy.typing import ArrayLike

Figures = dict[str, float | None]


def score(observed: ArrayLike, predicted: ArrayLike) -> Figures:
    """The agreement of two series of the same length.

    Returns
    -------
    dict
        `n`; `mae` and `rmse` in the target's unit; `r2`, which is 1 - SSE/SST and can be negative;
        `pearson_r2`; `spearman`; Lin's `concordance`; and `mean_relative_error`, a fraction of
        the observed value that is undefined if one of those is zero.
    """
    observed, predicted = _series(observed), _series(predicted)
    errors = predicted - observed
    with np.errstate(all="ignore"):
        mse = _mean(errors**2)
        spreads = _covariance(observed, observed) + _covariance(predicted, predicted)
        figures = {
            "mae": _mean(np.abs(errors)),
            "rmse": np.sqrt(mse),
            "r2": 1 - mse / _covariance(observed, observed),
            "pearson_r2": _correlation(observed, predicted) ** 2,
            "spearman": _correlation(_ranks(observed), _ranks(predicted)),
            "concordance": 2 * _covariance(observed, predicted) / (spreads + _mean(errors) ** 2),
            "mean_relative_error": _mean(np.abs(errors / observed)),
        }
    return {"n": len(observed), **defined(figures)}


def external(observed: ArrayLike, predicted: ArrayLike, train_observed: ArrayLike) -> Figures:
    """The three Q2 of a test set: 1 - its mean squared error over a reference.

    The reference is the test rows' mean squared distance from the training mean for `q2_f1`,
    their variance for `q2_f2`, and the training rows' variance for `q2_f3`.
    """
    observed, predicted, train = _series(observed), _series(predicted), _series(train_observed)
    with np.errstate(all="ignore"):
        mse = _mean((predicted - observed) ** 2)
        references = {
            "q2_f1": _mean((observed - _mean(train)) ** 2),
            "q2_f2": _covariance(observed, observed),
            "q2_f3": _covariance(train, train),
        }
        return defined({name: 1 - mse / reference for name, reference in references.items()})


def defined(figures: dict[str, np.floating]) -> Figures:
    """The figures as JSON values."""
    return {name: float(value) if np.isfinite(value) else None for name, value in figures.items()}


def _series(values: ArrayLike) -> np.ndarray:
    return np.asarray(values, dtype=np.float64).ravel()


def _mean(values: np.ndarray) -> np.floating:
    return values.sum() / len(values)


def _deviations(values: np.ndarray) -> np.ndarray:
    shifted = values - values[:1]  # makes a constant series exactly zero
    return shifted - _mean(shifted)


def _covariance(a: np.ndarray, b: np.ndarray) -> np.floating:
    return _mean(_deviations(a) * _deviations(b))


def _correlation(a: np.ndarray, b: np.ndarray) -> np.floating:
    return np.clip(_covariance(a, b) / np.sqrt(_covariance(a, a) * _covariance(b, b)), -1, 1)


def _ranks(values: np.ndarray) -> np.ndarray:
    """Ranks from 1, with ties at their mean rank."""
    _, groups, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - (counts - 1) / 2)[groups]
    return np.where(np.isnan(values), np.nan, ranks)
