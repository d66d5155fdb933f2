"""Two ways to propose candidates: a grid, and Optuna's TPE sampler."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from qsprcore.predictor import Recipe
from qsprcore.search.space import Space

if TYPE_CHECKING:
    from qsprcore.search.tuning import Trial

RANDOM_START_TRIALS = 8


class Grid:
    """Every point, or a seeded random `trials` of them."""

    def __init__(self, space: Space, trials: int | None, seed: int) -> None:
        points = space.grid()
        drawn = np.random.default_rng(seed).permutation(len(points))[:trials]
        self._waiting = [points[index] for index in sorted(drawn)]

    def ask(self, count: int | None) -> list[Recipe]:
        batch = self._waiting[:count]
        del self._waiting[:count]
        return batch

    def tell(self, trials: Sequence["Trial"]) -> None:
        pass


class Tpe:
    """Asked and told in whole batches, which makes it repeatable whatever finishes first."""

    def __init__(self, space: Space, trials: int | None, seed: int) -> None:
        self._space, self._remaining = space, np.inf if trials is None else trials
        sampler = quiet_optuna().samplers.TPESampler(
            seed=seed, n_startup_trials=RANDOM_START_TRIALS
        )
        self._study = quiet_optuna().create_study(sampler=sampler)

    def ask(self, count: int | None) -> list[Recipe]:
        size = int(min(count or 1, self._remaining))
        self._remaining -= size
        return [self._space.suggest(self._study.ask()) for _ in range(size)]

    def tell(self, trials: Sequence["Trial"]) -> None:
        for trial in trials:
            state = quiet_optuna().trial.TrialState[trial.state.upper()]
            loss = trial.loss if trial.state == "complete" else None
            self._study.tell(trial.number, loss, state)


PROPOSERS: dict[str, type[Grid | Tpe]] = {"grid": Grid, "optuna": Tpe}


def quiet_optuna() -> Any:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return optuna
