"""Selectors that drop uninformative and redundant columns."""

import numpy as np

from qsprcore.numerics.least_squares import centred
from qsprcore.numerics.parameters import check_number
from qsprcore.numerics.scaling import unit_columns
from qsprcore.selection.base import Selector

MIN_DEVIATION = 1e-4
MAX_CORRELATION = 0.97
BLOCK_COLUMNS = 256


class VarianceFilter(Selector):
    """Keeps the columns whose standard deviation is above `threshold`."""

    name = "variance"

    def __init__(self, *, threshold: float = MIN_DEVIATION) -> None:
        self.threshold = threshold

    def check(self) -> None:
        check_number(self, "threshold")

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.flatnonzero(varies(X, self.threshold))


class CorrelationFilter(Selector):
    """Of two columns correlated beyond `threshold`, keeps the one closer to the target.

    Constant columns are dropped too.
    """

    name = "correlation"

    def __init__(self, *, threshold: float = MAX_CORRELATION) -> None:
        self.threshold = threshold

    def check(self) -> None:
        check_number(self, "threshold", 0, 1)

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        return distinct_columns(unit_columns(X), y, self.threshold)


def varies(X: np.ndarray, threshold: float) -> np.ndarray:
    return X.std(axis=0, dtype=np.float64) > threshold


def distinct_columns(units: np.ndarray, y: np.ndarray, threshold: float) -> np.ndarray:
    """Columns by falling correlation with `y`, less each that is too close to one kept before it.

    `units` is from `unit_columns`.
    """
    y = centred(y)
    # Rounding lets the first of two equivalent columns win on any machine.
    closeness = np.abs(y @ units / (np.linalg.norm(y) or 1)).round(7)
    order = np.argsort(-closeness, kind="stable")
    waiting = order[np.count_nonzero(units, axis=0)[order] > 0]
    kept: list[int] = []
    while len(waiting):
        leaders = waiting[:BLOCK_COLUMNS]
        too_close = np.abs(units[:, leaders].T @ units[:, waiting]) > threshold + 1e-9
        dropped = np.zeros(len(waiting), dtype=bool)
        for place, column in enumerate(leaders):
            if not dropped[place]:
                kept.append(column)
                dropped |= too_close[place]
        waiting = waiting[len(leaders) :][~dropped[len(leaders) :]]
    return np.array(kept, dtype=np.intp)
