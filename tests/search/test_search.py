import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, LeaveOneOut, cross_val_score
from xgboost import XGBRegressor

from qsprcore.errors import InputError
from qsprcore.models import LEARNERS
from qsprcore.predictor import TrainingData
from qsprcore.search import Assessment, Protocol, Settings, Space, assess, run_tasks
from qsprcore.search.space import Range, parse_axis
from qsprcore.search.tuning import tune
from qsprcore.validation.splits import Splitter

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(90, 6)).astype(np.float32)
Y = 5 * X[:, 0] + X[:, 1] ** 2 + RANDOM.normal(size=90)
ROWS = np.arange(90)
DATA = TrainingData(X, Y, list("abcdef"), ["good"] * 3 + ["noise"] * 3, seed=0)
SPLITTER = Splitter(ROWS)
ALL = [("good", "noise")]


def follow(plan, data=DATA):
    results = None
    try:
        while True:
            results = run_tasks(data, plan.send(results))
    except StopIteration as stop:
        return stop.value


@pytest.mark.parametrize(
    ("name", "oracle", "fixed"),
    [
        ("xgboost", XGBRegressor, {"max_bin": 256}),
        ("random-forest", RandomForestRegressor, {}),
    ],
)
def test_nested_scores_equal_grid_search_cv(name, oracle, fixed):
    grid = {"max_depth": [2, 4], "n_estimators": [3, 10, 20]}
    model = Assessment(Space.parse(ALL, [name], grid | fixed, None), Settings("grid"), 3)
    protocol = Protocol(SPLITTER, ROWS, SPLITTER.folds(ROWS, 2, 0), seed=0)
    for plan in assess(model, protocol, keep=False):
        follow(plan)
    for index, (train, valid) in enumerate(protocol.outer):
        inner = [tuple(np.searchsorted(train, r) for r in f) for f in SPLITTER.folds(train, 3, 1)]
        estimator = oracle(**LEARNERS[name](**fixed).get_params(), n_jobs=1)
        search = GridSearchCV(estimator, grid, scoring="neg_mean_absolute_error", cv=inner)
        search.fit(X[train], Y[train])
        losses = [trial.loss for trial in model.studies[index].trials]
        np.testing.assert_allclose(losses, -search.cv_results_["mean_test_score"], rtol=1e-6)
        np.testing.assert_allclose(model.predictions[index]["predicted"], search.predict(X[valid]))


def test_the_closed_form_equals_refitting_and_chooses_the_features():
    space = Space.parse([("noise",), ("good",)], ["mlr"], {}, None)
    study = follow(tune(space, Settings("grid"), SPLITTER.folds(ROWS, "loo", 0)))
    refitted = cross_val_score(
        LinearRegression(), X[:, :3], Y, cv=LeaveOneOut(), scoring="neg_mean_absolute_error"
    )
    assert study.best.recipe.features == ("good",)
    assert study.best.loss == pytest.approx(-refitted.mean(), rel=1e-5)


def test_optuna_chooses_among_learners_and_prunes_the_hopeless():
    params = {"xgboost.learning_rate": "0.0001..0.001:log", "xgboost.n_estimators": 5}
    space = Space.parse(ALL, ["xgboost", "mlr"], params, None)
    settings = Settings("optuna", trials=12, batch=4, prune=True)
    study = follow(tune(space, settings, SPLITTER.folds(ROWS, 6, 0)))
    assert study.best.recipe.model == "mlr"
    hopeless = [trial for trial in study.trials[4:] if trial.recipe.model == "xgboost"]
    assert {(trial.state, len(trial.folds)) for trial in hopeless} == {("pruned", 2)}


def test_a_failed_trial_is_recorded_and_spares_the_others():
    space = Space.parse(ALL, ["random-forest"], {"n_estimators": 3, "max_depth": [-1, 3]}, None)
    failed, sound = follow(tune(space, Settings("grid"), SPLITTER.folds(ROWS, 3, 0))).trials
    assert (failed.state, sound.state) == ("fail", "complete")
    assert "max_depth" in failed.error


def test_a_time_budget_ends_a_search_after_a_whole_batch():
    space = Space.parse(ALL, ["krr"], {"alpha": "0.01..1.0:log"}, None)
    settings = Settings("optuna", batch=3, seconds=1e-9)
    assert len(follow(tune(space, settings, SPLITTER.folds(ROWS, 3, 0))).trials) == 3


@pytest.mark.parametrize(("leaky", "low", "high"), [(False, -np.inf, 0.05), (True, 0.25, 1)])
def test_selection_on_noise_flatters_only_the_leaky_protocol(leaky, low, high):
    noise, y = RANDOM.normal(size=(60, 2000)).astype(np.float32), RANDOM.normal(size=60)
    data = TrainingData(noise, y, list(map(str, range(2000))), ["noise"] * 2000, seed=0)
    model = Assessment(Space.parse([("noise",)], ["mlr"], {}, "heuristic"), leaky=leaky)
    protocol = Protocol(SPLITTER, ROWS[:60], SPLITTER.folds(ROWS[:60], 5, 0), seed=0)
    for plan in assess(model, protocol, keep=False):
        follow(plan, data)
    errors = [model.predictions[i]["predicted"] - y[f.valid] for i, f in enumerate(protocol.outer)]
    assert low < 1 - np.mean(np.concatenate(errors) ** 2) / y.var() < high


def test_axes():
    assert parse_axis("a", "1e-3..0.1:log") == Range(0.001, 0.1, True)
    assert parse_axis("a", "-2..3") == Range(-2, 3)
    assert parse_axis("a", "32-32") == ["32-32"]
    for bad in ("3..1", "0..1:log", {"low": 1}, {"low": "a", "high": "b"}, []):
        with pytest.raises(InputError):
            parse_axis("a", bad)


def test_a_huge_grid_is_refused_with_its_size():
    params = {name: list(range(1, 101)) for name in ("max_depth", "n_estimators", "max_leaves")}
    with pytest.raises(InputError, match="1,000,000 points"):
        Space.parse(ALL, ["xgboost"], params, None).grid()
