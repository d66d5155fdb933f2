"""The default model."""

import numpy as np

from qsprcore.models.base import Learner
from qsprcore.models.boosting import XGBoost


class Auto(Learner):
    """Chooses its learners from the size of the table."""

    name = "auto"

    def __init__(self, *, columns: list[str] | None = None, random_state: int = 0) -> None:
        self.columns = columns
        self.random_state = random_state

    @staticmethod
    def features(rows: int) -> list[str]:
        """The feature specs to use for a table of about `rows` rows."""
        return ["rdkit", "morgan:size=1024"]

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        self.model_ = XGBoost(random_state=self.random_state).fit(X, y)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict(X)

    def used_columns(self) -> np.ndarray:
        return self.model_.used_columns()

    def importances(self) -> np.ndarray | None:
        return self.model_.importances()
