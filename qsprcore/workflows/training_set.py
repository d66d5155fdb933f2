"""The rows of a training job: cleaned, divided into training and test, and split into folds."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from qsprcore.errors import InputError
from qsprcore.features.sets import FeatureSet
from qsprcore.jobs import Train
from qsprcore.predictor import TrainingData
from qsprcore.predictor.transforms import TRANSFORMS
from qsprcore.registry import is_held_out
from qsprcore.search import Protocol
from qsprcore.validation.domain import Domain
from qsprcore.validation.interval import FEWEST_RESIDUALS
from qsprcore.validation.splits import Fold, Splitter
from qsprcore.workflows.cleaning import Structures

FEWEST_STRUCTURES = 10
HELD_BACK_SHARE = 0.2
MOST_HELD_BACK = 4000
LEAST_COLUMN_RANGE = 1e-5  # scikit-learn's trees take values within 1e-7 for equal


@dataclass
class TrainingSet:
    """
    Attributes
    ----------
    table
        A row for each row of `data`, as in `Structures`.
    test
        The rows that no fit sees.
    overlap
        The rows of a test table whose structures are also in training. They are not in `test`.
    rejected
        The input rows that were left out, with their `source`: `data` or `test`.
    """

    table: pa.Table
    data: TrainingData
    features: FeatureSet
    protocol: Protocol
    test: np.ndarray
    overlap: np.ndarray
    rejected: pa.Table

    @classmethod
    def of(
        cls, job: Train, features: FeatureSet, own: Structures, external: Structures | None
    ) -> "TrainingSet":
        y = TRANSFORMS[job.transform].forward(own.table["observed"].to_numpy())
        rows, test, overlap = np.arange(len(y)), np.arange(0), np.arange(0)
        skeletons = own.table["skeleton"].to_pylist()
        labels = own.table["label"].to_pylist() if "label" in own.table.column_names else None
        splitter = Splitter.named(job.split, skeletons, own.X, y, labels)
        if job.holdout:
            size = max(round(job.holdout * len(rows)), 1)
            rows, test = splitter.hold_out(rows, size, job.seed)
        elif job.publish:
            held = np.array(list(map(is_held_out, skeletons)))
            rows, test = rows[~held], rows[held]
            if not held.any():
                raise InputError("Too few structures to publish: the hold-out is empty.")
        _check_size(own, rows)
        table, X, rejected = own.table, own.X, [_from(own.rejected, "data")]
        if external:
            is_known = pc.is_in(external.table["skeleton"], value_set=table["skeleton"]).to_numpy()
            test, overlap = (len(table) + np.flatnonzero(kind) for kind in (~is_known, is_known))
            table = pa.concat_tables([table, external.table], promote_options="default")
            X = np.vstack([X, external.X])
            y = TRANSFORMS[job.transform].forward(table["observed"].to_numpy())
            rejected.append(_from(_rejected_with_overlap(external, is_known), "test"))
        protocol = Protocol(splitter, rows, _outer_folds(job, splitter, rows), job.seed)
        data = _varying(X, y, rows, features, job.seed)
        table = table.combine_chunks()
        return cls(table, data, features, protocol, test, overlap, pa.concat_tables(rejected))

    def own_values(self, rows: np.ndarray, names: list[str]) -> dict[str, np.ndarray]:
        """The user's own columns that are among the features `names`."""
        own = [name for name in self.features.own_names if name in names]
        return self.features.own_values(self.data.matrix(rows, self.data.indices(own)), own)

    def domain(self, rows: np.ndarray, names: list[str]) -> Domain:
        return Domain.fit(self.table.take(rows), self.own_values(rows, names))


def _check_size(own: Structures, rows: np.ndarray) -> None:
    if len(rows) < FEWEST_STRUCTURES:
        reasons = own.rejected["reason"]
        lost = f" {len(reasons)} rows were rejected; the first: {reasons[0]}." if reasons else ""
        raise InputError(
            f"Training needs at least {FEWEST_STRUCTURES} structures and has {len(rows)}.{lost}"
        )
    if np.ptp(own.table["observed"].to_numpy()[rows]) == 0:
        raise InputError("Every training row has the same target value: there is nothing to learn.")


def _from(rejected: pa.Table, source: str) -> pa.Table:
    return rejected.append_column("source", pa.array([source] * len(rejected), pa.string()))


def _rejected_with_overlap(test: Structures, is_known: np.ndarray) -> pa.Table:
    known = test.table.filter(is_known)
    reason = "in training: the training table has this structure or a stereoisomer"
    overlap = pa.table(
        [known["row"], known["smiles"], known["observed"], [reason] * len(known)],
        test.rejected.column_names,
    ).cast(test.rejected.schema)
    return pa.concat_tables([test.rejected, overlap]).sort_by("row")


def _outer_folds(job: Train, splitter: Splitter, rows: np.ndarray) -> list[Fold]:
    if job.folds:
        return splitter.folds(rows, job.folds, job.seed, job.repeats)
    size = np.clip(HELD_BACK_SHARE * len(rows), FEWEST_RESIDUALS, MOST_HELD_BACK)
    fold = splitter.hold_out(rows, min(int(size), len(rows) // 2), job.seed + 2)
    if len(fold.valid) < FEWEST_RESIDUALS:
        raise InputError(
            f"--folds 0 can hold back only {len(fold.valid)} rows here, and the interval needs "
            f"{FEWEST_RESIDUALS}. Use cross-validation."
        )
    return [fold]


def _varying(
    X: np.ndarray, y: np.ndarray, rows: np.ndarray, features: FeatureSet, seed: int
) -> TrainingData:
    """Without the descriptors that are the same in every training row.

    Such a column of the user's own stays, so that another value of it is out of domain.
    """
    is_training = np.isin(np.arange(len(X)), rows)[:, None]
    lowest = np.fmin.reduce(X, where=is_training, initial=np.inf)
    ranges = np.fmax.reduce(X, where=is_training, initial=-np.inf) - lowest
    varies, is_own = ranges > 0, np.isin(features.names, list(features.own_names))
    if (is_tiny := is_own & varies & (ranges < LEAST_COLUMN_RANGE)).any():
        column = features.own_names[features.names[is_tiny.argmax()]]
        raise InputError(
            f"The column {column!r} varies by only {ranges[is_tiny][0]:.2g}, which several "
            "learners cannot tell from nothing. Give it in a smaller unit, or as a logarithm."
        )
    if not varies.any():
        raise InputError("No feature differs between the training rows. Choose other --features.")
    kept = varies | (is_own & np.isfinite(lowest))
    names = np.array(features.names)[kept].tolist()
    specs = [features.sources[name][0] for name in names]
    return TrainingData(X if kept.all() else X.compress(kept, axis=1), y, names, specs, seed)
