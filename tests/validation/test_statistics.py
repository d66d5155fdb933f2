"""Each statistic against an independent calculation."""

import json
import tracemalloc

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.feature_selection import f_regression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from qsprcore.validation.linear_diagnostics import linear_diagnostics
from qsprcore.validation.statistics import external, score

pytestmark = pytest.mark.filterwarnings("error")

RANDOM = np.random.default_rng(0)
X = (RANDOM.normal(size=(40, 3)) @ RANDOM.normal(size=(3, 3))).astype(np.float32).astype(float)
Y = 50 + X @ [3, -2, 1] + 2 * RANDOM.normal(size=40)
WITH_INDICATOR = np.column_stack([X, np.arange(40) == 5])


def left_out(X, y):
    return cross_val_predict(LinearRegression(), X, y, cv=LeaveOneOut())


def k_index(X):
    shares = np.linalg.svd(stats.zscore(X), compute_uv=False) ** 2 / X.size
    return np.abs(shares - 1 / len(shares)).sum() / (2 * (len(shares) - 1) / len(shares))


def test_score():
    observed, predicted = Y.round(), (0.8 * Y + 12 + X[:, 0]).round()  # both with ties
    r = stats.pearsonr(observed, predicted).statistic
    ratio = observed.std() / predicted.std()
    shift = (observed.mean() - predicted.mean()) ** 2 / (observed.std() * predicted.std())
    assert score(observed, predicted) == pytest.approx(
        {
            "n": 40,
            "mae": metrics.mean_absolute_error(observed, predicted),
            "rmse": metrics.root_mean_squared_error(observed, predicted),
            "r2": metrics.r2_score(observed, predicted),
            "pearson_r2": r**2,
            "spearman": stats.spearmanr(observed, predicted).statistic,
            "concordance": r * 2 / (ratio + 1 / ratio + shift),
            "mean_relative_error": metrics.mean_absolute_percentage_error(observed, predicted),
        }
    )


@pytest.mark.parametrize(
    ("observed", "predicted", "undefined"),
    [
        ([1], [2], {"r2", "pearson_r2", "spearman"}),
        ([0.1, 0.1, 0.1], [1, 2, 3], {"r2", "pearson_r2", "spearman"}),
        ([1, 2, 3], [0.1, 0.1, 0.1], {"pearson_r2", "spearman"}),
        ([0, 1, 2], [1, 2, 4], {"mean_relative_error"}),
    ],
)
def test_undefined_scores_are_none(observed, predicted, undefined):
    assert {key for key, value in score(observed, predicted).items() if value is None} == undefined


def test_no_rows_score_nothing():
    assert set(score([], []).values()) == {0, None}
    assert set(external([], [], [1, 2]).values()) == {None}


def test_external():
    # The squared errors sum to 2. The training mean is 2 and its variance 4.
    assert external([3, 4, 5], [4, 4, 4], [0, 4]) == pytest.approx(
        {"q2_f1": 1 - 2 / 14, "q2_f2": 0, "q2_f3": 1 - (2 / 3) / 4}
    )


def test_the_fit_statistics():
    result = linear_diagnostics(X, Y, seed=0, rounds=10)
    fitted = LinearRegression().fit(X, Y).predict(X)
    r2, s = metrics.r2_score(Y, fitted), np.sqrt(np.sum((Y - fitted) ** 2) / 36)
    expected = {
        "n": 40,
        "descriptors": 3,
        "r2": r2,
        "adjusted_r2": 1 - (1 - r2) * 39 / 36,
        "s": s,
        "f": (r2 / 3) / ((1 - r2) / 36),
        "rmse": metrics.root_mean_squared_error(Y, fitted),
        "mae": metrics.mean_absolute_error(Y, fitted),
        "q2_loo": metrics.r2_score(Y, left_out(X, Y)),
        "rmse_loo": metrics.root_mean_squared_error(Y, left_out(X, Y)),
        "kxx": k_index(X),
        "kxy": k_index(np.column_stack([X, Y])),
        "critical_leverage": 0.3,
    }
    assert {key: result.summary[key] for key in expected} == pytest.approx(expected)
    design = np.column_stack([np.ones(40), X])
    hat = np.diag(design @ np.linalg.inv(design.T @ design) @ design.T)
    np.testing.assert_allclose(result.leverage, hat)
    np.testing.assert_allclose(result.standardised_residuals, (Y - fitted) / s / np.sqrt(1 - hat))


def test_one_descriptor():
    summary = linear_diagnostics(X[:, :1], Y, seed=0, rounds=10).summary
    assert summary["f"] == pytest.approx(f_regression(X[:, :1], Y)[0][0])
    assert (summary["kxx"], summary["kxy"]) == pytest.approx((0, np.sqrt(summary["r2"])))


@pytest.mark.parametrize("table", [X, WITH_INDICATOR], ids=["plain", "a row of leverage 1"])
def test_the_rounds_equal_refitting(table):
    result = linear_diagnostics(table, Y, seed=7, rounds=4)
    scrambling, leaving_out = np.random.default_rng(7).spawn(2)
    targets = scrambling.permuted(np.tile(Y, (4, 1)), axis=1)
    r2 = [LinearRegression().fit(table, y).score(table, y) for y in targets]
    q2 = [metrics.r2_score(y, left_out(table, y)) for y in targets]
    np.testing.assert_allclose(result.scrambled_r2, r2)
    np.testing.assert_allclose(result.scrambled_q2, q2)
    kxy = [k_index(np.column_stack([table, y])) for y in targets]
    np.testing.assert_allclose(result.scrambled_kxy, kxy)
    names = ["scrambled_r2_mean", "scrambled_r2_max", "scrambled_q2_mean", "scrambled_q2_max"]
    expected = [np.mean(r2), max(r2), np.mean(q2), max(q2)]
    assert [result.summary[name] for name in names] == pytest.approx(expected)

    errors = reference = 0
    for _ in range(20):
        out = np.isin(np.arange(40), leaving_out.choice(40, 12, replace=False))
        predicted = LinearRegression().fit(table[~out], Y[~out]).predict(table[out])
        errors += np.sum((Y[out] - predicted) ** 2)
        reference += np.sum((Y[out] - Y[~out].mean()) ** 2)
    q2_lmo = linear_diagnostics(table, Y, seed=7, rounds=20).summary["q2_lmo"]
    assert q2_lmo == pytest.approx(1 - errors / reference, rel=1e-4)


def test_scrambling_gives_the_r2_expected_by_chance():
    summary = linear_diagnostics(X, Y, seed=0).summary
    assert summary["rounds"] == 2000
    assert summary["scrambled_r2_mean"] == pytest.approx(3 / 39, rel=0.05)


@pytest.mark.parametrize(
    ("table", "target", "undefined"),
    [
        (RANDOM.normal(size=(40, 60)), Y, "s"),
        (np.full((40, 2), np.nan), Y, "f"),
        (X, np.full(40, 0.1), "r2"),
        (X[:1], Y[:1], "r2"),
        (X[:2], Y[:2], "adjusted_r2"),
    ],
    ids=["more columns than rows", "no values", "constant target", "one row", "two rows"],
)
def test_a_degenerate_fit_still_has_a_summary(table, target, undefined):
    summary = linear_diagnostics(table, target, seed=0, rounds=10).summary
    assert json.loads(json.dumps(summary, allow_nan=False))[undefined] is None


def test_memory_does_not_grow_with_the_rounds():
    table = np.random.default_rng(0).normal(size=(200_000, 2))
    tracemalloc.start()
    try:
        linear_diagnostics(table, table[:, 0], seed=0, rounds=80)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 80 * 200_000 * 8
