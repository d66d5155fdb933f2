"""One search: propose a batch, score it on the inner folds, prune, and repeat."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from qsprcore.errors import InputError
from qsprcore.predictor import Recipe
from qsprcore.search.proposers import PROPOSERS
from qsprcore.search.space import Space
from qsprcore.search.tasks import LeaveOneOut, Plan, Score
from qsprcore.validation.splits import Fold

HOPELESS_RATIO = 1.1
FOLDS_BEFORE_PRUNING = 2


@dataclass(frozen=True)
class Settings:
    """
    Attributes
    ----------
    batch
        Candidates proposed at once; None for all of a grid.
    seconds
        The time after which no new batch starts.
    """

    method: str
    metric: str = "mae"
    trials: int | None = None
    batch: int | None = None
    prune: bool = False
    seconds: float | None = None
    seed: int = 0


@dataclass
class Trial:
    """A candidate, and its `mae` and `mse` (or `error`) on each inner fold that it has run on."""

    number: int
    recipe: Recipe
    metric: str
    folds: list[dict] = field(default_factory=list)
    is_pruned: bool = False

    @property
    def error(self) -> str | None:
        return next((fold["error"] for fold in self.folds if "error" in fold), None)

    @property
    def state(self) -> str:
        return "fail" if self.error else "pruned" if self.is_pruned else "complete"

    def fold_losses(self, count: int | None = None) -> np.ndarray:
        key = "mae" if self.metric == "mae" else "mse"
        return np.array([fold[key] for fold in self.folds[:count]])

    def loss_on(self, count: int | None) -> float:
        mean = float(self.fold_losses(count).mean())
        return mean if self.metric == "mae" else mean**0.5

    @property
    def loss(self) -> float:
        return self.loss_on(None)


@dataclass
class Study:
    trials: list[Trial]

    @property
    def best(self) -> Trial:
        complete = [trial for trial in self.trials if trial.state == "complete"]
        if not complete:
            raise InputError(f"Every trial failed. The first: {self.trials[0].error}")
        return min(complete, key=lambda trial: trial.loss)


def tune(space: Space, settings: Settings, folds: Sequence[Fold]) -> Plan[Study]:
    """The plan of one search. It depends only on the scores it is sent, so it can be replayed."""
    proposer = PROPOSERS[settings.method](space, settings.trials, settings.seed)
    opening = max(FOLDS_BEFORE_PRUNING, len(folds) // 3) if settings.prune else len(folds)
    trials: list[Trial] = []
    deadline = time.monotonic() + (settings.seconds or np.inf)
    while recipes := proposer.ask(settings.batch):
        batch = [Trial(len(trials) + i, r, settings.metric) for i, r in enumerate(recipes)]
        trials += batch
        yield from _score(batch, folds[:opening])
        if opening < len(folds):
            _prune(batch, trials, opening)
            yield from _score([t for t in batch if t.state == "complete"], folds[opening:])
        proposer.tell(batch)
        if time.monotonic() > deadline:
            break
    return Study(trials)


def _prune(batch: Sequence[Trial], trials: Sequence[Trial], opening: int) -> None:
    """Hopeless is worse than the leader on every opening fold, and by a tenth on average."""
    alive = [trial for trial in trials if not trial.error]
    if not alive:
        return
    leader = min(alive, key=lambda trial: trial.loss_on(opening))
    for trial in batch:
        trial.is_pruned = (
            not trial.error
            and trial.loss > HOPELESS_RATIO * leader.loss_on(opening)
            and bool((trial.fold_losses() > leader.fold_losses(opening)).all())
        )


def _score(trials: Sequence[Trial], folds: Sequence[Fold]) -> Plan[None]:
    """Append each fold's losses to each trial."""
    rows = np.sort(np.concatenate(folds[0]))
    leaves_one_out = len(folds) == len(rows)
    families: dict[tuple, list[Trial]] = {}
    closed_form = []
    for trial in trials:
        learner = trial.recipe.learner()
        if leaves_one_out and hasattr(learner, "leave_one_out") and not trial.recipe.select:
            closed_form.append(trial)
        else:
            families.setdefault((trial.recipe.inputs, learner.sharing_key()), []).append(trial)
    fits = [(family, fold) for fold in folds for family in families.values()]
    results = yield [
        *(Score(tuple(trial.recipe for trial in family), fold) for family, fold in fits),
        *(LeaveOneOut((trial.recipe,), Fold(rows, rows[:0])) for trial in closed_form),
    ]
    for (family, _), losses in zip(fits, results, strict=False):
        for trial, loss in zip(family, losses, strict=True):
            trial.folds.append(loss)
    for trial, losses in zip(closed_form, results[len(fits) :], strict=True):
        trial.folds += losses
