"""From a finished assessment to the kept model, and to its predictions of rows it never saw."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from qsprcore.predictor import Fitted
from qsprcore.predictor.transforms import Transform
from qsprcore.search import Assessment
from qsprcore.search.tasks import predict_rows
from qsprcore.validation.domain import Domain, flag_leverage
from qsprcore.validation.interval import Interval, difficulty_signals
from qsprcore.workflows.training_set import TrainingSet

PARTS_OF_ONE_FOLD = 10


class Unseen(NamedTuple):
    """Predictions of `rows` on the modelled scale, by models that were not fitted on them."""

    rows: np.ndarray
    predicted: np.ndarray
    signals: np.ndarray
    reasons: np.ndarray
    relative_leverage: np.ndarray


def _judged(
    training: TrainingSet, domain: Domain, rows: np.ndarray, result: dict[str, Any], fitted: Fitted
) -> Unseen:
    predicted, profiles = np.array(result["predicted"]), training.table.take(rows)
    verdicts = domain.judge(profiles, training.own_values(rows, fitted.columns))
    leverage = np.array(result["relative_leverage"] or np.full(len(rows), np.nan))
    flag_leverage(verdicts, leverage)
    signals = difficulty_signals(predicted, profiles, verdicts)
    return Unseen(rows, predicted, signals, verdicts.reasons, leverage)


def out_of_fold(training: TrainingSet, model: Assessment, fitted: Fitted) -> list[Unseen]:
    """For each outer fold. Its domain, too, is made of the fold's training rows only."""
    return [
        _judged(
            training, training.domain(train, fitted.columns), valid, model.predictions[i], fitted
        )
        for i, (train, valid) in enumerate(training.protocol.outer)
    ]


def on_test(training: TrainingSet, fitted: Fitted, domain: Domain) -> Unseen:
    result = predict_rows(training.data, fitted, training.test)
    return _judged(training, domain, training.test, result, fitted)


def joined(folds: Sequence[Unseen]) -> Unseen:
    return Unseen(*map(np.concatenate, zip(*folds, strict=True)))


def calibrate(
    training: TrainingSet, folds: Sequence[Unseen], transform: Transform
) -> tuple[Interval, pa.Table]:
    """The interval from one round of folds, and their rows with left-out intervals."""
    unseen = joined(folds)
    residuals = training.data.y[unseen.rows] - unseen.predicted
    interval = Interval.fit(unseen.signals, residuals)
    fold = np.repeat(np.arange(len(folds)), [len(one.rows) for one in folds])
    parts = fold if len(folds) > 1 else np.arange(len(fold)) % PARTS_OF_ONE_FOLD
    half_widths = interval.left_out_half_widths(unseen.signals, residuals, parts)
    table = prediction_table(training, unseen, half_widths, transform)
    return interval, table.append_column("fold", pa.array(fold))


def prediction_table(
    training: TrainingSet, unseen: Unseen, half_widths: np.ndarray, transform: Transform
) -> pa.Table:
    """In the user's unit."""
    table = training.table.select(["row", "smiles", "replicates", "spread", "observed"])
    table = table.take(unseen.rows)
    with np.errstate(over="ignore"):
        columns = {
            "predicted": transform.back(unseen.predicted),
            "lower": transform.back(unseen.predicted - half_widths),
            "upper": transform.back(unseen.predicted + half_widths),
            "in_domain": np.equal(unseen.reasons, np.array(None)),
            "domain_reason": pa.array(unseen.reasons, pa.string()),
        }
    if not np.isnan(unseen.relative_leverage).all():
        columns["relative_leverage"] = unseen.relative_leverage
    for name, values in columns.items():
        table = table.append_column(name, pa.array(values))
    return table
