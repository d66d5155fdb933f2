"""Runs that released versions wrote must open for ever. Never write a `format-N` folder again."""

import json
import shutil
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest

import qsprcore
from qsprcore.registry import Published

HERE = Path(__file__).parent
FORMATS = sorted(HERE.glob("format-*"))


def named(path):
    return str(path.relative_to(HERE))


@pytest.mark.parametrize("folder", sorted(HERE.glob("format-*/run/*/model")), ids=named)
def test_a_stored_model_predicts_what_it_did(folder):
    model, screened = qsprcore.load(folder), pd.read_parquet(folder.parents[1] / "results")
    predicted = model.predict(screened.smiles)
    for key in ("pred", "lower", "upper", "in_domain"):
        stored = screened[f"bp_{folder.parent.name}_{key}"]
        np.testing.assert_allclose(predicted[f"bp_{key}"], stored, rtol=1e-5)


@pytest.mark.parametrize("stored", FORMATS, ids=named)
def test_a_stored_run_opens_whole(stored, qspr, tmp_path):
    folder = shutil.copytree(stored / "run", tmp_path / "run")
    run = qsprcore.Result(folder)
    assert len(run.results) == run.summary["rows"]
    for name, part in run.subruns.items():
        values = part.predictions[["predicted", "observed"]]
        values = np.log(values) if part.metrics["scale"] == "ln" else values
        errors = (values.predicted - values.observed).abs()
        assert errors.mean() == pytest.approx(part.metrics["cv"]["mae"]), name
    assert qspr("runs", "show", folder)[0] == 0
    for part in (folder, folder / "xgboost", folder / "mlr"):
        assert qspr("runs", "report", part)[0] == 0
        assert "</html>" in (part / "report.html").read_text("utf-8")


@pytest.mark.parametrize("stored", FORMATS, ids=named)
def test_a_stored_study_opens_in_optuna(stored, tmp_path):
    journal = shutil.copy(stored / "run/xgboost/study.journal", tmp_path)
    storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(journal))
    search = json.loads((stored / "run/xgboost/metrics.json").read_text())["search"]
    assert optuna.load_study(study_name=None, storage=storage).best_params == search["best"]


@pytest.mark.parametrize("stored", FORMATS, ids=named)
def test_a_stored_rollback_holds(stored, monkeypatch):
    monkeypatch.setenv("QSPR_MODELS", str(stored / "published"))
    assert (list(Published("bp").versions()), Published("bp").current()) == ([1, 2], 1)
    assert qsprcore.load("bp").predict("c1ccc2ccccc2c1").bp_pred[0] == pytest.approx(491, abs=30)
