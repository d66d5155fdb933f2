"""The report's plain words for the product's names, and its ways to write a number."""

import json
from typing import Any

from qsprcore.wording import number

LEARNERS = {
    "auto": "the default model, a weighted mean of learners that suit the size of the table",
    "blend": "a weighted mean of learners",
    "gaussian-process": "a Gaussian process",
    "xgboost": "gradient-boosted trees (XGBoost)",
    "random-forest": "a random forest",
    "extra-trees": "extremely randomised trees",
    "dnn": "a dense neural network",
    "mlr": "multiple linear regression",
    "krr": "kernel ridge regression",
    "svr": "support vector regression",
    "tree": "a pruned regression tree",
    "tree-ensemble": "an ensemble of regression trees that share no descriptor",
    "cpg": "a counter-propagation network",
}
SPLITS = {
    "random": "at random",
    "scaffold": "by ring scaffold",
    "cluster": "by clusters of similar structures",
    "cation": "by cation",
    "anion": "by anion",
    "response": "in the order of the measured value",
    "rank": "in the order of the measured value",
    "pca": "in the order of the first principal component",
}
OUTSIDE = {
    "element": "An element that training lacks",
    "salt": "A salt or mixture, and training has too few",
    "radical": "A radical, and training has too few",
    "size": "Larger or smaller than any training structure",
    "column": "An input column beyond its training range",
    "fragments": "Too many fragments that training lacks",
    "leverage": "Leverage above h*",
}
REJECTED = {"target": "unusable measured value", "in training": "also in the training set"}
FIGURES = {
    "n": "n",
    "mae": "MAE",
    "rmse": "RMSE",
    "r2": "R²",
    "pearson_r2": "Pearson r²",
    "spearman": "Spearman rank correlation",
    "concordance": "Concordance (CCC)",
    "q2_loo": "Q² leave-one-out",
    "q2_lmo": "Q² leave-many-out",
    "q2_f1": "Q² F1",
    "q2_f2": "Q² F2",
    "q2_f3": "Q² F3",
}
LISTED_FEATURES = 3
# One column of these features means nothing to a chemist.
OPAQUE_FEATURES = ("mol2vec", "morgan")


def unit_symbol(unit: str | None) -> str | None:
    return f"°{unit}" if unit in ("C", "F") else unit


def with_unit(quantity: str, unit: str | None) -> str:
    """An axis label. A column's name often carries its unit already."""
    return f"{quantity} ({unit})" if unit and not quantity.endswith(f"({unit})") else quantity


def recipe(chosen: dict[str, Any]) -> str:
    features = chosen["features"]
    named = ", ".join(features) if len(features) <= LISTED_FEATURES else f"{len(features)} features"
    return f"{chosen['model']} on {named}"


def rough(value: float | None, unit: str | None = None) -> str:
    """An error, whose fourth digit would mean nothing."""
    return number(value, unit, digits=3)


def fixed(value: float | None) -> str:
    return "-" if value is None else f"{value:z.3f}"


def percent(share: float) -> str:
    """Never 0% for a few, nor 100% for nearly all."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def pretty_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)
