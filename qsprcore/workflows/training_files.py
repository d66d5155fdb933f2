"""What a training run leaves in its folder. docs/runs.md describes each file."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from qsprcore.engine import Run
from qsprcore.predictor import Fitted, Model, save_model
from qsprcore.predictor.transforms import TRANSFORMS, Transform
from qsprcore.report import DETAILS
from qsprcore.search import Assessment
from qsprcore.storage import Folder
from qsprcore.validation.interval import Interval
from qsprcore.workflows import calibration, scoring, studies
from qsprcore.workflows.model_details import model_details
from qsprcore.workflows.reporting import dispensable
from qsprcore.workflows.scoring import MEAN, UNTUNED, Contest
from qsprcore.workflows.training_set import TrainingSet

if TYPE_CHECKING:
    from qsprcore.workflows.train import Training

METRICS = "metrics.json"


def write_training_files(
    request: "Training", training: TrainingSet, models: dict[str, Assessment], run: Run
) -> None:
    job, folder, transform = request.job, run.folder, TRANSFORMS[request.job.transform]
    kept_name, kept = next(iter(models.items()))
    assert kept.fitted is not None
    interval, predictions = _calibrated(training, kept, kept.fitted, job.repeats, transform)
    model = _model(request, training, kept.fitted, interval)
    save_model(model, folder / "model")

    validation = "cv" if job.folds else "held_back"
    contests = {validation: scoring.validation_contest(job, training, models, model.unit)}
    tables = {validation: ("predictions.parquet", predictions)}
    if len(training.test):
        contests["test"] = scoring.test_contest(job, training, models, model.unit)
        unseen = calibration.on_test(training, model.fitted, model.domain)
        widths = interval.half_widths(unseen.signals)
        tested = calibration.prediction_table(training, unseen, widths, transform)
        tables["test"] = "test_predictions.parquet", tested

    metrics: dict[str, Any] = {
        "name": model.name,
        "target": model.target,
        "unit": model.unit,
        "scale": job.transform,
        "model": kept_name,
        "split": job.split,
        "folds": len(training.protocol.outer) // job.repeats if job.folds else 0,
        "repeats": job.repeats,
    }
    for key, (file, table) in tables.items():
        metrics[key] = contests[key].kept_scores(kept_name, table)
        folder.write_parquet(file, _with_rivals(table, contests[key], kept_name, transform))
    metrics |= _comparison(models, contests)
    for name, own in models.items():
        if own.fitted and len(training.overlap):
            scores = scoring.scores_with_overlap(training, own.fitted)
            metrics["models"][name]["test_with_overlap"] = scores
    metrics["data"] = audit = scoring.audit(training, len(request.measured.rows))
    metrics["published"] = [entry.model_dump() for entry in job.published]
    metrics |= _write_search(folder, kept_name, models, contests[validation])
    metrics |= _write_checks(folder, training, kept, model)
    with dispensable(DETAILS):
        folder.write_json(DETAILS, model_details(model, training, request.measured.table.name))
    run.record["rows"] |= {
        "input": audit["rows"],
        "rejected": sum(audit["rejected"].values()),
        "structures": audit["structures"],
        "test": audit["test_structures"],
    }
    run.save()
    folder.write_json(METRICS, metrics)


def _calibrated(
    training: TrainingSet, kept: Assessment, fitted: Fitted, repeats: int, transform: Transform
) -> tuple[Interval, pa.Table]:
    """The interval of the first repeat, and the out-of-fold rows of all."""
    folds = calibration.out_of_fold(training, kept, fitted)
    size = max(len(folds) // repeats, 1)
    rounds = [
        calibration.calibrate(training, folds[start : start + size], transform)
        for start in range(0, len(folds), size)
    ]
    tables = [
        table.append_column("repeat", pa.array(np.full(len(table), repeat)))
        for repeat, (_, table) in enumerate(rounds)
    ]
    return rounds[0][0], pa.concat_tables(tables, promote_options="default")


def _model(request: "Training", training: TrainingSet, fitted: Fitted, interval: Interval) -> Model:
    rows, features = training.protocol.rows, training.features.restricted_to(fitted.columns)
    table = training.table.select(["smiles", "observed", "heavy_atoms", "environments"]).take(rows)
    own_values = training.own_values(rows, fitted.columns)
    for name, column in features.own_names.items():
        table = table.append_column(name, pa.array(own_values[column], from_pandas=True))
    return Model(
        name=request.name,
        target=request.measured.target,
        unit=request.unit,
        transform=request.job.transform,
        filters=request.filters,
        features=features,
        fitted=fitted,
        interval=interval,
        domain=training.domain(rows, fitted.columns),
        training=table,
    )


def _with_rivals(table: pa.Table, contest: Contest, kept: str, transform: Transform) -> pa.Table:
    for name, predicted in contest.predicted.items():
        if name != kept:
            values = pa.array(transform.back(predicted), from_pandas=True)
            table = table.append_column(f"predicted:{name}", values)
    order = [key for key in ("repeat", "row") if key in table.column_names]
    return table.sort_by([(key, "ascending") for key in order])


def _comparison(models: dict[str, Assessment], contests: dict[str, Contest]) -> dict[str, Any]:
    compared: dict[str, dict[str, Any]] = {}
    for key, contest in contests.items():
        for name in contest.predicted:
            compared.setdefault(name, {})[key] = contest.scores(name)
            if common := contest.common_scores(name):
                compared[name][f"{key}_common"] = common
    for name, model in models.items():
        recipe = model.recipe or (None if model.settings else model.space.default())
        compared[name] |= {"leaky": model.leaky, "recipe": recipe and asdict(recipe)}
        if model.fitted and (model.space.select or model.leaky):
            compared[name]["columns"] = model.fitted.columns
        if search := studies.search_summary(model):
            compared[name]["search"] = search
    mean, untuned = compared.pop(MEAN), compared.pop(UNTUNED, None)
    return {"models": compared, "mean_baseline": mean} | ({"untuned": untuned} if untuned else {})


def _write_search(
    folder: Folder, kept_name: str, models: dict[str, Assessment], contest: Contest
) -> dict[str, Any]:
    folder.write_parquet("trials.parquet", studies.trials_table(models))
    search = studies.search_summary(models[kept_name])
    if search is None:
        return {}
    folder.write("study.journal", studies.optuna_journal(kept_name, models[kept_name]))
    untuned, tuned = (contest.scores(name)[search["metric"]] for name in (UNTUNED, kept_name))
    return {"search": search | {"gain": untuned - tuned}}


def _write_checks(
    folder: Folder, training: TrainingSet, kept: Assessment, model: Model
) -> dict[str, Any]:
    figures: dict[str, Any] = {"scrambled": kept.scrambled} if kept.scrambled else {}
    if hasattr(model.fitted.learner, "equation"):
        target = model.name if model.transform == "none" else f"{model.transform}({model.name})"
        figures["linear"], fit, scrambled = scoring.linear_fit(training, model.fitted, target)
        folder.write_parquet("linear_fit.parquet", fit)
        folder.write_parquet("linear_scrambling.parquet", scrambled)
    return figures
