"""details.json: what a report says of the model, so that it never has to load one."""

from dataclasses import asdict
from typing import Any

import numpy as np

from qsprcore.datasets import cards
from qsprcore.models import Learner
from qsprcore.models.blend import WeightedMean
from qsprcore.models.counter_propagation import CounterPropagation
from qsprcore.models.linear import LinearRegression
from qsprcore.models.pruned_trees import PrunedTree
from qsprcore.models.stored_trees import LEAF, StoredTrees
from qsprcore.numerics.missing import impute
from qsprcore.numerics.scaling import unit_columns
from qsprcore.predictor import Model
from qsprcore.predictor.transforms import TRANSFORMS
from qsprcore.validation.statistics import defined, score
from qsprcore.workflows.training_set import TrainingSet

FITTED_ROWS = 500
SHUFFLED_ROWS = 100
LISTED_COLUMNS = 20
TREE_LEVELS = 4


def model_details(model: Model, training: TrainingSet, source: str) -> dict[str, Any]:
    """`source` is the name of the training table."""
    learner, card = model.fitted.learner, cards().get(source)
    rows = np.random.default_rng(training.data.seed).permutation(training.protocol.rows)
    rows = rows[:FITTED_ROWS]
    X = training.data.inputs_of(model.fitted, rows)
    fitted = learner.predict(X)
    return {
        **outline(model),
        "card": card and asdict(card),
        "parameters": _parameters(learner),
        "offered": len(training.data.names),
        "columns": len(model.fitted.columns),
        "used": len(model.used_names),
        "used_names": model.used_names[:LISTED_COLUMNS],
        "selection_path": model.fitted.selection_path,
        "fit": score(training.data.y[rows], fitted),
        "importance": _importance(model, X, fitted),
        **_anatomy(model, X),
    }


def outline(model: Model) -> dict[str, Any]:
    """What the report of a screen also needs to know of a model."""
    learner, observed = model.fitted.learner, model.training["observed"].to_numpy()
    limits = {k: v for k, v in vars(model.domain).items() if not isinstance(v, np.ndarray)}
    is_linear, is_map = (
        isinstance(learner, kind) for kind in (LinearRegression, CounterPropagation)
    )
    back = TRANSFORMS[model.transform].back
    return {
        "learner": learner.name,
        "target": model.target,
        "transform": model.transform,
        "structures": len(observed),
        "range": [float(observed.min()), float(observed.max())],
        "domain": limits,
        "critical_leverage": vars(learner)["critical_leverage_"] if is_linear else None,
        "map": back(vars(learner)["output_map_"]).tolist() if is_map else None,
    }


def _parameters(learner: Learner) -> dict[str, Any]:
    return {key: value for key, value in learner.get_params(deep=False).items() if key != "columns"}


def _importance(model: Model, X: np.ndarray, fitted: np.ndarray) -> dict[str, Any]:
    """The learner's own shares, or else how far shuffling a column moves its predictions."""
    learner, names = model.fitted.learner, model.fitted.columns
    shares = learner.importances()
    sample = X[:SHUFFLED_ROWS], fitted[:SHUFFLED_ROWS]
    weights = _shuffled(learner, *sample) if shares is None else shares
    specs = np.array([model.features.sources[name][0] for name in names])
    order = np.argsort(-weights, kind="stable")[:LISTED_COLUMNS]
    return {
        "shuffled_rows": len(sample[0]) if shares is None else None,
        "columns": {names[i]: float(weights[i]) for i in order if weights[i] > 0},
        "families": {str(s): float(weights[specs == s].sum()) for s in np.unique(specs)},
    }


def _shuffled(learner: Learner, X: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """The RMS change. Only the columns that follow the predictions most closely are tried."""
    closeness = np.abs((fitted - fitted.mean()) @ unit_columns(impute(X, learner.medians_)))
    used, changes = np.flatnonzero(learner.used_columns()), np.zeros(X.shape[1])
    for column in used[np.argsort(-closeness[used], kind="stable")[:LISTED_COLUMNS]]:
        changed = X.copy()
        changed[:, column] = np.roll(X[:, column], 1)  # the rows are in random order
        changes[column] = np.sqrt(np.mean((learner.predict(changed) - fitted) ** 2))
    return changes


def _anatomy(model: Model, X: np.ndarray) -> dict[str, Any]:
    learner, names = model.fitted.learner, model.fitted.columns
    if isinstance(learner, LinearRegression):
        shares = learner.importances()
        figures = {
            "coefficient": learner.coef_,
            "standard_error": learner.standard_errors_,
            "t": learner.t_values_,
            "share": shares,
        }
        terms = [
            {"name": names[i]} | defined({key: values[i] for key, values in figures.items()})
            for i in np.argsort(-shares, kind="stable")[:LISTED_COLUMNS]
        ]
        return {"terms": terms}
    if isinstance(learner, PrunedTree):
        trees = learner.trees_
        return {"trees": len(trees["starts"]) - 1, "tree": _branch(model, trees, 0, TREE_LEVELS)}
    if isinstance(learner, WeightedMean):
        members = [
            {"learner": member.name, "weight": float(weight), "parameters": _parameters(member)}
            for weight, member in zip(learner.weights_, learner.members_, strict=True)
        ]
        return {"members": members}
    if isinstance(learner, CounterPropagation):
        return {"occupied": np.unique(learner.winners(X), axis=0).tolist()}
    return {}


def _branch(model: Model, trees: StoredTrees, node: int, levels: int) -> dict[str, Any]:
    """A node of the first tree with `levels` of its descendants. Values are in the user's unit."""
    described = {
        "value": float(TRANSFORMS[model.transform].back(trees["value"][node])),
        "rows": int(trees["rows"][node]),
        "is_leaf": bool(trees["left"][node] == LEAF),
    }
    if described["is_leaf"] or not levels:
        return described
    return described | {
        "column": model.fitted.columns[trees["feature"][node]],
        "threshold": float(trees["threshold"][node]),
        "children": [_branch(model, trees, trees[s][node], levels - 1) for s in ("left", "right")],
    }
