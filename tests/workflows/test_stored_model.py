import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import qsprcore
from qsprcore import InputError
from qsprcore.features import rdkit_descriptors


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(Path(trained, "model"), tmp_path / "model")


def test_a_model_is_data_and_works_wherever_it_is_copied(trained, copy):
    assert {path.suffix for path in copy.iterdir()} == {".json", ".npz", ".parquet"}
    smiles = ["CCO", "c1ccccc1O"]
    pd.testing.assert_frame_equal(
        qsprcore.load(copy).predict(smiles), trained.model.predict(smiles)
    )


def test_hard_molecules_get_finite_predictions(trained):
    salt = "CCCCn1cc[n+](C)c1.F[P-](F)(F)(F)(F)F"
    rows = trained.model.predict(["C" * 200, salt, "NCC(=O)" * 40 + "O", "*CC*", "[H][H]"])
    assert np.isfinite(rows[["tm_pred", "tm_lower", "tm_upper"]]).all(axis=None)
    assert not rows.tm_in_domain.any()


def test_predict_keeps_the_index_and_takes_anything_empty(trained):
    rows = trained.model.predict(pd.Series(["OCC", None, "CCO"], index=[7, 8, 9]))
    assert rows.tm_pred[7] == rows.tm_pred[9]
    assert rows.error[8] == "empty SMILES"
    assert list(trained.model.predict([])) == list(rows)


def test_only_the_descriptors_in_use_are_computed(trained, monkeypatch):
    asked = []
    calculator = rdkit_descriptors.RDKitDescriptors.calculator
    monkeypatch.setattr(
        rdkit_descriptors.RDKitDescriptors,
        "calculator",
        lambda self, names: asked.extend(names) or calculator(self, names),
    )
    learner, columns = trained.model.fitted.learner, trained.model.fitted.columns
    asked.clear()
    trained.model.predict("CCO")
    split_on = {columns[i] for i in np.flatnonzero(learner.importances())}
    assert {f"rdkit_{name}" for name in asked} == {n for n in split_on if n.startswith("rdkit")}
    assert len(asked) < 150


@pytest.mark.parametrize("change", ["reordered", "removed", "altered"])
def test_another_rdkit_gives_the_same_predictions_or_a_refusal(trained, copy, monkeypatch, change):
    expected = trained.model.predict("CCO")
    used = next(n for n in trained.model.used_names if n.startswith("rdkit")).removeprefix("rdkit_")
    featurizer = rdkit_descriptors.RDKitDescriptors
    names, calculator = featurizer().descriptor_names(), featurizer.calculator
    if change == "altered":
        monkeypatch.setattr(
            featurizer,
            "calculator",
            lambda self, names: lambda mol: np.fromiter(calculator(self, names)(mol), float) + 1,
        )
    else:
        names = [name for name in names[::-1] if change == "reordered" or name != used]
        monkeypatch.setattr(featurizer, "descriptor_names", lambda self: names)
    if change == "reordered":
        pd.testing.assert_frame_equal(qsprcore.load(copy).predict("CCO"), expected)
    else:
        with pytest.raises(InputError, match=f"(?s){used}.*trained with RDKit"):
            qsprcore.load(copy)


@pytest.mark.parametrize("file", ["model.json", "arrays.npz", "training.parquet"])
def test_a_damaged_model_is_refused(copy, file):
    (copy / file).write_bytes((copy / file).read_bytes()[:100])
    with pytest.raises(InputError, match="damaged"):
        qsprcore.load(copy)


def test_a_newer_format_is_refused(copy):
    description = json.loads((copy / "model.json").read_text())
    (copy / "model.json").write_text(json.dumps(description | {"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade qsprcore"):
        qsprcore.load(copy)


def test_predict_takes_a_file(trained, tmp_path):
    path = tmp_path / "two.csv"
    path.write_text("acid,ester\nCC(=O)O,CC(=O)OC\n")
    for given in (path, str(path)):
        pd.testing.assert_frame_equal(
            trained.model.predict(given, column="ester"), trained.model.predict("CC(=O)OC")
        )
    assert trained.model.predict(np.nan).error.tolist() == ["empty SMILES"]


def test_neighbours_tell_aromatic_hydrocarbons_apart():
    model = qsprcore.load(Path(__file__).parents[1] / "stored/format-1/run/mlr")
    same, other = model.neighbours.nearest("c1ccc2cc3ccccc3cc2c1", 2)
    assert (same.smiles, same.similarity) == ("c1ccc2cc3ccccc3cc2c1", 1)
    assert other.smiles == "c1ccc2cc3cc4ccccc4cc3cc2c1"
    assert other.similarity < 1
