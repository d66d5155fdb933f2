"""Nested validation of one model: a search inside each outer fold, and one for the final fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from qsprcore.predictor import Fitted, Recipe
from qsprcore.search.space import Space
from qsprcore.search.tasks import Fit, Plan, Predict, Scramble
from qsprcore.search.tuning import Settings, Study, tune
from qsprcore.validation.splits import Fold, FoldCount, Splitter

MAX_SCRAMBLED_ROWS = 1000


@dataclass(frozen=True)
class Protocol:
    """How the rows are used.

    Attributes
    ----------
    rows
        The training rows.
    outer
        The folds that are scored. A single one is a held-back part, whose search also serves the
        final fit.
    """

    splitter: Splitter
    rows: np.ndarray
    outer: Sequence[Fold]
    seed: int

    @property
    def everything(self) -> Fold:
        return Fold(self.rows, self.rows[:0])


@dataclass
class Assessment:
    """One model to validate, and what its plans have found.

    Attributes
    ----------
    settings
        None when there is no search.
    leaky
        Choose descriptors and parameters once on all rows, and only then make the folds, as some
        papers do. The scores flatter the model.
    predictions, studies
        By outer fold. The study of the final fit is under None.
    """

    space: Space
    settings: Settings | None = None
    inner_folds: FoldCount = 5
    leaky: bool = False
    predictions: dict[int, dict[str, Any]] = field(default_factory=dict)
    studies: dict[int | None, Study] = field(default_factory=dict)
    recipe: Recipe | None = None
    fitted: Fitted | None = None
    scrambled: list[dict[str, Any]] = field(default_factory=list)


def assess(model: Assessment, protocol: Protocol, *, keep: bool, scrambles: int = 0) -> list[Plan]:
    """Independent plans that fill in `model`. With `keep`, it is also fitted on all rows."""
    if model.leaky:
        return [_leaky(model, protocol)]
    if len(protocol.outer) == 1:
        return [_held_back(model, protocol, keep, scrambles)]
    plans = [_outer_fold(model, protocol, index) for index in range(len(protocol.outer))]
    return [*plans, _final(model, protocol, scrambles)] if keep else plans


def _choose(
    model: Assessment, space: Space, protocol: Protocol, rows: np.ndarray, label: int | None
) -> Plan[Recipe]:
    if model.settings is None:
        return space.default()
    folds = protocol.splitter.folds(rows, model.inner_folds, protocol.seed + 1)
    model.studies[label] = study = yield from tune(space, model.settings, folds)
    return study.best.recipe


def _outer_fold(model: Assessment, protocol: Protocol, index: int) -> Plan[None]:
    fold = protocol.outer[index]
    recipe = yield from _choose(model, model.space, protocol, fold.train, index)
    [model.predictions[index]] = yield [Predict((recipe,), fold)]


def _final(model: Assessment, protocol: Protocol, scrambles: int) -> Plan[None]:
    model.recipe = recipe = yield from _choose(model, model.space, protocol, protocol.rows, None)
    fit = Fit((recipe,), protocol.everything)
    model.fitted, *model.scrambled = yield [fit, *_scrambles(recipe, protocol, scrambles)]


def _held_back(model: Assessment, protocol: Protocol, keep: bool, scrambles: int) -> Plan[None]:
    [fold] = protocol.outer
    model.recipe = recipe = yield from _choose(model, model.space, protocol, fold.train, None)
    final = [Fit((recipe,), protocol.everything), *_scrambles(recipe, protocol, scrambles)]
    model.predictions[0], *rest = yield [Predict((recipe,), fold), *(final if keep else [])]
    if keep:
        model.fitted, *model.scrambled = rest


def _leaky(model: Assessment, protocol: Protocol) -> Plan[None]:
    space = model.space
    if space.select:
        [selected] = yield [Fit((space.default(),), protocol.everything)]
        space = replace(space, select=None, columns=tuple(selected.columns))
    model.recipe = recipe = yield from _choose(model, space, protocol, protocol.rows, None)
    folds = [Predict((recipe,), fold) for fold in protocol.outer]
    *predictions, model.fitted = yield [*folds, Fit((recipe,), protocol.everything)]
    model.predictions = dict(enumerate(predictions))


def _scrambles(recipe: Recipe, protocol: Protocol, rounds: int) -> list[Scramble]:
    if not rounds:
        return []
    sample = np.random.default_rng(protocol.seed).permutation(protocol.rows)[:MAX_SCRAMBLED_ROWS]
    fold = Fold(sample[len(sample) // 4 :], sample[: len(sample) // 4])
    return [Scramble((recipe,), fold, number) for number in range(rounds)]
