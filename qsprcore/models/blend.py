"""Weighted means of several learners."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy.optimize import minimize
from sklearn.base import clone

from qsprcore.errors import InputError
from qsprcore.estimators import from_spec
from qsprcore.models.base import Learner, shares

INNER_FOLDS = 3


class WeightedMean(Learner):
    """The base of learners that are made of others, and hand them their seed and column names."""

    columns: list[str] | None
    random_state: int

    @abstractmethod
    def _compose(self, X: np.ndarray, y: np.ndarray) -> Sequence[tuple[float, Learner]]:
        """The weights, and the learners before fitting."""

    def _prepared(self, learner: Learner, place: int) -> Learner:
        seed = int(np.random.SeedSequence([self.random_state, place]).generate_state(1)[0])
        context = {"random_state": seed, "columns": self.columns}
        wanted = context.keys() & learner.get_params(deep=False).keys()
        return clone(learner).set_params(**{name: context[name] for name in wanted})

    def _fit(self, X: np.ndarray, y: np.ndarray) -> None:
        parts = [(place, *part) for place, part in enumerate(self._compose(X, y)) if part[0] > 0]
        self.weights_ = shares(np.array([weight for _, weight, _ in parts]))
        self.members_ = [self._prepared(learner, place).fit(X, y) for place, _, learner in parts]

    def _predict(self, X: np.ndarray) -> np.ndarray:
        parts = zip(self.weights_, self.members_, strict=True)
        return np.sum([weight * member.predict(X) for weight, member in parts], axis=0)

    def used_columns(self) -> np.ndarray:
        return np.any([member.used_columns() for member in self.members_], axis=0)

    def importances(self) -> np.ndarray | None:
        parts = zip(self.weights_, (member.importances() for member in self.members_), strict=True)
        weighted = [weight * part for weight, part in parts if part is not None]
        return shares(np.sum(weighted, axis=0)) if weighted else None


class Blend(WeightedMean):
    """A weighted mean of learners.

    Parameters
    ----------
    members
        Learners with their options, joined by `+`, as in `mlr+xgboost:max_depth=3`.
    weights
        `equal`; `validated`, for those with the least absolute error over three inner folds; or
        one number for each member, as in `2+1`.
    """

    name = "blend"
    grid: ClassVar = {"weights": ["equal", "validated"]}
    space: ClassVar = grid

    def __init__(
        self,
        *,
        members: str = "gaussian-process+xgboost",
        weights: str = "equal",
        columns: list[str] | None = None,
        random_state: int = 0,
    ) -> None:
        self.members = members
        self.weights = weights
        self.columns = columns
        self.random_state = random_state

    def check(self) -> None:
        learners = self._learners()
        self._given_weights(len(learners))
        for learner in learners:
            learner.check()

    def _learners(self) -> list[Learner]:
        from qsprcore.models import LEARNERS  # which holds this class

        return [from_spec("model", spec, LEARNERS) for spec in str(self.members).split("+")]

    def _given_weights(self, count: int) -> np.ndarray:
        if self.weights in ("equal", "validated"):
            return np.ones(count)
        texts = str(self.weights).split("+")
        weights = np.array([text for text in texts if re.fullmatch(r"\d*\.?\d+", text)], float)
        if len(texts) == len(weights) == count and weights.any():
            return weights
        raise InputError(
            f"blend: weights must be equal, validated, or {count} numbers joined by + that are "
            f"not all 0: {self.weights!r}."
        )

    def _compose(self, X: np.ndarray, y: np.ndarray) -> Sequence[tuple[float, Learner]]:
        learners = self._learners()
        weights = self._given_weights(len(learners))
        if self.weights == "validated":
            weights = self._validated_weights(learners, X, y)
        return list(zip(weights, learners, strict=True))

    def _validated_weights(
        self, learners: list[Learner], X: np.ndarray, y: np.ndarray
    ) -> np.ndarray:
        if len(y) < INNER_FOLDS:
            return np.ones(len(learners))
        folds = np.random.default_rng(self.random_state).permutation(len(y)) % INNER_FOLDS
        errors = np.empty((len(y), len(learners)))
        for held in (folds == fold for fold in range(INNER_FOLDS)):
            for place, learner in enumerate(learners):
                fitted = self._prepared(learner, place).fit(X[~held], y[~held])
                errors[held, place] = fitted.predict(X[held]) - y[held]
        return least_error_weights(errors)


def least_error_weights(errors: np.ndarray) -> np.ndarray:
    """Non-negative weights that sum to 1 and minimise the mean of `abs(errors @ weights)`."""
    errors = errors / (np.abs(errors).mean() or 1)
    count = errors.shape[1]
    best = minimize(
        lambda weights: np.hypot(errors @ weights, 0.05).mean(),
        np.full(count, 1 / count),
        bounds=[(0, 1)] * count,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
    )
    return best.x.round(2)
