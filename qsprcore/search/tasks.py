"""The fits that a plan can ask for, and how a worker runs a batch of them."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any, ClassVar, TypeVar

import numpy as np

from qsprcore.errors import QsprError
from qsprcore.predictor import Fitted, Recipe, TrainingData
from qsprcore.validation.splits import Fold
from qsprcore.validation.statistics import score

T = TypeVar("T")

Plan = Generator[Sequence["Task"], list[Any], T]
"""Yields tasks that can all run at once, is sent their results, and so on until it returns."""


@dataclass(frozen=True)
class Task(ABC):
    """
    Attributes
    ----------
    durable
        Whether the result is JSON, and so is kept for a resumed run.
    """

    recipes: tuple[Recipe, ...]
    fold: Fold

    durable: ClassVar[bool] = True

    @cached_property
    def key(self) -> str:
        """Equal for tasks with the same result."""
        digest = hashlib.sha256(repr([self._identity(), len(self.fold.train)]).encode())
        for rows in self.fold:
            digest.update(rows.astype(np.int32).data)
        return digest.hexdigest()[:32]

    def _identity(self) -> tuple[Any, ...]:
        return type(self).__name__, self.recipes

    @property
    def kind(self) -> tuple[Any, ...]:
        """Equal for tasks that take about as long."""
        return type(self), self.recipes[0].model, self.recipes[0].inputs, len(self.recipes)

    @abstractmethod
    def run(self, data: TrainingData) -> Any: ...

    def crashed(self, reason: str) -> Any:
        """The result of a task that killed its process."""
        raise QsprError(f"Fitting {self.recipes[0].model} failed: {reason}.")


class Fit(Task):
    """Gives the fitted model."""

    durable = False

    def run(self, data: TrainingData) -> Fitted:
        return data.fit(self.recipes[0], self.fold.train)


class Predict(Task):
    """Gives the validation rows' `predicted` and, for a linear model, `relative_leverage`."""

    def run(self, data: TrainingData) -> dict[str, Any]:
        return predict_rows(data, data.fit(self.recipes[0], self.fold.train), self.fold.valid)


def predict_rows(data: TrainingData, fitted: Fitted, rows: np.ndarray) -> dict[str, Any]:
    X = data.inputs_of(fitted, rows)
    predicted, leverage = fitted.learner.predict(X), fitted.relative_leverage(X)
    if not np.isfinite(predicted).all():
        raise QsprError(f"The {fitted.learner.name} fit diverged: it predicts no finite values.")
    relative_leverage = None if leverage is None else leverage.tolist()
    return {"predicted": predicted.tolist(), "relative_leverage": relative_leverage}


@dataclass(frozen=True)
class Scramble(Task):
    """Repeats selection and fit on shuffled targets. Gives the fit's `r2` and the left-out `q2`.

    A linear model is scored as its papers do: on all the rows, by leave-one-out.
    """

    round: int

    def _identity(self) -> tuple[Any, ...]:
        return *super()._identity(), self.round

    def run(self, data: TrainingData) -> dict[str, float | None]:
        train, valid = self.fold
        rows = np.concatenate(self.fold)
        y = data.y.copy()
        y[rows] = np.random.default_rng([data.seed, self.round]).permutation(y[rows])
        shuffled = replace(data, y=y, _selections={})
        if hasattr(self.recipes[0].learner(), "leverage"):
            train = valid = rows
        fitted = shuffled.fit(self.recipes[0], train)
        learner: Any = fitted.learner
        X, X_valid = data.inputs_of(fitted, train), data.inputs_of(fitted, valid)
        if valid is train:
            left_out = learner.leave_one_out(np.where(np.isnan(X), learner.medians_, X), y[train])
        else:
            left_out = learner.predict(X_valid)
        return {
            "r2": score(y[train], learner.predict(X))["r2"],
            "q2": score(y[valid], left_out)["r2"],
        }


class Score(Task):
    """Gives, for each recipe, its `mae` and `mse` on the validation rows, or an `error`."""

    def run(self, data: TrainingData) -> list[dict[str, Any]]:
        first, (train, valid) = self.recipes[0], self.fold
        try:
            columns = data.select(first, train).indices
            names = [data.names[index] for index in columns]
            variants = [recipe.learner(data.seed, names) for recipe in self.recipes]
            predictions = type(variants[0]).predict_variants(
                variants, data.matrix(train, columns), data.y[train], data.matrix(valid, columns)
            )
        except Exception as error:  # one bad candidate must not end a search
            if len(self.recipes) == 1:
                return self.crashed(f"{type(error).__name__}: {error}")
            return [Score((recipe,), self.fold).run(data)[0] for recipe in self.recipes]
        return [_losses(predicted - data.y[valid]) for predicted in predictions]

    def crashed(self, reason: str) -> list[dict[str, Any]]:
        return [{"error": reason}] * len(self.recipes)


class LeaveOneOut(Score):
    """A Score for each training row left out, from the learner's closed form."""

    def run(self, data: TrainingData) -> list[Any]:
        [recipe], rows = self.recipes, self.fold.train
        X = data.matrix(rows, data.select(recipe, rows).indices)
        if not np.isfinite(X).all():  # imputing anew for each row has no closed form
            folds = (Fold(rows[rows != row], np.array([row])) for row in rows)
            return [Score(self.recipes, fold).run(data)[0] for fold in folds]
        learner: Any = recipe.learner(data.seed)
        return list(map(_losses, learner.leave_one_out(X, data.y[rows]) - data.y[rows]))

    def crashed(self, reason: str) -> list[dict[str, Any]]:
        return [{"error": reason}] * len(self.fold.train)


def _losses(errors: np.ndarray) -> dict[str, Any]:
    with np.errstate(over="ignore"):
        mse = float(np.mean(errors**2))
    if not np.isfinite(mse):
        return {"error": "the predictions are not finite"}
    return {"mae": float(np.mean(np.abs(errors))), "mse": mse}


def run_tasks(data: TrainingData, tasks: Sequence[Task]) -> list[Any]:
    """Neighbouring Scores of one learner on one fold run as one, and so share its matrix."""
    results: list[Any] = []
    for _, group in groupby(tasks, _merging_key):
        first, *others = same = list(group)
        if not others:
            results.append(first.run(data))
            continue
        recipes = tuple(recipe for task in same for recipe in task.recipes)
        losses = iter(Score(recipes, first.fold).run(data))
        results += [[next(losses) for _ in task.recipes] for task in same]
    return results


def _merging_key(task: Task) -> object:
    if type(task) is not Score:
        return object()
    recipe = task.recipes[0]
    return recipe.model, recipe.inputs, *(rows.tobytes() for rows in task.fold)
