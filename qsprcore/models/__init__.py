"""Learners, found by name in `LEARNERS`."""

from qsprcore.estimators import by_name
from qsprcore.models.auto import Auto
from qsprcore.models.base import Learner
from qsprcore.models.boosting import XGBoost
from qsprcore.models.forest import ExtraTrees, RandomForest

LEARNERS: dict[str, type[Learner]] = by_name(
    Auto,
    XGBoost,
    RandomForest,
    ExtraTrees,
)

__all__ = ["LEARNERS", "Learner"]
