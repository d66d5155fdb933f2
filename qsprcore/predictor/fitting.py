"""A fit: a pure function of the features, the rows, the recipe and the seed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from qsprcore.estimators import build, from_spec
from qsprcore.models import LEARNERS, Learner
from qsprcore.selection import SELECTORS

MAX_REMEMBERED_SELECTIONS = 1000


@dataclass(frozen=True)
class Recipe:
    """Everything that is chosen before a fit.

    Attributes
    ----------
    features
        Feature specs.
    select
        A selector's spec. It sees only the rows of the fit.
    columns
        Column names chosen beforehand, in place of `features`.
    """

    features: tuple[str, ...]
    model: str
    params: dict[str, Any] = field(default_factory=dict)
    select: str | None = None
    columns: tuple[str, ...] | None = None

    def learner(self, seed: int = 0, columns: Sequence[str] | None = None) -> Learner:
        learner = build("model", self.model, LEARNERS, self.params)
        context = {"random_state": seed, "columns": columns and list(columns)}
        wanted = learner.get_params(deep=False).keys() - self.params.keys()
        return learner.set_params(**{key: context[key] for key in context.keys() & wanted})

    def check(self) -> None:
        self.learner().check()
        if self.select:
            from_spec("selector", self.select, SELECTORS).check()

    @property
    def inputs(self) -> tuple[Any, ...]:
        """Equal for recipes whose learners see the same columns."""
        return self.features, self.select, self.columns


class Selection(NamedTuple):
    """Column indices, and for a selector that has one, its path: fit by descriptor count."""

    indices: np.ndarray
    path: list[dict[str, Any]]


@dataclass
class Fitted:
    columns: list[str]
    learner: Learner
    selection_path: list[dict[str, Any]] = field(default_factory=list)

    def relative_leverage(self, X: np.ndarray) -> np.ndarray | None:
        """Leverage over h*, for a learner that has the notion."""
        learner: Any = self.learner
        if not hasattr(learner, "leverage"):
            return None
        return learner.leverage(X) / learner.critical_leverage_


@dataclass
class TrainingData:
    """Every feature of every structure, test rows included. Fits name their rows by index.

    Attributes
    ----------
    specs
        The feature spec that each column came from.
    """

    X: np.ndarray
    y: np.ndarray
    names: list[str]
    specs: list[str]
    seed: int
    _selections: dict[tuple[Any, ...], Selection] = field(default_factory=dict, repr=False)

    def indices(self, names: Sequence[str]) -> np.ndarray:
        position = {name: index for index, name in enumerate(self.names)}
        return np.array([position[name] for name in names], dtype=np.intp)

    def matrix(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if np.array_equal(columns, np.arange(len(self.names))):
            return self.X[rows]
        return self.X[np.ix_(rows, columns)]

    def offered(self, features: Sequence[str]) -> np.ndarray:
        """The columns that `features` name: by their spec, or one by one."""
        pairs = zip(self.specs, self.names, strict=True)
        return np.flatnonzero([spec in features or name in features for spec, name in pairs])

    def select(self, recipe: Recipe, rows: np.ndarray) -> Selection:
        """The columns of a fit on `rows`. Many recipes ask for the same, so it is remembered."""
        if recipe.columns is not None:
            return Selection(self.indices(recipe.columns), [])
        offered = self.offered(recipe.features)
        if not recipe.select:
            return Selection(offered, [])
        key = recipe.inputs, rows.tobytes()
        if key not in self._selections:
            if len(self._selections) >= MAX_REMEMBERED_SELECTIONS:
                self._selections.clear()
            selector = from_spec("selector", recipe.select, SELECTORS)
            selector.fit(self.matrix(rows, offered), self.y[rows])
            path = [
                step | {"columns": [self.names[index] for index in offered[step["columns"]]]}
                for step in getattr(selector, "path_", [])
            ]
            self._selections[key] = Selection(offered[selector.columns_], path)
        return self._selections[key]

    def fit(self, recipe: Recipe, rows: np.ndarray) -> Fitted:
        indices, path = self.select(recipe, rows)
        names = [self.names[index] for index in indices]
        learner = recipe.learner(self.seed, names).fit(self.matrix(rows, indices), self.y[rows])
        return Fitted(names, learner, path)

    def inputs_of(self, fitted: Fitted, rows: np.ndarray) -> np.ndarray:
        return self.matrix(rows, self.indices(fitted.columns))
