"""The Gaussian process, blends and the default model."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, Matern
from sklearn.model_selection import KFold, cross_val_predict

from qsprcore.errors import InputError
from qsprcore.features.sets import FeatureSet
from qsprcore.models import auto
from qsprcore.models.auto import Auto
from qsprcore.models.blend import Blend
from qsprcore.models.covariance import Kernel, Points, likelihood_gradient
from qsprcore.models.gaussian_process import GaussianProcess
from qsprcore.models.linear import LinearRegression
from qsprcore.molecules import parse_all

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(150, 4)).astype(np.float32)
TRUTH = 3 * np.sin(2 * X[:, 0]) + X[:, 1]
Y = TRUTH + 0.1 * RANDOM.normal(size=150)


def featurize(smiles):
    features = FeatureSet.parse(Auto.features(len(smiles)))
    return features.compute(parse_all(smiles)[0], None, features.names).values, features.names


def test_the_gradient_is_that_of_the_marginal_likelihood():
    points = Points(*np.abs(RANDOM.normal(size=(3, 30, 2))))

    def kernel_at(logs):
        sharpness, smooth, linear, fingerprint, noise, *relevance = np.exp(logs)
        inverse_lengths = np.sqrt(sharpness * np.array(relevance))
        return Kernel(inverse_lengths, np.full(2, linear**0.5), smooth, fingerprint, noise)

    def likelihood(logs):
        kernel = kernel_at(logs)
        covariance = kernel.between(points, points) + kernel.noise * np.eye(30)
        return (
            -(Y[:30] @ np.linalg.solve(covariance, Y[:30]) + np.linalg.slogdet(covariance)[1]) / 2
        )

    logs = RANDOM.normal(size=7)
    slopes = [
        (likelihood(logs + step) - likelihood(logs - step)) / 2e-5 for step in 1e-5 * np.eye(7)
    ]
    np.testing.assert_allclose(likelihood_gradient(kernel_at(logs), points, Y[:30]), slopes, 1e-5)


def test_the_posterior_mean_is_scikit_learns():
    process = GaussianProcess(robust_rounds=0).fit(X[:100], Y[:100])
    kernel, points = Kernel(**process.kernel_), process._points(X)
    smooth = kernel.smooth * Matern(np.sqrt(3) / kernel.inverse_lengths, nu=1.5)(points.smooth)
    covariance = smooth + DotProduct(1)(points.linear * kernel.slopes)
    embedded = np.linalg.cholesky(covariance + 1e-10 * np.eye(len(X)))
    oracle = GaussianProcessRegressor(
        DotProduct(0, "fixed"), alpha=kernel.noise, optimizer=None, normalize_y=True
    )
    expected = oracle.fit(embedded[:100], Y[:100]).predict(embedded[100:])
    np.testing.assert_allclose(process.predict(X[100:]), expected, atol=1e-5)


def test_relevance_finds_the_columns_that_matter():
    importances = GaussianProcess().fit(X, Y).importances()
    assert importances[0] > 10 * importances[2:].max()


def test_reweighing_discounts_a_wrong_measurement():
    wrong = Y.copy()
    wrong[:3] += 8
    fits = [GaussianProcess(robust_rounds=rounds).fit(X, wrong) for rounds in (0, 2)]
    plain, robust = (np.abs(fit.predict(X) - TRUTH)[:3].mean() for fit in fits)
    assert robust < plain / 2


def test_the_approximation_learns_from_every_row_despite_duplicates():
    twice, y = np.tile(X, (2, 1)), np.tile(Y, 2)
    approximate = GaussianProcess(max_rows=60).fit(twice, y)
    assert len(approximate.basis_) == 60
    assert approximate.score(X, TRUTH) > GaussianProcess().fit(X[:60], Y[:60]).score(X, TRUTH)


def test_a_blend_is_the_weighted_mean_of_its_members():
    blend = Blend(members="mlr+gaussian-process:steps=3", weights="1+3").fit(X, Y)
    linear, process = LinearRegression().fit(X, Y), GaussianProcess(steps=3).fit(X, Y)
    np.testing.assert_allclose(
        blend.predict(X), (linear.predict(X) + 3 * process.predict(X)) / 4, atol=1e-6
    )


def test_validated_weights_ignore_a_member_that_only_memorises():
    blend = Blend(members="mlr+extra-trees:n_estimators=1", weights="validated")
    assert blend.fit(X, X[:, 1] + Y - TRUTH).weights_[0] > 0.8


@pytest.mark.parametrize(
    "options",
    [{"members": "mlr+xgbost"}, {"weights": "1"}, {"weights": "0+0"}, {"weights": "1+-1"}],
)
def test_a_bad_blend_is_refused(options):
    with pytest.raises(InputError, match=r"xgbost|weights must"):
        Blend(**options).check()


@pytest.mark.parametrize("rows", [1, 2, 5])
@pytest.mark.filterwarnings("error")
def test_tiny_tables_and_constant_targets(rows):
    np.testing.assert_allclose(Auto().fit(X[:rows], np.full(rows, 7.0)).predict(X), 7)


def test_auto_predicts_the_boiling_points_of_pahs():
    table = pd.read_csv(Path(__file__).parents[2] / "datasets/pah_bp.csv")
    values, names = featurize(table.smiles.tolist())
    folds = KFold(5, shuffle=True, random_state=0)
    predicted = cross_val_predict(Auto(columns=names), values, table.bp_K, cv=folds)
    assert np.abs(predicted - table.bp_K).mean() < 5


def test_auto_follows_a_series_beyond_its_training_rows():
    carbons = np.tile(np.arange(2, 16), 3)
    smiles = ["C" * n + end for n, end in zip(carbons, np.repeat(["", "O", "N"], 14), strict=True)]
    values, names = featurize(smiles)
    y, known = 5.0 * carbons + np.repeat([0, 25, 12], 14), carbons <= 12
    predicted = Auto(columns=names).fit(values[known], y[known]).predict(values)
    assert (np.diff(predicted.reshape(3, 14)[:, 10:]) > 2).all()


@pytest.mark.parametrize("rows", [300, 3000, 12_000, 200_000])
def test_networks_are_used_from_medium_tables_on_and_only_if_installed(rows, monkeypatch):
    def members():
        return {member.name for weight, member in Auto()._compose(np.empty((rows, 0)), Y) if weight}

    assert FeatureSet.parse(Auto.features(rows)).names
    assert ("dnn" in members()) == (rows > auto.SMALL_ROWS)
    monkeypatch.setattr(auto, "installed_backend", lambda: None)
    assert members() in ({"gaussian-process", "xgboost"}, {"gaussian-process", "extra-trees"})


def test_auto_says_once_that_networks_are_missing(monkeypatch, caplog):
    monkeypatch.setattr(auto, "installed_backend", lambda: None)
    auto._mention_missing_networks.cache_clear()
    with caplog.at_level(logging.INFO, "qsprcore"):
        Auto().check()
        Auto().check()
    assert caplog.text.count("'dnn' extra") == 1


@pytest.mark.slow
def test_a_medium_table_blends_three_learners():
    wide = RANDOM.normal(size=(1500, 4))
    y = np.sin(2 * wide[:, 0]) + wide[:, 1]
    model = Auto().fit(wide[:1200], y[:1200])
    assert [member.name for member in model.members_] == ["gaussian-process", "xgboost", "dnn"]
    assert model.score(wide[1200:], y[1200:]) > 0.98
    assert model.importances()[:2].sum() > 0.7
