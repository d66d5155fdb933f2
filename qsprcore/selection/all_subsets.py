"""The exhaustive search of Bouarra et al., as in QSARINS."""

from itertools import combinations
from math import comb

import numpy as np

from qsprcore.errors import InputError
from qsprcore.numerics.least_squares import k_index, with_target
from qsprcore.numerics.parameters import check_number, check_whole
from qsprcore.selection.base import Selector
from qsprcore.selection.filters import MAX_CORRELATION
from qsprcore.selection.pool import MAX_LEVERAGE, Pool, pair_gains

MAX_SUBSETS = 5 * 10**9
MAX_SCANS = 200_000
SHORTLIST = 100_000
SCAN_ROWS = 64


class AllSubsets(Selector):
    """The linear model of up to `size` descriptors with the highest leave-one-out Q2.

    Every subset's R2 is examined, and the 100,000 best of each size are fitted in that order.
    Q2 is below R2, so the result is exact once R2 falls below the best Q2 so far.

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
        No model may give one row more leverage than this (see `Pool.leverage_limits`).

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
        max_leverage: float = MAX_LEVERAGE,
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
        winners = [self._best(pool, size) for size in sizes]
        self.path_ = [pool.describe(subset) for subset in winners if subset is not None]
        if not self.path_:
            return pool.columns[:1]
        # Of models that differ only by rounding, the smallest wins.
        return np.array(max(self.path_, key=lambda model: round(model["q2"], 10))["columns"])

    def _best(self, pool: Pool, size: int) -> np.ndarray | None:
        subsets, rss = _shortlist(pool, size)
        best, lowest = None, np.inf
        for batch in pool.batches(rss):
            if rss[batch[0]] >= lowest:
                break
            allowed = subsets[batch][self._passes_quik(pool, subsets[batch])]
            press = pool.press(allowed)
            if press.min(initial=np.inf) < lowest:
                best, lowest = allowed[press.argmin()], press.min()
        return best

    def _passes_quik(self, pool: Pool, subsets: np.ndarray) -> np.ndarray:
        if subsets.shape[1] == 1:
            return np.ones(len(subsets), dtype=bool)
        among = pool.correlations[subsets[:, :, None], subsets[:, None, :]]
        return k_index(with_target(among, pool.with_y[subsets])) - k_index(among) >= self.quik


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


def _shortlist(pool: Pool, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The subsets of lowest RSS, and that RSS, from the correlations alone."""
    if size == 1:
        return np.arange(len(pool))[:, None], 1 - pool.with_y**2
    parts, held, cutoff = [], 0, np.inf
    for base in combinations(range(len(pool) - 2), size - 2):
        parts.append(_completions(pool, base, cutoff))
        held += len(parts[-1][1])
        if held > 2 * SHORTLIST:
            parts, held = [_lowest(parts)], SHORTLIST
            cutoff = parts[0][1].max()
    return _lowest(parts)


def _lowest(parts: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    subsets, rss = map(np.concatenate, zip(*parts, strict=True))
    kept = np.argpartition(rss, SHORTLIST)[:SHORTLIST] if len(rss) > SHORTLIST else slice(None)
    return subsets[kept], rss[kept]


def _completions(pool: Pool, base: tuple[int, ...], cutoff: float) -> tuple[np.ndarray, np.ndarray]:
    """`base` with each pair of later descriptors that brings RSS below `cutoff`; and that RSS."""
    loadings, with_y, rss = pool.remainder(base)
    start = max(base, default=-1) + 1
    if rss > cutoff:
        # A pair with covariances M, and c with the target, adds more than g to R2 exactly when
        # M - c c' / g is not positive definite. That test is far cheaper than the gain itself.
        factors = np.vstack([loadings, with_y / np.sqrt(rss - cutoff)])
        first, second = _indefinite_pairs(pool.correlations, factors, start)
    else:
        first, second = start + np.array(np.triu_indices(len(pool) - start, 1))
    shared = (loadings[:, first] * loadings[:, second]).sum(axis=0)
    variances, covariances = (
        1 - (loadings**2).sum(axis=0),
        pool.correlations[first, second] - shared,
    )
    bases = np.tile(np.array(base, dtype=np.intp), (len(first), 1))
    gains = pair_gains(variances, with_y, first, second, covariances)
    return np.column_stack([bases, first, second]), rss - gains


def _indefinite_pairs(correlations: np.ndarray, factors: np.ndarray, start: int) -> np.ndarray:
    """The pairs from `start` on for which `correlations - factors.T @ factors` is not definite."""
    end = len(correlations)
    diagonal = np.maximum(1 - (factors**2).sum(axis=0), 0)
    pairs = []
    for top in range(start, end, SCAN_ROWS):
        rows = slice(top, top + SCAN_ROWS)
        block = factors[:, rows].T @ factors[:, top:]
        block -= correlations[rows, top:]
        block *= block
        hits = np.flatnonzero(block >= diagonal[rows, None] * diagonal[top:])
        found = top + np.array(np.divmod(hits, end - top))
        pairs.append(found[:, found[0] < found[1]])
    return np.hstack(pairs)
