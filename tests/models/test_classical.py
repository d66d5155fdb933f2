"""The learners of the classical papers, against other implementations."""

import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, ParameterGrid, cross_val_predict
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from qsprcore.errors import InputError
from qsprcore.models import LEARNERS
from qsprcore.numerics.regression_tree import level_weights

CLASSICAL = ["mlr", "krr", "svr", "tree", "tree-ensemble", "cpg"]
RANDOM = np.random.default_rng(0)
X = (RANDOM.normal(size=(60, 3)) * [1, 100, 0.01] + [0, 500, 0]).astype(np.float32)
Y = 20 + X @ [3, -0.02, 50] + RANDOM.normal(size=60)
Z = StandardScaler().fit_transform(X.astype(float))
WAVES = np.sin(np.outer(np.arange(1, 151), [1, 2.3, 3.7, 5.1, 7.9])).astype(np.float32)
WAVES_Y = 10 * WAVES[:, 0] + 6 * WAVES[:, 1] * WAVES[:, 2] + 4 * np.abs(WAVES[:, 3])


@pytest.mark.parametrize("name", CLASSICAL)
@pytest.mark.parametrize("unit", [1e-12, 1e9])
def test_the_unit_of_the_target_does_not_matter(name, unit):
    expected = LEARNERS[name]().fit(X, Y).predict(X)
    predicted = LEARNERS[name]().fit(X, Y * unit).predict(X) / unit
    np.testing.assert_allclose(predicted, expected, atol=0.01 * Y.std())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CLASSICAL)
def test_nothing_to_learn_gives_the_mean(name):
    assert LEARNERS[name]().fit(X, np.full(60, 0.1)).predict(X) == pytest.approx(0.1)
    assert LEARNERS[name]().fit(X[:1], Y[:1]).predict(X) == pytest.approx(Y[0])
    predicted = LEARNERS[name]().fit(np.ones_like(X), Y).predict(X)
    assert predicted == pytest.approx(Y.mean(), abs=0.3 * Y.std())


@pytest.mark.parametrize("name", CLASSICAL[1:])
def test_bad_parameters_are_named(name):
    for parameter in LEARNERS[name]().get_params():
        for value in ["many", -2, float("nan")]:
            with pytest.raises(InputError, match=parameter):
                LEARNERS[name](**{parameter: value}).check()


def test_mlr_equals_the_normal_equations():
    model = LEARNERS["mlr"]().fit(X, Y)
    design = np.column_stack([np.ones(60), X])
    inverse = np.linalg.inv(design.T @ design)
    beta = inverse @ design.T @ Y
    errors = np.sqrt(np.diag(inverse) * np.sum((Y - design @ beta) ** 2) / 56)
    np.testing.assert_allclose([model.intercept_, *model.coef_], beta)
    np.testing.assert_allclose(model.standard_errors_, errors[1:])
    np.testing.assert_allclose(model.t_values_, (beta / errors)[1:])
    new = np.column_stack([np.ones(60), 2 * X])
    np.testing.assert_allclose(model.leverage(2 * X), np.diag(new @ inverse @ new.T))
    assert model.critical_leverage_ == 3 * 4 / 60
    standardised = np.abs(LinearRegression().fit(Z, Y).coef_)
    np.testing.assert_allclose(model.importances(), standardised / standardised.sum())


def test_mlr_equals_scipy_on_one_descriptor():
    model, line = LEARNERS["mlr"]().fit(X[:, :1], Y), stats.linregress(X[:, 0].astype(float), Y)
    assert (*model.coef_, *model.standard_errors_) == pytest.approx((line.slope, line.stderr))


def test_mlr_writes_its_equation():
    table = np.array([[0, 0, 7], [1, 0, 7], [0, 1, 7], [1, 1, 7]])
    model = LEARNERS["mlr"]().fit(table, 252.53 + table @ [35.7598, -2, 0])
    assert model.equation(["EPS0", "HOMO", "same"], "bp") == "bp = 252.53 + 35.7598 EPS0 - 2 HOMO"


def test_mlr_does_not_fit_the_rounding_of_a_collinear_column():
    wider = np.column_stack([X, X[:, 0] / 3 + X[:, 1] / 7])
    model = LEARNERS["mlr"]().fit(wider, Y)
    np.testing.assert_allclose(model.predict(wider), LEARNERS["mlr"]().fit(X, Y).predict(X), 1e-4)
    assert np.isnan(model.t_values_).tolist() == [True, True, False, True]


