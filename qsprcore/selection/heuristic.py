"""CODESSA's heuristic method, as Shi et al. (2012) describe it."""

from itertools import pairwise

import numpy as np

from qsprcore.numerics.parameters import check_number, check_whole
from qsprcore.selection.base import Selector
from qsprcore.selection.pool import COLLINEAR, MAX_LEVERAGE, Pool, pair_gains

MIN_F = 0.1
DUPLICATE_CORRELATION = 0.99


class Heuristic(Selector):
    """Grows the best pairs of descriptors one descriptor at a time, while R2 gains enough.

    Descriptors are dropped first if they are nearly constant, nearly duplicate a better one, or
    have a one-variable F below 0.1 (F is t squared, so this is the t test too). Models of one
    size are ranked by R2, which orders them as F does.

    Parameters
    ----------
    size
        The most descriptors.
    min_gain
        The model stops growing when one more descriptor adds less than this to R2.
    width
        How many of the best models of each size are grown further.
    threshold
        No two descriptors of a model may be correlated beyond this.
    max_leverage
        No model may give one row more leverage than this (see `Pool.leverage_limits`).

    Attributes
    ----------
    path_
        The best model of each size up to `size`: its `columns`, `r2` and `q2`.
    """

    name = "heuristic"

    def __init__(
        self,
        *,
        size: int = 6,
        min_gain: float = 0.02,
        width: int = 10,
        threshold: float = 0.8,
        max_leverage: float = MAX_LEVERAGE,
    ) -> None:
        self.size = size
        self.min_gain = min_gain
        self.width = width
        self.threshold = threshold
        self.max_leverage = max_leverage

    def check(self) -> None:
        check_whole(self, "size")
        check_number(self, "min_gain", 0, 1)
        check_whole(self, "width", 1, 1000)
        check_number(self, "threshold", 0, 1)
        check_number(self, "max_leverage", 0, 1)

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        pool = Pool(X, y, DUPLICATE_CORRELATION, self.max_leverage)
        r2 = pool.with_y**2
        significant = r2 * (pool.rows - 2) >= MIN_F * (1 - r2)
        compatible = np.abs(pool.correlations) <= self.threshold
        compatible &= significant & significant[:, None]

        self.path_ = []
        for size in range(1, pool.largest_size(self.size) + 1):
            if size == 1:
                models = self._best(pool, np.flatnonzero(significant)[:, None], 1 - r2[significant])
            elif size == 2:
                models = self._best(pool, *_pairs(pool, compatible))
            else:
                models = self._best(pool, *_extensions(pool, compatible, models))
            if not len(models):
                break
            self.path_.append(pool.describe(models[0]))

        for model, larger in pairwise(self.path_):
            if larger["r2"] - model["r2"] < self.min_gain:
                return np.array(model["columns"])
        return np.array(self.path_[-1]["columns"]) if self.path_ else pool.columns[:1]

    def _best(self, pool: Pool, subsets: np.ndarray, rss: np.ndarray) -> np.ndarray:
        """The `width` different sound subsets of lowest RSS, best first."""
        best: dict[frozenset[int], np.ndarray] = {}
        for batch in pool.batches(rss):
            for subset in subsets[batch[np.isfinite(pool.press(subsets[batch]))]]:
                best.setdefault(frozenset(subset), subset)
                if len(best) == self.width:
                    return np.array(list(best.values()))
        return np.array(list(best.values()))


def _pairs(pool: Pool, compatible: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every compatible pair, and its RSS."""
    first, second = np.nonzero(np.triu(compatible, 1))
    correlations = pool.correlations[first, second]
    gains = pair_gains(np.ones(len(pool)), pool.with_y, first, second, correlations)
    return np.column_stack([first, second]), 1 - gains


def _extensions(
    pool: Pool, compatible: np.ndarray, models: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Every model with one more compatible descriptor, and its RSS."""
    subsets, residuals = [], []
    for model in models:
        loadings, with_y, rss = pool.remainder(tuple(model))
        variances = 1 - (loadings**2).sum(axis=0)
        added = np.flatnonzero(compatible[model].all(axis=0) & (variances > COLLINEAR))
        subsets.append(np.column_stack([np.tile(model, (len(added), 1)), added]))
        residuals.append(rss - with_y[added] ** 2 / variances[added])
    return np.vstack(subsets), np.concatenate(residuals)
