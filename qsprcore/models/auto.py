"""The default model."""

import logging
from collections.abc import Sequence
from functools import cache

import numpy as np

from qsprcore.models.base import Learner
from qsprcore.models.blend import WeightedMean
from qsprcore.models.boosting import XGBoost
from qsprcore.models.forest import ExtraTrees
from qsprcore.models.gaussian_process import GaussianProcess
from qsprcore.models.keras_backend import installed_backend
from qsprcore.models.network import Network

SMALL_ROWS = 1000
MEDIUM_ROWS = 4000
LARGE_ROWS = 20_000


class Auto(WeightedMean):
    """A blend that suits the size of the table; docs/auto.md lists each one.

    It works on any features, and best on those that `features` names.
    """

    name = "auto"

    def __init__(self, *, columns: list[str] | None = None, random_state: int = 0) -> None:
        self.columns = columns
        self.random_state = random_state

    @staticmethod
    def features(rows: int) -> list[str]:
        """The feature specs for about `rows` rows. The more rows, the less RDKit's list adds."""
        cheap = ["topology", "morgan:radius=1:size=512"]
        if rows > MEDIUM_ROWS:
            return cheap
        return ["rdkit" if rows <= SMALL_ROWS else "rdkit:subset=fast", *cheap]

    def check(self) -> None:
        if not installed_backend():
            _mention_missing_networks()

    def _compose(self, X: np.ndarray, y: np.ndarray) -> Sequence[tuple[float, Learner]]:
        rows = len(X)
        if rows <= SMALL_ROWS:
            return [(0.75, GaussianProcess()), (0.25, ExtraTrees(max_features=0.15))]
        has_networks, booster, network = installed_backend(), _booster(rows), _network(rows)
        if rows <= MEDIUM_ROWS:
            process = GaussianProcess(steps=40, robust_rounds=0, max_rows=MEDIUM_ROWS)
            return [(0.5, process), (0.2, booster), (0.3 if has_networks else 0, network)]
        if not has_networks:
            return [(0.6, booster), (0.4, GaussianProcess(steps=40, max_rows=3000))]
        count = 3 if rows > LARGE_ROWS else 2
        return [(0.3, booster), *[(0.7 / count, network)] * count]


def _booster(rows: int) -> XGBoost:
    is_large = rows > LARGE_ROWS
    return XGBoost(
        n_estimators=800 if is_large else 500,
        max_depth=9 if is_large else 7 if rows > MEDIUM_ROWS else 5,
        learning_rate=0.06,
        min_child_weight=2,
        colsample_bytree=0.4,
        colsample_bynode=0.3,
        reg_lambda=10,
        max_bin=32,
    )


def _network(rows: int) -> Network:
    return Network(
        layers="512-256",
        epochs=int(np.clip(2000 / np.sqrt(rows), 20, 50)),
        batch_size=256 if rows > LARGE_ROWS else 128 if rows > MEDIUM_ROWS else 64,
        learning_rate=0.002,
        dropout=0.1,
        loss="huber",
        schedule="cosine",
        weight_decay=0.2,
    )


@cache
def _mention_missing_networks() -> None:
    logging.getLogger("qsprcore").info(
        "The 'dnn' extra is not installed, so auto blends without networks. "
        f"Above {SMALL_ROWS:,} rows they would make it more accurate."
    )
