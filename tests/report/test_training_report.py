import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from qsprcore.derived.glass import tg_from_composition
from qsprcore.errors import InputError
from qsprcore.report import write_report
from qsprcore.results import Result


@pytest.fixture(scope="module")
def train(run, melting_points):
    def trained(data=melting_points, **options):
        usual = {"target": "tm_K", "name": "tm", "features": "composition", "model": "tree"}
        return run(train={"data": data, **usual, **options})

    return trained


@pytest.fixture(scope="module")
def searched(train):
    return train(
        model="tree-ensemble",
        params={"n_trees": [1, 2, 3], "min_samples_leaf": [3, 7]},
        inner_folds=2,
        folds=3,
        scrambles=3,
        baseline="tg-composition",
        series=True,
    )


def test_the_verdict_comes_first_and_quotes_the_runs_own_figures(searched, page):
    text, rows = page(searched).text, searched.predictions
    mae = (rows.observed - rows.predicted).abs().mean()
    covered = rows.observed.between(rows.lower, rows.upper).mean()
    assert f"off by about {mae:.1f} K" in text
    assert f"contained {covered:.0%} of {len(rows)} measurements" in text
    places = [text.index("Verdict"), *(text.index(f"OECD principle {n}") for n in range(1, 6))]
    assert places == sorted(places)
    assert "running" not in text


def test_the_largest_error_is_drawn_and_axes_have_units(searched, page):
    images, rows = page(searched).images, searched.predictions
    assert rows.smiles[(rows.observed - rows.predicted).abs().idxmax()] in images
    assert "Measured tm (K)" in images["Predicted against measured values"]


def test_sections_fit_the_learner(searched, page):
    text = page(searched).text
    for section in ("What mattered", "Error against ensemble size", "In 3 shuffles", "All struct"):
        assert section in text
    for section in ("Williams plot", "The equation", "The map"):
        assert section not in text


def test_series_are_the_models_predictions_of_true_homologues(searched, page):
    series = searched.table("series").to_pandas()
    assert np.array_equal(series.predicted, searched.model.predict(series.smiles).tm_pred)
    formulas = [CalcMolFormula(Chem.MolFromSmiles(smiles)) for smiles in series.smiles]
    assert [int(re.match(r"C(\d*)", f)[1] or 1) for f in formulas] == list(series.carbons)
    glycerol = series.query("series == 'triols' and carbons == 3").squeeze()
    assert Chem.CanonSmiles(glycerol.smiles) == "OCC(O)CO"
    assert glycerol.baseline == tg_from_composition([{"C": 3, "H": 8, "O": 3}])[0]
    known = searched.predictions.set_index("smiles").observed
    expected = known.reindex(series.smiles.map(Chem.CanonSmiles))
    assert np.array_equal(series.observed, expected, equal_nan=True)
    assert sum("carbon number" in alt for alt in page(searched).images) == 4


def test_series_are_refused_for_a_model_of_input_columns(train, melting_points):
    with pytest.raises(InputError, match="series needs"):
        train(melting_points.assign(t=1.0), features="composition,t", series=True)


def test_the_qmrf_is_filled_and_leaves_the_authors_fields_open(searched, page):
    text = page(searched, "qmrf.html").text
    assert "3.4 Endpoint units K " in text
    assert f"R² {searched.metrics['cv']['r2']:.3f}" in text.partition("6.9 ")[2]
    assert "8.1 Mechanistic basis of the model To be completed by the author" in text


def test_it_is_rebuilt_identically_without_the_model(searched, qspr, tmp_path):
    original = Path(searched)
    ignored = shutil.ignore_patterns("model", "*.html")
    copy = shutil.copytree(original, tmp_path / original.name, ignore=ignored)
    assert qspr("runs", "report", copy)[0] == 0
    for name in ("report.html", "qmrf.html"):
        assert (copy / name).read_bytes() == (original / name).read_bytes()


def test_an_unfinished_run_has_no_report(searched, qspr, tmp_path):
    (tmp_path / "run.json").write_text(json.dumps(searched.record | {"status": "failed"}))
    status, _, message = qspr("runs", "report", tmp_path)
    assert status == 2
    assert "Only a finished run" in message


def test_a_few_rows_of_noise_without_folds_or_unit_are_warned_of(train, page, melting_points):
    data = melting_points[:18].assign(y=np.random.default_rng(0).normal(size=18))
    text = page(train(data, target="y", model="mlr", folds=0)).text
    for warning in ("not clearly better", "rest on only 9", "unit of the", "Chance correlations"):
        assert warning in text
    assert "Cross-validation" not in text


def test_a_log_scale_is_named_and_its_error_is_a_factor(train, page):
    result = train(model="cpg", params={"cycles": 3}, transform="ln", holdout=0.1, repeats=2)
    report = page(result)
    assert f"a factor of {np.exp(result.metrics['cv']['mae']):.2f}" in report.text
    assert "Measured tm, in ln(K)" in report.images["Predicted against measured values"]
    assert "The output map of the network" in report.images
    assert "--scrambles 20" in report.text
    shuffled = result.folder.read_json("details.json")["importance"]["columns"]
    assert set(shuffled) == set(result.model.used_names)


def test_a_failure_to_draw_loses_nothing(train, monkeypatch, caplog, page):
    with monkeypatch.context() as patch:
        patch.setattr("qsprcore.report.plots.canvas.finish", lambda *_: 1 / 0)
        patch.setattr("qsprcore.workflows.model_details.outline", lambda *_: 1 / 0)
        result = train(folds=2)
    assert result.record["status"] == "done"
    assert result.model.predict("CCO").tm_pred.notna().all()
    assert "Could not write report.html" in caplog.text
    write_report(Result(result.folder))
    assert "Expect a new prediction" in page(result).text


def test_the_default_model_names_its_members(train, page, melting_points):
    result = train(melting_points[:30], model="auto", folds=0)
    text, weights = page(result).text, result.model.fitted.learner.weights_
    assert all(f"{weight:.0%} from " in text for weight in weights)
