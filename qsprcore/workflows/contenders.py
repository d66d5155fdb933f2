"""The models of a training job, checked and ready to be assessed."""

from dataclasses import replace
from itertools import chain

from qsprcore.errors import InputError
from qsprcore.jobs import Modelling, Train
from qsprcore.models.auto import Auto
from qsprcore.search import Assessment, Settings, Space

DEFAULT_TRIALS = 40
INHERITED = ("metric", "inner_folds")


def contenders(job: Train, rows: int) -> dict[str, Assessment]:
    """By name. The first is the model that is kept."""
    kept = job.model[0] if len(job.model) == 1 else "search"
    if kept in job.compare or job.baseline in job.compare:
        raise InputError("Two models of this job share a name: rename one in compare.")
    models = {kept: _assessment(job, job.seed, rows)}
    for name, own in job.compare.items():
        inherited = [key for key in INHERITED if key not in own.model_fields_set]
        if not (own.features or own.feature_sets):
            inherited += ["features", "feature_sets"]
        spec = own.model_copy(update={key: getattr(job, key) for key in inherited})
        models[name] = replace(_assessment(spec, job.seed, rows), leaky=own.leaky)
    return models


def _assessment(spec: Modelling, seed: int, rows: int) -> Assessment:
    if spec.features and spec.feature_sets:
        raise InputError("Give features, or feature_sets to choose among, but not both.")
    if spec.params and spec.model == [Auto.name]:
        raise InputError(
            f"auto has no parameter {next(iter(spec.params))!r}. Name the model that you mean, "
            "such as --model xgboost."
        )
    feature_sets = spec.feature_sets or [spec.features or [Auto.name]]
    space = Space.parse(
        [_spelt_out(own, rows) for own in feature_sets], spec.model, spec.params, spec.select
    )
    method = spec.search
    if method is None and (space.has_ranges or spec.trials or spec.seconds):
        method = "optuna"
    if method:
        space = space.with_default_axes(method)
    if method and not space.has_choices:
        raise InputError(
            f"There is nothing to search: {spec.model[0]} has no default space. "
            "Give --param several values, or choose another --model."
        )
    is_grid = method != "optuna"
    if is_grid:
        space.grid()  # refuses a huge one before its values are tried
    space.check()
    if not space.has_choices:
        return Assessment(space)
    settings = Settings(
        method="grid" if is_grid else "optuna",
        metric=spec.metric,
        trials=spec.trials or (None if is_grid or spec.seconds else DEFAULT_TRIALS),
        batch=None if is_grid and not (spec.seconds or spec.prune) else spec.batch,
        prune=not is_grid if spec.prune is None else spec.prune,
        seconds=spec.seconds,
        seed=seed,
    )
    return Assessment(space, settings, spec.inner_folds)


def _spelt_out(features: list[str], rows: int) -> tuple[str, ...]:
    groups = (Auto.features(rows) if spec == Auto.name else [spec] for spec in features)
    return tuple(dict.fromkeys(chain.from_iterable(groups)))


def without_search(model: Assessment) -> Assessment:
    """The same model at its default settings, to show what the search gained."""
    default = model.space.default()
    return Assessment(
        Space.parse([default.features], [default.model], default.params, default.select)
    )
