"""The exhaustive search of Bouarra et al., as in QSARINS."""

from itertools import combinations
from math import comb

import numpy as np

from qsprcore.errors import InputError
from qsprcore.numerics.least_squares import k_index, with_target
from qsprcore.numerics.parameters import check_number, check_whole
from qsprcore.selection.base import Selector
from qsprcore.selection.filters import MAX_CORRELATION
from qsprcore.selection.pool import Pool, pair_gains

MAX_SUBSETS = 5 * 10**9
MAX_SCANS = 200_000
MAX_EXACT_FITS = 500_000
SCAN_ROWS = 64


class AllSubsets(Selector):
    """The linear model of up to `size` descriptors with the highest leave-one-out Q2.

    Parameters
    ----------
    size
        The most descriptors.
    threshold
        The correlation filter that runs first, after the variance filter.
    quik
        The QUIK rule: a model of several descriptors needs Kxy - Kxx of at least this.
        -1 turns it off.
    max_leverage
        No model may give one row more leverage than this, or than h* if that is higher.

    Attributes
    ----------
    path_
        The best model of each size: its `columns`, `r2` and `q2`.
    """

    name = "all-subsets"

    def __init__(
        self,
        *,
        size: int = 3,
        threshold: float = MAX_CORRELATION,
        quik: float = 0.05,
        max_leverage: float = 0.8,
    ) -> None:
        self.size = size
        self.threshold = threshold
        self.quik = quik
        self.max_leverage = max_leverage

    def check(self) -> None:
        check_whole(self, "size")
        check_number(self, "threshold", 0, 1)
        check_number(self, "quik", -1, 1)
        check_number(self, "max_leverage", 0, 1)

    def _select(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        pool = Pool(X, y, self.threshold, self.max_leverage)
        sizes = range(1, pool.largest_size(self.size) + 1)
        _refuse_too_many(len(pool), sizes)
        winners = [_Search(pool, self.quik).run(size) for size in sizes]
        self.path_ = [pool.describe(subset) for subset in winners if subset is not None]
        if not self.path_:
            return pool.columns[:1]
        # Of models that differ only by rounding, the smallest wins.
        return np.array(max(self.path_, key=lambda model: round(model["q2"], 10))["columns"])


def _refuse_too_many(descriptors: int, sizes: range) -> None:
    subsets = scans = 0
    for size in sizes:
        subsets += comb(descriptors, size)
        scans += comb(descriptors - 2, size - 2) if size > 1 else 0
        if subsets > MAX_SUBSETS or scans > MAX_SCANS:
            raise InputError(
                f"all-subsets: {descriptors:,} descriptors pass the filters and make {subsets:,}"
                f" subsets of up to {size}, too many to search. Use size={size - 1}, a lower"
                " threshold, or the heuristic method."
            )


class _Search:
    """The subset of one size with the lowest PRESS.

    PRESS is never below RSS, and RSS follows from the correlations alone. So only the subsets
    whose RSS is below the best PRESS so far are fitted to the rows.
    """

    def __init__(self, pool: Pool, quik: float) -> None:
        self.pool, self.quik = pool, quik
        self.best: np.ndarray | None = None
        self.press = np.inf
        self.fits = 0

    def run(self, size: int) -> np.ndarray | None:
        if size == 1:
            self._try(np.arange(len(self.pool))[:, None], 1 - self.pool.with_y**2)
        else:
            for base in combinations(range(len(self.pool) - 2), size - 2):
                self._scan(base)
        return self.best

    @property
    def _bound(self) -> float:
        """The RSS to beat: every leverage is at least 1 / rows, and Q2 ties at 12 decimals."""
        return self.press * (1 - 1 / self.pool.rows) ** 2 - 1e-12

    def _scan(self, base: tuple[int, ...]) -> None:
        """Try `base` with every pair of the descriptors that come after it."""
        pool = self.pool
        loadings, with_y, rss = pool.remainder(base)
        variances = 1 - (loadings**2).sum(axis=0)
        first, second = self._promising_pairs(base, loadings, with_y, rss - self._bound)
        if len(first):
            shared = (loadings[:, first] * loadings[:, second]).sum(axis=0)
            covariances = pool.correlations[first, second] - shared
            gains = pair_gains(variances, with_y, first, second, covariances)
            bases = np.tile(np.array(base, dtype=np.intp), (len(first), 1))
            self._try(np.column_stack([bases, first, second]), rss - gains)

    def _promising_pairs(
        self, base: tuple[int, ...], loadings: np.ndarray, with_y: np.ndarray, needed: float
    ) -> np.ndarray:
        """The pairs after `base` that add at least `needed` to R2; shape (2, pairs).

        A pair with covariance matrix M and target covariances c does so exactly when
        M - c c' / needed is not positive definite, which one matrix product tells for all.
        """
        start, end = max(base, default=-1) + 1, len(self.pool)
        if needed <= 0:
            return start + np.array(np.triu_indices(end - start, 1))
        factors = np.vstack([loadings, with_y / np.sqrt(needed)])
        diagonal = np.maximum(1 - (factors**2).sum(axis=0), 0)
        pairs = [np.empty((2, 0), dtype=np.intp)]
        for top in range(start, end - 1, SCAN_ROWS):
            rows = slice(top, top + SCAN_ROWS)
            block = factors[:, rows].T @ factors[:, top:]
            block -= self.pool.correlations[rows, top:]
            block *= block
            hits = np.flatnonzero(block >= diagonal[rows, None] * diagonal[top:])
            found = top + np.array(np.divmod(hits, end - top))
            pairs.append(found[:, found[0] < found[1]])
        return np.hstack(pairs)

    def _try(self, subsets: np.ndarray, rss: np.ndarray) -> None:
        for batch in self.pool.batches(rss):
            if rss[batch[0]] >= self._bound:
                return
            press = self.pool.press(subsets[batch])
            better = np.flatnonzero(press < self.press)
            better = better[self._passes_quik(subsets[batch[better]])]
            if len(better):
                winner = better[press[better].argmin()]
                self.best, self.press = subsets[batch[winner]].copy(), press[winner]
            self.fits += len(batch)
            if self.fits > MAX_EXACT_FITS:
                return

    def _passes_quik(self, subsets: np.ndarray) -> np.ndarray:
        if subsets.shape[1] == 1:
            return np.ones(len(subsets), dtype=bool)
        among = self.pool.correlations[subsets[:, :, None], subsets[:, None, :]]
        return k_index(with_target(among, self.pool.with_y[subsets])) - k_index(among) >= self.quik
