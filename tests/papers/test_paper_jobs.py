"""Each bundled job of a classical paper reaches that paper's quality."""

import pytest

import qsprcore

pytestmark = pytest.mark.slow


def test_pah_boiling_points(tmp_path):
    run = qsprcore.run("pah-boiling-point", out=tmp_path)
    assert run.metrics["linear"]["q2_loo"] >= 0.998
    assert run.metrics["linear"]["rmse"] <= 4.76
    assert run.metrics["cv"]["rmse"] <= 7
    assert set(run.subruns) == {"random", "response", "pca"}
    assert all(split.metrics["test"]["q2_f2"] > 0.99 for split in run.subruns.values())
    screened = run.results
    assert len(screened) == screened.bp_leverage.count() == 57
    assert 0 < screened.bp_in_domain.sum() < 57
    assert not run.model.predict("CCO").bp_in_domain[0]


def test_heat_of_vaporization_and_polymers(tmp_path):
    run = qsprcore.run("polymer-hildebrand", out=tmp_path)
    assert run.metrics["folds"] == 61
    for name in ("mlr", "paper-mlr"):
        scores = run.metrics["models"][name]
        assert scores["cv"]["mae"] <= 3.6
        assert (scores["test"]["n"], scores["test_with_overlap"]["n"]) == (9, 16)
    styrene = run.results.set_index("polymer").loc["polystyrene"]
    assert styrene.polymer_hildebrand_pred == pytest.approx(18.3, abs=1.5)
    assert styrene.mixes_with_toluene and not styrene.mixes_with_methanol


def test_pyridinium_melting_points(tmp_path, mirror):
    run = qsprcore.run("pyridinium-trees", out=tmp_path)
    assert run.metrics["cv"]["r2"] >= 0.65
    assert run.metrics["test"]["n"] == 9
    models = run.subruns["paper"].metrics["models"]
    assert models["paper-four-trees"]["cv"]["r2"] > max(0.75, models["four-trees"]["cv"]["r2"])


def test_thermal_conductivity(tmp_path):
    run = qsprcore.run("thermal-conductivity", out=tmp_path)
    assert run.metrics["cv"]["r2"] >= 0.70
    for name in ("paper-mlr", "paper-svr"):
        scores = run.subruns["paper"].metrics["models"][name]
        assert min(scores["cv"]["r2"], scores["test"]["r2"]) > 0.5
    assert run.model.predict("Cc1ccccc1").k_pred[0] == pytest.approx(0.133, rel=0.1)
