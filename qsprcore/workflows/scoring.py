"""The figures of metrics.json. All are on the modelled scale."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from qsprcore.derived.glass import tg_from_composition
from qsprcore.jobs import Train
from qsprcore.molecules import parse_all
from qsprcore.predictor import Fitted
from qsprcore.predictor.transforms import TRANSFORMS
from qsprcore.search import Assessment
from qsprcore.search.tasks import predict_rows
from qsprcore.tables import convert
from qsprcore.validation.linear_diagnostics import linear_diagnostics
from qsprcore.validation.statistics import external, score
from qsprcore.workflows.rows import kinds_of
from qsprcore.workflows.training_set import TrainingSet


@dataclass
class Contest:
    """Every model's predictions of the same rows. NaN where a model does not cover a row."""

    rows: np.ndarray
    observed: np.ndarray
    predicted: dict[str, np.ndarray]
    train_observed: np.ndarray | None = None

    def scores(self, name: str, among: np.ndarray | None = None) -> dict[str, Any]:
        kept = np.isfinite(self.predicted[name]) & (True if among is None else among)
        observed, predicted = self.observed[kept], self.predicted[name][kept]
        figures = score(observed, predicted) | {"n": len(np.unique(self.rows[kept]))}
        if self.train_observed is None:
            return figures
        return figures | external(observed, predicted, self.train_observed)

    def common_scores(self, name: str) -> dict[str, Any] | None:
        """On the rows that every model covers, if some model does not cover all."""
        covered = np.logical_and.reduce([np.isfinite(p) for p in self.predicted.values()])
        return None if covered.all() else self.scores(name, covered)

    def kept_scores(self, name: str, table: pa.Table) -> dict[str, Any]:
        """With what only the kept model has: an interval and a domain."""
        lower, observed, upper, inside = (
            table[column].to_numpy() for column in ("lower", "observed", "upper", "in_domain")
        )
        return self.scores(name) | {
            "coverage": float(np.mean((lower <= observed) & (observed <= upper))),
            "in_domain": self.scores(name, inside),
            "out_of_domain": self.scores(name, ~inside),
        }


def validation_contest(
    job: Train, training: TrainingSet, models: Mapping[str, Assessment], unit: str | None
) -> Contest:
    outer, y = training.protocol.outer, training.data.y
    rows = np.concatenate([fold.valid for fold in outer])
    predicted = {
        name: np.concatenate([model.predictions[i]["predicted"] for i in range(len(outer))])
        for name, model in models.items()
    }
    means = np.concatenate([np.full(len(valid), y[train].mean()) for train, valid in outer])
    return Contest(rows, y[rows], predicted | _baselines(job, training, rows, means, unit))


def test_contest(
    job: Train, training: TrainingSet, models: Mapping[str, Assessment], unit: str | None
) -> Contest:
    rows, y = training.test, training.data.y
    predicted = {
        name: np.array(predict_rows(training.data, model.fitted, rows)["predicted"])
        for name, model in models.items()
        if model.fitted
    }
    trained_on = y[training.protocol.rows]
    baselines = _baselines(job, training, rows, np.full(len(rows), trained_on.mean()), unit)
    return Contest(rows, y[rows], predicted | baselines, trained_on)


def scores_with_overlap(training: TrainingSet, fitted: Fitted) -> dict[str, Any]:
    """Of the whole test table, as papers often report. Rows known from training flatter them."""
    rows = np.concatenate([training.test, training.overlap])
    predicted = np.array(predict_rows(training.data, fitted, rows)["predicted"])
    return score(training.data.y[rows], predicted)


MEAN = "(mean)"
UNTUNED = "(untuned)"


def _baselines(
    job: Train, training: TrainingSet, rows: np.ndarray, means: np.ndarray, unit: str | None
) -> dict[str, np.ndarray]:
    if not job.baseline:
        return {MEAN: means}
    molecules, _ = parse_all(training.table["smiles"].take(rows).to_pylist())
    tg = convert(tg_from_composition(molecules.elements), "K", str(unit))
    return {job.baseline: TRANSFORMS[job.transform].forward(tg), MEAN: means}


def audit(training: TrainingSet, input_rows: int) -> dict[str, Any]:
    """What became of the input. `replicate_sd` is pooled, and in the user's unit."""
    trained_on = training.table.select(["replicates", "spread"]).take(training.protocol.rows)
    counts = trained_on["replicates"].to_numpy()
    spreads = trained_on["spread"].to_numpy()[counts > 1]
    freedom = counts[counts > 1] - 1
    rejected = training.rejected.to_pydict()
    kinds = {
        source: kinds_of(
            reason
            for reason, own in zip(rejected["reason"], rejected["source"], strict=True)
            if own == source
        )
        for source in ("data", "test")
    }
    return {
        "rows": input_rows,
        "rejected": dict(kinds["data"].most_common()),
        "structures": len(training.protocol.rows),
        "test_structures": len(training.test),
        "test_rejected": dict(kinds["test"].most_common()),
        "replicated": len(spreads),
        "replicate_sd": float(np.average(spreads**2, None, freedom) ** 0.5)
        if len(spreads)
        else None,
    }


def linear_fit(
    training: TrainingSet, fitted: Fitted, target: str
) -> tuple[dict[str, Any], pa.Table, pa.Table]:
    """A linear model's figures with its descriptors fixed, its rows, and its scramblings."""
    rows, learner = training.protocol.rows, vars(fitted)["learner"]
    X = training.data.inputs_of(fitted, rows)
    found = linear_diagnostics(X, training.data.y[rows], seed=training.data.seed)
    fit = {
        "smiles": training.table["smiles"].take(rows),
        "observed": training.data.y[rows],
        "fitted": learner.predict(X),
        "leverage": found.leverage,
        "standardised_residual": found.standardised_residuals,
    }
    scrambled = {"r2": found.scrambled_r2, "q2": found.scrambled_q2, "kxy": found.scrambled_kxy}
    summary = {"equation": learner.equation(fitted.columns, target), **found.summary}
    return summary, pa.table(fit), pa.table(scrambled)
