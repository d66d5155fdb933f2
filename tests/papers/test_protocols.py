"""What the papers' jobs need of a run, on small models."""

import numpy as np
import pandas as pd
import pytest

import qsprcore
from qsprcore.errors import InputError
from qsprcore.jobs import make_job
from qsprcore.models import LEARNERS
from qsprcore.selection import SELECTORS

TWO = ["composition_C", "rdkit_TPSA"]


@pytest.fixture(scope="module")
def run(warm_cluster, tmp_path_factory):
    job = {
        "main": "full",
        "train": {"data": "hvap-train", "features": TWO, "model": "mlr"},
        "subruns": {"full": {"test": "hvap-repeat-units"}, "split": {"holdout": 0.3}},
        "screen": {"library": "hvap-repeat-units"},
    }
    return qsprcore.run(job, out=tmp_path_factory.mktemp("run"))


def test_the_main_sub_run_is_the_runs_own_and_screens_alone(run):
    assert run.metrics["cv"]["n"] == 61
    assert {name: own.metrics["cv"]["n"] for name, own in run.subruns.items()} == {"split": 43}
    assert list(run.summary["estimates"]) == ["hvap"]
    with pytest.raises(InputError, match="Unknown main sub-run 'b'"):
        make_job({"main": "b", "subruns": {"a": {"data": "pah-bp"}}})


def test_a_test_table_is_scored_with_and_without_its_overlap(run):
    rows, scores = run.results, run.metrics["models"]["mlr"]
    errors = (rows.hvap_pred - rows.hvap_kJ_mol.astype(float)).abs()
    assert (scores["test"]["n"], scores["test_with_overlap"]["n"]) == (9, 16)
    assert scores["test_with_overlap"]["mae"] == pytest.approx(errors.mean())
    assert scores["test"]["mae"] == pytest.approx(errors[rows.in_train == "False"].mean())


def test_descriptors_can_be_named_one_by_one(run, tmp_path):
    assert sorted(run.model.fitted.columns) == TWO
    ethanol = pd.DataFrame({"smiles": ["CCO"]})
    found = qsprcore.featurize(ethanol, TWO, out=tmp_path).results.filter(regex="^(comp|rdkit)")
    assert found.iloc[0].to_dict() == pytest.approx({"composition_C": 2, "rdkit_TPSA": 20.23})
    with pytest.raises(InputError, match="Did you mean 'rdkit_TPSA'"):
        qsprcore.featurize(ethanol, "rdkit_TPSa")


def test_the_tree_selector_keeps_the_columns_of_the_ensemble():
    random = np.random.default_rng(0)
    y = random.normal(size=100)
    X = y[:, None] + random.normal(0, 0.5, (100, 40))
    one, three = (SELECTORS["tree"](n_trees=n).fit(X, y).columns_ for n in (1, 3))
    used = LEARNERS["tree-ensemble"](n_trees=3).fit(X, y).used_columns()
    assert set(one) < set(three) == set(np.flatnonzero(used))
