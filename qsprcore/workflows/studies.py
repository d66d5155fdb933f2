"""The record of a run's searches: trials.parquet, and a study for Optuna's own tools."""

import json
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from qsprcore.search import Assessment
from qsprcore.search.proposers import quiet_optuna
from qsprcore.search.space import Range
from qsprcore.search.tuning import Trial

TRIALS_SCHEMA = pa.schema(
    {
        "model": pa.string(),
        "outer_fold": pa.int32(),
        "trial": pa.int32(),
        "inner_fold": pa.int32(),
        "params": pa.string(),
        "state": pa.string(),
        "chosen": pa.bool_(),
        "loss": pa.float64(),
        "mae": pa.float64(),
        "mse": pa.float64(),
        "error": pa.string(),
    }
)


def trials_table(models: Mapping[str, Assessment]) -> pa.Table:
    """A row for each trial and inner fold. The final fit's search has no `outer_fold`."""
    rows = []
    for name, model in models.items():
        for outer_fold in sorted(model.studies, key=lambda fold: (fold is None, fold)):
            study = model.studies[outer_fold]
            best = study.best
            for trial in study.trials:
                common = {
                    "model": name,
                    "outer_fold": outer_fold,
                    "trial": trial.number,
                    "params": json.dumps(model.space.choices_in(trial.recipe)),
                    "state": trial.state,
                    "chosen": trial is best,
                    "loss": None if trial.error else trial.loss,
                }
                rows += [common | {"inner_fold": i} | fold for i, fold in enumerate(trial.folds)]
    return pa.Table.from_pylist(rows, TRIALS_SCHEMA)


def search_summary(model: Assessment) -> dict[str, Any] | None:
    """Of the search that chose the final settings. `best_loss` is no estimate of the error."""
    if model.settings is None or None not in model.studies:
        return None
    study = model.studies[None]
    return {
        "method": model.settings.method,
        "metric": model.settings.metric,
        "inner_folds": model.inner_folds,
        "trials": len(study.trials),
        "states": dict(Counter(trial.state for trial in study.trials)),
        "best": model.space.choices_in(study.best.recipe),
        "best_loss": study.best.loss,
    }


def optuna_journal(name: str, model: Assessment) -> bytes:
    """That same search, in the format of Optuna's JournalFileBackend."""
    optuna = quiet_optuna()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "journal")
        backend = optuna.storages.journal.JournalFileBackend(str(path))
        study = optuna.create_study(
            study_name=name, storage=optuna.storages.JournalStorage(backend)
        )
        study.add_trials(_frozen(model, trial) for trial in model.studies[None].trials)
        return path.read_bytes()


def _frozen(model: Assessment, trial: Trial) -> Any:
    optuna = quiet_optuna()
    axes = model.space.choice_axes(trial.recipe.model)
    return optuna.create_trial(
        state=optuna.trial.TrialState[trial.state.upper()],
        value=None if trial.error else trial.loss,
        params=model.space.choices_in(trial.recipe),
        distributions={
            name: axis.distribution()
            if isinstance(axis, Range)
            else optuna.distributions.CategoricalDistribution(axis)
            for name, axis in axes.items()
        },
        user_attrs={"error": trial.error} if trial.error else None,
    )
