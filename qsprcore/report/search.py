"""What trials.parquet says: how a search went, and which settings mattered."""

import json

import numpy as np
import pandas as pd

from qsprcore.models.pruned_trees import TreeEnsemble
from qsprcore.report.training import TrainingRun

MOST_LEVELS = 4
FEWEST_TRIALS = 6


def final_trials(run: TrainingRun, model: str) -> pd.DataFrame:
    """The trials that chose a model's final settings, in order, with `params` as dictionaries."""
    rows = run.result.trials
    rows = rows[(rows["model"] == model) & rows["outer_fold"].isna() & rows["loss"].notna()]
    trials = rows.drop_duplicates("trial")
    return trials.assign(params=[json.loads(text) for text in trials["params"]])


def effects(trials: pd.DataFrame) -> dict[str, float]:
    """The share of the variance in the error that each setting explains alone.

    This is epsilon squared, which is near 0 for a setting without effect. It is left empty where
    there is one setting, or too few complete trials to tell.
    """
    complete = trials[trials["state"] == "complete"]
    values = pd.DataFrame(list(complete["params"]), index=complete.index)
    if len(values.columns) < 2:
        return {}
    shares = {}
    for name in values:
        is_set = [name in params for params in complete["params"]]  # a model has only its own
        column, losses = values[name][is_set], complete["loss"][is_set]
        if pd.api.types.is_numeric_dtype(column) and column.nunique() > MOST_LEVELS:
            column = pd.qcut(column.rank(method="dense"), MOST_LEVELS, False, duplicates="drop")
        groups = losses.groupby(column.map(str))
        if len(losses) >= FEWEST_TRIALS and 1 < groups.ngroups < len(losses) and losses.var():
            squares = np.square(losses - groups.transform("mean")).sum()
            shares[str(name)] = max(1 - squares / (len(losses) - groups.ngroups) / losses.var(), 0)
    return shares


def ensemble_errors(run: TrainingRun) -> dict[str, pd.Series]:
    """MAE by number of trees, from compared models and from searches over `n_trees`."""
    points = []
    for name, model in run.metrics["models"].items():
        if "search" in model:
            label = f"Inner folds, {name}"
            rows = run.result.trials.query("model == @name and outer_fold.isna()")
            for params, folds in rows[rows["state"] == "complete"].groupby("params"):
                sizes = [n for key, n in json.loads(str(params)).items() if key.endswith("n_trees")]
                points += [(label, size, folds["mae"].mean()) for size in sizes]
        elif (recipe := model.get("recipe")) and recipe["model"] in ("tree", "tree-ensemble"):
            size = 1 if recipe["model"] == "tree" else TreeEnsemble(**recipe["params"]).n_trees
            label = "Leaky protocol" if model["leaky"] else run.validation
            points += [(label, size, model[run.key]["mae"])]
    table = pd.DataFrame(points, columns=["label", "trees", "mae"])
    curves = {str(k): rows.groupby("trees")["mae"].min() for k, rows in table.groupby("label")}
    return {label: curve for label, curve in curves.items() if len(curve) > 1}
