"""Folds and hold-outs that never divide a group."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from qsprcore.errors import InputError, unknown
from qsprcore.numerics.missing import column_medians, impute
from qsprcore.validation.grouping import GROUPINGS

ORDERED_SPLITS = ("response", "rank", "pca")
BY_COLUMN = "column:"
LEAVE_ONE_OUT = "loo"

FoldCount = int | Literal["loo"]


class Fold(NamedTuple):
    train: np.ndarray
    valid: np.ndarray


def check_split(name: str) -> None:
    if name not in (*GROUPINGS, *ORDERED_SPLITS) and not name.startswith(BY_COLUMN):
        raise unknown("split", name, [*GROUPINGS, *ORDERED_SPLITS, f"{BY_COLUMN}NAME"])


@dataclass(frozen=True)
class Splitter:
    """Splits any subset of the rows.

    Attributes
    ----------
    groups
        An integer label for each row.
    order
        A number for each row. With it, groups are sorted and dealt out in turn; without, they are
        drawn at random.
    """

    groups: np.ndarray
    order: np.ndarray | None = None

    @classmethod
    def named(
        cls,
        name: str,
        skeletons: Sequence[str],
        X: np.ndarray,
        y: np.ndarray,
        labels: Sequence[str] | None = None,
    ) -> "Splitter":
        """The splitter called `name`. `labels` are the user's, for a split by column."""
        distinct, structure = np.unique(np.array(skeletons, dtype=object), return_inverse=True)
        if name in ORDERED_SPLITS:
            return cls(structure, _first_component(X) if name == "pca" else y)
        if labels is None:
            names = GROUPINGS[name](list(distinct))
        else:  # a structure takes its least label, so that no label can put it into two folds
            least = dict(sorted(zip(skeletons, labels, strict=True), reverse=True))
            names = [least[skeleton] for skeleton in distinct]
        return cls(np.unique(np.array(names, dtype=object), return_inverse=True)[1][structure])

    def folds(self, rows: np.ndarray, count: FoldCount, seed: int, repeats: int = 1) -> list[Fold]:
        """`count` folds of nearly equal size for each repeat, or one fold for each group."""
        members, sizes = self._groups_of(rows)
        folds = len(sizes) if count == LEAVE_ONE_OUT else int(count)
        if not 2 <= folds <= len(sizes):
            raise InputError(
                f"Cannot make {max(folds, 2)} folds from {len(sizes)} groups of structures. "
                "Use fewer folds, or another split."
            )
        made = []
        for repeat in range(repeats):
            sequence = self._sequence(rows, members, sizes, [seed, repeat])
            fold_of_group = np.empty(len(sizes), np.intp)
            if self.order is None and count != LEAVE_ONE_OUT:
                loads = [(0, fold) for fold in range(folds)]
                for group in sequence[np.argsort(-sizes[sequence], kind="stable")].tolist():
                    load, fold_of_group[group] = lightest = loads[0]
                    heapq.heapreplace(loads, (load + int(sizes[group]), lightest[1]))
            else:
                fold_of_group[sequence] = np.arange(len(sizes)) % folds
            fold_of_row = fold_of_group[members]
            made += [Fold(rows[fold_of_row != f], rows[fold_of_row == f]) for f in range(folds)]
        return made

    def hold_out(self, rows: np.ndarray, size: int, seed: int) -> Fold:
        """About `size` rows set aside. An ordered split keeps both extremes for training."""
        members, sizes = self._groups_of(rows)
        sequence = self._sequence(rows, members, sizes, [seed])
        held = np.zeros(len(sizes), dtype=bool)
        if self.order is None:
            for group in sequence.tolist():
                if sizes[group] <= size:
                    held[group] = True
                    size -= sizes[group]
        else:
            count = max(round(size * len(sizes) / len(rows)), 1)
            inner = sequence[1:-1]
            held[inner[((np.arange(count) + 0.5) * len(inner) / count).astype(int)]] = True
        if held.all() or not held.any():
            raise InputError(f"Cannot hold out part of {len(sizes)} groups. Use another split.")
        return Fold(rows[~held[members]], rows[held[members]])

    def _groups_of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(self.groups[rows], return_inverse=True, return_counts=True)[1:]

    def _sequence(
        self, rows: np.ndarray, members: np.ndarray, sizes: np.ndarray, seed: list[int]
    ) -> np.ndarray:
        if self.order is None:
            return np.random.default_rng(seed).permutation(len(sizes))
        return np.argsort(np.bincount(members, self.order[rows]) / sizes, kind="stable")


def _first_component(X: np.ndarray) -> np.ndarray:
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import StandardScaler

    scaled = StandardScaler().fit_transform(impute(X, column_medians(X)).astype(np.float64))
    return PCA(n_components=1, random_state=0).fit_transform(scaled)[:, 0]
