"""What every selector must do."""

import json

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline

from qsprcore.errors import InputError
from qsprcore.estimators import from_data, to_data
from qsprcore.models import LEARNERS
from qsprcore.selection import SELECTORS

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 12)).astype(np.float32)
Y = 300 + 30 * X[:, 4] - 20 * X[:, 9] + RANDOM.normal(size=120)


@pytest.fixture(params=SELECTORS)
def selector(request):
    return SELECTORS[request.param]()


@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_finds_the_true_descriptors_in_any_unit(selector, unit):
    assert {4, 9} <= set(selector.fit(X, Y * unit).columns_)


def test_missing_values_pass_through_and_constant_columns_go(selector):
    holed = np.column_stack([X, np.full(len(X), 0.1), np.full(len(X), np.nan)])
    holed[::20, 4], holed[3, 9] = np.nan, np.inf
    kept = selector.fit_transform(holed, Y)
    assert {4, 9} <= set(selector.columns_) <= set(range(12))
    np.testing.assert_array_equal(kept, holed[:, selector.columns_])


def test_survives_storage_as_plain_data(selector):
    arrays = {}
    text = json.dumps(to_data(selector.fit(X, Y), arrays), allow_nan=False)
    loaded = from_data(json.loads(text), arrays, SELECTORS)
    np.testing.assert_array_equal(loaded.transform(X), selector.transform(X))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("features", "target"),
    [
        (np.ones_like(X), Y),
        (X, np.full(len(X), 0.1)),
        (X[:1], Y[:1]),
        (X[:4], Y[:4]),
        (X[:, :1], Y),
    ],
    ids=["constant columns", "constant target", "one row", "four rows", "one column"],
)
def test_always_leaves_a_usable_model(selector, features, target):
    model = make_pipeline(selector, LEARNERS["mlr"]()).fit(features, target)
    assert model.predict(features).mean() == pytest.approx(target.mean())


def test_a_tree_too_small_to_split_keeps_the_closest_column():
    assert SELECTORS["tree"]().fit(X[:15], X[:15, 7]).columns_.tolist() == [7]


def test_a_random_target_scores_no_better_than_its_mean(selector):
    random = np.random.default_rng(1)
    noise, target = random.normal(size=(60, 2000)), random.normal(size=60)
    model = make_pipeline(selector, LEARNERS["mlr"]())
    assert r2_score(target, cross_val_predict(model, noise, target, cv=KFold(2))) < 0.05


def test_bad_parameters_are_named(selector):
    for parameter in selector.get_params():
        for value in ["many", -2, float("nan")]:
            with pytest.raises(InputError, match=parameter):
                clone(selector).set_params(**{parameter: value}).check()


def test_another_width_is_refused(selector):
    with pytest.raises(InputError, match="12 feature columns"):
        selector.fit(X, Y).transform(X[:, :5])