@pytest.mark.parametrize(
    "table",
    [X, np.column_stack([X, X[:, 0], np.arange(60) == 5]), RANDOM.normal(size=(60, 80))],
    ids=["plain", "a copy and an indicator of one row", "more columns than rows"],
)
def test_mlr_leaves_one_out_as_refitting_does(table):
    refitted = cross_val_predict(LEARNERS["mlr"](), table, Y, cv=LeaveOneOut())
    np.testing.assert_allclose(LEARNERS["mlr"]().leave_one_out(table, Y), refitted)


@pytest.mark.parametrize("kernel", ["rbf", "polynomial"])
def test_krr_equals_scikit_learn(kernel):
    model = LEARNERS["krr"](kernel=kernel, alpha=0.001, gamma=1).fit(X, Y)
    reference = KernelRidge(kernel=kernel, alpha=0.001, degree=2).fit(Z, Y - Y.mean())
    np.testing.assert_allclose(model.predict(X), Y.mean() + reference.predict(Z))


def test_krr_solves_a_singular_kernel_with_almost_no_penalty():
    model = LEARNERS["krr"](kernel="polynomial", degree=1, gamma=1e4, alpha=1e-12).fit(X, Y)
    assert model.score(X, Y) > 0.8


def test_svr_equals_scikit_learn():
    reference = SVR(C=4, gamma=0.5 / 3).fit(Z, stats.zscore(Y))
    predicted = LEARNERS["svr"](C=4, gamma=0.5).fit(X, Y).predict(X)
    np.testing.assert_allclose(predicted, Y.mean() + Y.std() * reference.predict(Z), atol=0.01)
    assert len(ParameterGrid(LEARNERS["svr"].grid)) == 289


@pytest.mark.parametrize("name", ["krr", "svr"])
def test_too_many_rows_for_a_kernel_are_refused(name):
    with pytest.raises(InputError, match=r"50,000.*20\.0 GB"):
        LEARNERS[name]().fit(np.zeros((50_000, 1)), np.zeros(50_000))


def test_tree_equals_rpart():
    # The leaves of rpart(y ~ ., data) in R, rpart 4.1.27.
    predicted = LEARNERS["tree"]().fit(WAVES, WAVES_Y).predict(WAVES)
    values, rows = np.unique(predicted, return_counts=True)
    np.testing.assert_allclose(values, [-6.670426, 0.079933, 7.30803, 10.779873, 13.469909], 1e-5)
    assert rows.tolist() == [42, 41, 29, 20, 18]


def test_each_tree_of_the_ensemble_lacks_the_earlier_trees_descriptors():
    random = np.random.default_rng(0)
    table = np.tile(WAVES, 8) + random.normal(scale=0.1, size=(150, 40))
    remaining, predictions = table.copy(), []
    for _ in range(3):
        tree = LEARNERS["tree"]().fit(remaining, WAVES_Y)
        predictions.append(tree.predict(table))
        remaining[:, tree.used_columns()] = 0
    ensemble = LEARNERS["tree-ensemble"](n_trees=3).fit(table, WAVES_Y)
    np.testing.assert_allclose(ensemble.predict(table), np.mean(predictions, axis=0))
    np.testing.assert_array_equal(ensemble.used_columns(), ~remaining.any(axis=0))


def test_the_ensemble_stops_when_the_useful_descriptors_are_spent():
    y = WAVES[:, 0]
    single = LEARNERS["tree"]().fit(WAVES, y).predict(WAVES)
    np.testing.assert_array_equal(LEARNERS["tree-ensemble"]().fit(WAVES, y).predict(WAVES), single)


def test_cpg_weighs_descriptors_by_their_level():
    steps = (WAVES > 0) @ [0, 1, 0, 4, 2]
    model = LEARNERS["cpg"](cycles=5).fit(WAVES, steps)
    assert level_weights(model._grow(WAVES, steps)).tolist() == [0, 1, 0, 3, 2]
    np.testing.assert_allclose(model._scaled(WAVES).min(axis=0), 0)
    np.testing.assert_allclose(model._scaled(WAVES).max(axis=0), [1, 3, 2])
    unweighted = clone(model).set_params(weighted=False).fit(WAVES, steps)
    np.testing.assert_allclose(unweighted._scaled(WAVES).max(axis=0), 1)


def test_cpg_predicts_from_an_ordered_map():
    model = LEARNERS["cpg"](size=10).fit(WAVES, WAVES_Y)
    assert model.output_map_.shape == (10, 10)
    np.testing.assert_array_equal(model.output_map_[*model.winners(WAVES).T], model.predict(WAVES))
    for axis in (0, 1):
        assert np.abs(np.diff(model.output_map_, axis=axis)).mean() < 0.5 * model.output_map_.std()
