"""The candidate descriptors of a search for a small linear model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from qsprcore.numerics.least_squares import centred
from qsprcore.numerics.scaling import BLOCK_VALUES, unit_columns
from qsprcore.selection.filters import MIN_DEVIATION, distinct_columns, varies

# A descriptor is collinear with others if they leave less than this share of its variance.
COLLINEAR = 1e-6
BATCH_SUBSETS = 256
MAX_LEVERAGE = 0.5


class Pool:
    """The columns that pass the filters, closest to the target first.

    Subsets are rows of positions in the pool. The target has length 1, so a residual sum of
    squares (RSS) is 1 - R2 and a leave-one-out one (PRESS) is 1 - Q2.

    Attributes
    ----------
    columns
        Each descriptor's column in `X`.
    correlations, with_y
        Of the descriptors with each other, and with the target.
    """

    def __init__(
        self, X: np.ndarray, y: np.ndarray, max_correlation: float, max_leverage: float
    ) -> None:
        self.rows, self.max_leverage = len(X), max_leverage
        y = centred(y)
        self._y = y / (np.linalg.norm(y) or 1)
        units = unit_columns(X)
        steady = (1 / len(X) + units.T**2 <= self.leverage_limits(1)).all(axis=1)
        usable = np.flatnonzero(varies(X, MIN_DEVIATION) & steady & y.any())
        self.columns = usable[distinct_columns(units[:, usable], y, max_correlation)]
        self._units = np.ascontiguousarray(units[:, self.columns].T)
        self.correlations = self._units @ self._units.T
        self.with_y = self._units @ self._y

    def __len__(self) -> int:
        return len(self.columns)

    def largest_size(self, wanted: int) -> int:
        """A fit without one row must still have a degree of freedom."""
        return min(wanted, len(self), self.rows - 3)

    def leverage_limits(self, size: int) -> np.ndarray:
        """The most leverage that each row may have in a model of `size` descriptors.

        A coefficient that rests on one row gives wild predictions for new ones. But in a small
        table every leverage is high, so the limit is at least h*. And a true descriptor of an
        extreme target is as extreme, so the limit rises with the row's share of its variance.
        """
        limit = max(self.max_leverage, 3 * (size + 1) / self.rows)
        return np.minimum(limit + (1 - limit) * self._y**2, 0.999)

    def remainder(self, base: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray, float]:
        """What is left to explain once the descriptors `base` are in the model.

        Returns
        -------
        loadings
            Of shape (len(base), pool): `correlations - loadings.T @ loadings` is what is left of
            the descriptors' covariances.
        with_y
            What is left of each descriptor's covariance with the target.
        rss
            What is left of the target.
        """
        loadings = np.zeros((len(base), len(self)))
        with_y, rss = self.with_y, 1.0
        for step, member in enumerate(base):
            left = self.correlations[member] - loadings[:, member] @ loadings
            length = np.sqrt(max(left[member], COLLINEAR))
            loadings[step], along = left / length, with_y[member] / length
            with_y, rss = with_y - along * loadings[step], rss - along**2
        return loadings, with_y, rss

    def batches(self, rss: np.ndarray) -> Iterator[np.ndarray]:
        """Positions in `rss` from its lowest value up, as many at a time as `press` should get."""
        order = np.argsort(rss, kind="stable")
        step = int(np.clip(BLOCK_VALUES // self.rows, 1, BATCH_SUBSETS))
        return (order[start : start + step] for start in range(0, len(order), step))

    def press(self, subsets: np.ndarray) -> np.ndarray:
        """Each subset's PRESS; infinite if it is collinear or one row has too much leverage."""
        residuals = np.tile(self._y, (len(subsets), 1))
        leverage = np.full_like(residuals, 1 / self.rows)
        sound = np.ones(len(subsets), dtype=bool)
        axes: list[np.ndarray] = []
        for members in subsets.T:
            axis = self._units[members]
            for earlier in axes:
                axis -= np.vecdot(axis, earlier)[:, None] * earlier
            variance = np.vecdot(axis, axis)
            sound &= variance > COLLINEAR
            axis /= np.sqrt(np.maximum(variance, COLLINEAR))[:, None]
            residuals -= (axis @ self._y)[:, None] * axis
            leverage += axis**2
            axes.append(axis)
        limits = self.leverage_limits(subsets.shape[1])
        sound &= (leverage <= limits).all(axis=1)
        residuals /= 1 - np.minimum(leverage, limits)
        return np.where(sound, np.vecdot(residuals, residuals), np.inf)

    def describe(self, subset: np.ndarray) -> dict[str, Any]:
        """An entry of `path_`."""
        return {
            "columns": sorted(self.columns[subset].tolist()),
            "r2": float(1 - self.remainder(tuple(subset))[2]),
            "q2": float(1 - self.press(subset[None])[0]),
        }


def pair_gains(
    variances: np.ndarray,
    with_y: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    covariances: np.ndarray,
) -> np.ndarray:
    """The R2 that each pair of descriptors adds, from what is left of them. Collinear: -inf."""
    a, b = with_y[first], with_y[second]
    determinants = variances[first] * variances[second] - covariances**2
    explained = a**2 * variances[second] + b**2 * variances[first] - 2 * a * b * covariances
    solvable = determinants > COLLINEAR**2
    return np.divide(explained, determinants, out=np.full(len(a), -np.inf), where=solvable)
