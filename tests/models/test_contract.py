"""What every learner must do."""

import json
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from qsprcore.estimators import from_data, to_data
from qsprcore.models import LEARNERS

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 4)).astype(np.float32)
Y = 300 + 40 * X[:, 0] + 10 * X[:, 1] + RANDOM.normal(size=120)
X_NEW = RANDOM.normal(size=(30, 4)).astype(np.float32)


@pytest.fixture(scope="module", params=LEARNERS)
def fitted(request):
    return LEARNERS[request.param]().fit(X, Y)


def test_learns_a_simple_relation(fitted):
    assert fitted.score(X_NEW, 300 + 40 * X_NEW[:, 0] + 10 * X_NEW[:, 1]) > 0.6


@pytest.mark.parametrize("unit", [1e-12, 1e40])
def test_the_size_of_the_unit_does_not_matter(fitted, unit):
    truth = 300 + 40 * X_NEW[:, 0] + 10 * X_NEW[:, 1]
    scaled = clone(fitted).fit(X, Y * unit).predict(X_NEW) / unit
    assert np.abs(scaled - truth).mean() < 1.2 * np.abs(fitted.predict(X_NEW) - truth).mean()


def test_a_second_fit_gives_the_same_numbers(fitted):
    np.testing.assert_array_equal(clone(fitted).fit(X, Y).predict(X_NEW), fitted.predict(X_NEW))


def test_survives_storage_as_plain_data(fitted):
    arrays = {}
    text = json.dumps(to_data(fitted, arrays), allow_nan=False)
    assert not any(array.dtype.hasobject for array in arrays.values())
    loaded = from_data(json.loads(text), arrays, LEARNERS)
    np.testing.assert_array_equal(loaded.predict(X_NEW), fitted.predict(X_NEW))


def test_travels_to_a_worker(fitted):
    expected = fitted.predict(X_NEW)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict(X_NEW), expected)


def test_a_row_does_not_depend_on_its_batch(fitted):
    singly = np.concatenate([fitted.predict(row[None]) for row in X_NEW])
    np.testing.assert_allclose(singly, fitted.predict(X_NEW), rtol=1e-10)


def test_missing_values_and_constant_columns(fitted):
    holed = np.column_stack([X, np.ones(len(X)), np.full(len(X), np.nan)])
    holed[::7, 1], holed[3, 2] = np.nan, np.inf
    learner = clone(fitted).fit(holed, Y)
    assert np.isfinite(learner.predict(holed)).all()
    medians = learner.medians_[None]
    assert learner.predict(np.full((1, 6), np.nan)) == learner.predict(medians)


def test_unused_columns_do_not_matter(fitted):
    blanked = np.where(fitted.used_columns(), X_NEW, 0)
    np.testing.assert_array_equal(fitted.predict(blanked), fitted.predict(X_NEW))


def test_sharing_work_changes_no_prediction(fitted):
    variants = [clone(fitted)] + [
        clone(fitted).set_params(**{name: values[0]}) for name, values in fitted.grid.items()
    ]
    together = type(fitted).predict_variants(variants, X, Y, X_NEW)
    for variant, predicted in zip(variants, together, strict=True):
        np.testing.assert_allclose(predicted, variant.fit(X, Y).predict(X_NEW), rtol=1e-9)


def test_default_searches_name_real_parameters(fitted):
    assert {*fitted.grid, *fitted.space, *fitted.shared_parameters} <= set(fitted.get_params())


def test_works_in_a_scikit_learn_pipeline(fitted):
    assert make_pipeline(StandardScaler(), clone(fitted)).fit(X, Y).score(X, Y) > 0.6
