"""Learners, found by name in `LEARNERS`."""

from qsprcore.estimators import by_name
from qsprcore.models.auto import Auto
from qsprcore.models.base import Learner
from qsprcore.models.blend import Blend
from qsprcore.models.boosting import XGBoost
from qsprcore.models.counter_propagation import CounterPropagation
from qsprcore.models.forest import ExtraTrees, RandomForest
from qsprcore.models.gaussian_process import GaussianProcess
from qsprcore.models.kernels import KernelRidge, SupportVectors
from qsprcore.models.linear import LinearRegression
from qsprcore.models.network import Network
from qsprcore.models.pruned_trees import PrunedTree, TreeEnsemble

LEARNERS: dict[str, type[Learner]] = by_name(
    Auto,
    XGBoost,
    RandomForest,
    ExtraTrees,
    Network,
    GaussianProcess,
    Blend,
    LinearRegression,
    KernelRidge,
    SupportVectors,
    PrunedTree,
    TreeEnsemble,
    CounterPropagation,
)

__all__ = ["LEARNERS", "Learner"]
