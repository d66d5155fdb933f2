"""What a search chooses among: feature sets, learners and their parameters."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from qsprcore.errors import InputError, look_up
from qsprcore.models import LEARNERS
from qsprcore.predictor import Recipe
from qsprcore.values import typed

MAX_GRID = 10_000

_RANGE = re.compile(r"([-+.\deE]+?)\.\.([-+.\deE]+)(:log)?")


@dataclass(frozen=True)
class Range:
    """Whole numbers if both ends are whole."""

    low: float
    high: float
    log: bool = False

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    def suggest(self, trial: Any, name: str) -> float:
        suggest = trial.suggest_int if self.is_whole else trial.suggest_float
        return suggest(name, self.low, self.high, log=self.log)

    def distribution(self) -> Any:
        from optuna.distributions import FloatDistribution, IntDistribution

        kind: Any = IntDistribution if self.is_whole else FloatDistribution
        return kind(self.low, self.high, log=self.log)


Axis = list[Any] | Range


def parse_axis(name: str, value: Any) -> Axis:
    """One value, a list, `LOW..HIGH`, `LOW..HIGH:log`, or a table with `low`, `high` and `log`."""
    given = value
    if isinstance(value, str) and (found := _RANGE.fullmatch(value)):
        value = {"low": typed(found[1]), "high": typed(found[2]), "log": bool(found[3])}
    if isinstance(value, Mapping):
        try:
            axis = Range(**value)
            if 0 + axis.low < axis.high and (axis.low > 0 or not axis.log):
                return axis
        except TypeError:
            pass
        raise InputError(
            f"{name}={given} is no range: it needs a low below a high, both above 0 for a log."
        )
    values = list(value) if isinstance(value, list | tuple) else [value]
    if not values:
        raise InputError(f"{name} has no values.")
    return [item for index, item in enumerate(values) if item not in values[:index]]


def is_choice(axis: Axis) -> bool:
    return isinstance(axis, Range) or len(axis) > 1


@dataclass(frozen=True)
class Space:
    """
    Attributes
    ----------
    axes
        For each learner, its parameters. An axis with one value is fixed.
    columns
        Column names that every candidate uses, in place of its features and selection.
    """

    feature_sets: Sequence[tuple[str, ...]]
    axes: dict[str, dict[str, Axis]]
    select: str | None = None
    columns: tuple[str, ...] | None = None

    @classmethod
    def parse(
        cls,
        feature_sets: Sequence[tuple[str, ...]],
        models: Sequence[str],
        params: Mapping[str, Any],
        select: str | None,
    ) -> "Space":
        """`params` belong to every learner, except those named `LEARNER.PARAMETER`."""
        axes: dict[str, dict[str, Axis]] = {model: {} for model in models}
        for model in models:
            look_up("model", model, LEARNERS)
        for key, value in params.items():
            owner, _, name = key.rpartition(".")
            for own in [look_up("model of this job", owner, axes)] if owner else axes.values():
                own[name] = parse_axis(key, value)
        return cls(feature_sets, axes, select)

    def with_default_axes(self, method: str) -> "Space":
        """Each learner for which the user named no axis gets its own default ones."""
        axes = {}
        for model, own in self.axes.items():
            defaults = LEARNERS[model].grid if method == "grid" else LEARNERS[model].space
            wanted = {} if any(map(is_choice, own.values())) else defaults
            axes[model] = {name: parse_axis(name, value) for name, value in wanted.items()} | own
        return replace(self, axes=axes)

    def _all_axes(self) -> Iterator[Axis]:
        return (axis for own in self.axes.values() for axis in own.values())

    @property
    def has_ranges(self) -> bool:
        return any(isinstance(axis, Range) for axis in self._all_axes())

    @property
    def has_choices(self) -> bool:
        return len(self.feature_sets) * len(self.axes) > 1 or any(map(is_choice, self._all_axes()))

    def default(self, model: str | None = None) -> Recipe:
        """What would be fitted with no search: the first of everything, and the fixed values."""
        model = model or next(iter(self.axes))
        fixed = {
            name: axis[0]
            for name, axis in self.axes[model].items()
            if isinstance(axis, list) and len(axis) == 1
        }
        return self._recipe(self.feature_sets[0], model, fixed)

    def check(self) -> None:
        """Try every value of every axis by itself, so that a typing error is found at once."""
        for model, own in self.axes.items():
            default = self.default(model)
            default.check()
            for name, axis in own.items():
                if is_choice(axis):
                    for value in axis if isinstance(axis, list) else (axis.low, axis.high):
                        replace(default, params=default.params | {name: value}).check()

    def grid(self) -> list[Recipe]:
        if self.has_ranges:
            raise InputError("A grid search takes lists of values. For ranges, use Optuna.")
        lists: dict[str, dict[str, Any]] = self.axes
        size = len(self.feature_sets) * sum(math.prod(map(len, a.values())) for a in lists.values())
        if size > MAX_GRID:
            raise InputError(
                f"The grid has {size:,} points; the limit is {MAX_GRID:,}. Use Optuna."
            )
        return [
            self._recipe(features, model, dict(zip(own, values, strict=True)))
            for features in self.feature_sets
            for model, own in lists.items()
            for values in itertools.product(*own.values())
        ]

    def suggest(self, trial: Any) -> Recipe:
        """The recipe for an Optuna trial."""
        by_label = {",".join(features): features for features in self.feature_sets}
        features = by_label[_choose(trial, "features", list(by_label))]
        model = _choose(trial, "model", list(self.axes))
        params = {
            name: _choose(trial, self._label(model, name), axis)
            for name, axis in self.axes[model].items()
        }
        return self._recipe(features, model, params)

    def choices_in(self, recipe: Recipe) -> dict[str, Any]:
        """A recipe's value on each of its `choice_axes`."""
        values = {"features": ",".join(recipe.features), "model": recipe.model}
        values |= {self._label(recipe.model, name): value for name, value in recipe.params.items()}
        return {name: values[name] for name in self.choice_axes(recipe.model)}

    def choice_axes(self, model: str) -> dict[str, Axis]:
        """The axes with more than one value that a trial of `model` has, by their study names."""
        axes: dict[str, Axis] = {
            "features": [",".join(features) for features in self.feature_sets],
            "model": list(self.axes),
        }
        axes |= {self._label(model, name): axis for name, axis in self.axes[model].items()}
        return {name: axis for name, axis in axes.items() if is_choice(axis)}

    def _label(self, model: str, name: str) -> str:
        return f"{model}.{name}" if len(self.axes) > 1 else name

    def _recipe(self, features: tuple[str, ...], model: str, params: dict[str, Any]) -> Recipe:
        return Recipe(features, model, dict(sorted(params.items())), self.select, self.columns)


def _choose(trial: Any, name: str, axis: Axis) -> Any:
    if isinstance(axis, Range):
        return axis.suggest(trial, name)
    return trial.suggest_categorical(name, axis) if len(axis) > 1 else axis[0]
