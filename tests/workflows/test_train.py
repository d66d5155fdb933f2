import json

import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error, r2_score
from xgboost import XGBRegressor

import qsprcore
from qsprcore import InputError
from qsprcore.features import FEATURIZERS


def test_the_scores_are_those_of_the_out_of_fold_rows(trained):
    rows, cv = trained.predictions, trained.metrics["cv"]
    assert cv["n"] == len(rows) == 150
    assert cv["mae"] == pytest.approx(mean_absolute_error(rows.observed, rows.predicted))
    assert cv["r2"] == pytest.approx(r2_score(rows.observed, rows.predicted))
    assert cv["coverage"] == rows.observed.between(rows.lower, rows.upper).mean() > 0.85
    assert cv["mae"] < 0.8 * trained.metrics["mean_baseline"]["cv"]["mae"]
    assert trained.record["status"] == "done"
    assert trained.model.unit == "K"


def test_a_fold_equals_plain_xgboost_on_the_other_folds(train):
    result = train()
    rows = result.predictions.sort_values("smiles")
    featurizer = FEATURIZERS["composition"]()
    X = pd.DataFrame(featurizer.transform(rows.smiles), columns=featurizer.get_feature_names_out())
    X = X.fillna(X[(rows.fold != 0).to_numpy()].quantile(0.5, interpolation="lower"))
    X, inside = X[result.model.fitted.columns].to_numpy(), (rows.fold == 0).to_numpy()
    oracle = XGBRegressor(**result.model.fitted.learner.get_params() | {"max_bin": 32}, n_jobs=1)
    expected = oracle.fit(X[~inside], rows.observed[~inside]).predict(X[inside])
    np.testing.assert_allclose(rows.predicted[inside], expected, rtol=1e-6)


def test_cleaning(train, melting_points, tmp_path):
    extra = """\
a;OCC;120-122
b;CCO;125
c;C[C@H](O)CCCCCCBr;78,5
d;C[C@@H](O)CCCCCCBr;~95
e;CCCC[n+]1ccccc1.[Cl-];400 to 402
f;CCCC[n+]1ccccc1.[Br-];380
g;C1CC(;300
h;CCCCCCCCCl;>300
i;CCCCCCCCBr;dec.
j;CCCCCCCCI;-20
k;;300
"""
    others = melting_points[melting_points.smiles != "CCO"].head(30)
    path = tmp_path / "messy.csv"
    path.write_text(
        "id;Smiles;tm_K\n" + extra + others.to_csv(sep=";", decimal=",", index=False, header=False)
    )
    result = train(path, folds=10)
    rows = result.predictions.set_index("row")
    assert rows.observed[[0, 2, 3, 4, 5]].tolist() == [123, 78.5, 95, 401, 380]
    assert (rows.replicates[0], rows.spread[0]) == (2, pytest.approx(np.std([121, 125], ddof=1)))
    assert rows.fold[2] == rows.fold[3]
    assert result.rejected.row.tolist() == [6, 7, 8, 9, 10]
    assert result.metrics["data"]["rejected"] == {
        "target": 3,
        "invalid SMILES": 1,
        "empty SMILES": 1,
    }


def test_the_order_of_the_rows_changes_nothing(train, melting_points):
    assert train(melting_points[::-1]).metrics["cv"] == train().metrics["cv"]


def test_test_rows_that_occur_in_training_are_left_out(train, melting_points):
    result = train(melting_points[:100], test=melting_points[90:], folds=0)
    assert result.metrics["test"]["n"] == 50
    assert result.metrics["data"]["test_rejected"] == {"in training": 10}
    assert "cv" not in result.metrics
    assert len(result.model.training) == 100
    predicted = result.model.predict(melting_points[100:])
    expected = mean_absolute_error(melting_points.tm_K[100:], predicted.tm_pred)
    assert result.metrics["test"]["mae"] == pytest.approx(expected)


def test_own_columns_are_features_and_keep_rows_apart(train, melting_points):
    table = pd.concat([melting_points[:40].assign(T=t) for t in (280, 320)], ignore_index=True)
    result = train(table.assign(y=table["T"] * 2.0), "y", features="composition,T", model="mlr")
    assert result.metrics["cv"]["n"] == 80
    assert result.predictions.groupby("smiles").fold.nunique().max() == 1
    new = result.model.predict(pd.DataFrame({"smiles": table.smiles[0], "T": ["300", "900", "?!"]}))
    assert new.tm_pred[0] == pytest.approx(600)
    assert new.tm_domain_reason[1].startswith("column: T is 900")
    assert "T" in new.error[2]
    with pytest.raises(InputError, match="needs a column called 'T'"):
        result.model.predict("CCO")


def test_a_column_can_be_added_to_the_default_features(train, melting_points):
    table = melting_points[:40].assign(T=range(40))
    default, added = (train(table, features=f).model.fitted.columns for f in ("auto", "auto,T"))
    assert any(name.startswith("topology_") for name in default)
    assert set(added) == {*default, "column_T"}


def test_a_log_target_comes_back_in_the_users_unit(train, melting_points):
    result = train(transform="ln")
    rows, new = result.predictions, result.model.predict(melting_points)
    assert result.metrics["scale"] == "ln"
    assert result.metrics["cv"]["mae"] == pytest.approx(
        np.abs(np.log(rows.predicted / rows.observed)).mean()
    )
    assert (new.tm_pred - melting_points.tm_K).abs().mean() < 50
    np.testing.assert_allclose(new.tm_upper / new.tm_pred, new.tm_pred / new.tm_lower)


def test_filters_are_stored_and_applied_in_prediction(train):
    model = train(elements="C,N,O", strip_salts=True).model
    new = model.predict(["CCN", "CC[NH3+].[Cl-]", "CCCl"])
    assert new.tm_pred[0] == new.tm_pred[1]
    assert new.error[2] == "element filter: it holds Cl"
    acid, salt = model.predict(["CCCCCCCCC(=O)O", "CCCCCCCCC(=O)[O-].C[NH3+]"]).tm_pred
    assert acid == salt


def test_comparison_with_a_baseline_that_covers_some_rows(train):
    compare = {"linear": {"model": "mlr", "select": "correlation"}}
    result = train(compare=compare, baseline="tg-composition", repeats=2, holdout=0.2, scrambles=3)
    models = result.metrics["models"]
    assert list(models) == ["xgboost", "linear", "tg-composition"]
    assert models["xgboost"]["cv"]["mae"] == result.metrics["cv"]["mae"]
    assert models["linear"]["cv_common"]["n"] == models["tg-composition"]["cv"]["n"] < 120
    assert (len(result.predictions), models["linear"]["test"]["n"]) == (240, 30)
    assert all(one["q2"] < 0.2 for one in result.metrics["scrambled"])


def test_a_search_is_recorded_for_optuna(train):
    result = train(params={"max_depth": "1..4", "n_estimators": [5, 40]}, trials=6, folds=2)
    search, trials = result.metrics["search"], result.trials
    assert trials.groupby("outer_fold", dropna=False).trial.nunique().tolist() == [6, 6, 6]
    assert search["gain"] == result.metrics["untuned"]["cv"]["mae"] - result.metrics["cv"]["mae"]
    assert result.model.fitted.learner.max_depth == search["best"]["max_depth"]
    backend = optuna.storages.journal.JournalFileBackend(f"{result.folder}/study.journal")
    study = optuna.load_study(study_name=None, storage=optuna.storages.JournalStorage(backend))
    assert (study.best_params, study.best_value) == (search["best"], search["best_loss"])


def test_the_same_command_is_done_and_another_is_refused(train, melting_points, tmp_path):
    train(out=tmp_path)
    written = (tmp_path / "metrics.json").stat().st_mtime_ns
    train(out=tmp_path)
    assert (tmp_path / "metrics.json").stat().st_mtime_ns == written
    with pytest.raises(InputError, match="seed was 0 and is now 1"):
        train(out=tmp_path, seed=1)
    with pytest.raises(InputError, match="input data has changed"):
        train(melting_points[1:], out=tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "tm"}, "Unknown column 'tm'"),
        ({"target": None}, "--target"),
        ({"target": "smiles"}, "no usable number"),
        ({"features": "tm_K"}, "cannot also be a feature"),
        ({"model": "xgbost"}, "Did you mean 'xgboost'"),
        ({"params": {"depth": 3}}, "Did you mean 'max_depth'"),
        ({"params": {"subsample": [0.5, 7]}}, "subsample"),
        ({"params": {"max_depth": "2..5"}, "search": "grid"}, "lists of values"),
        ({"select": "best"}, "Unknown selector"),
        ({"model": "auto", "params": {"max_depth": 3}}, "such as --model xgboost"),
        ({"features": "morgan:size=1e3"}, "morgan takes"),
        ({"folds": "loo", "repeats": 2}, "drawn at random"),
        ({"data": "pah-bp", "target": None, "unit": "C"}, "pah-bp is in K"),
        ({"split": "column:lab"}, "Unknown column 'lab'"),
    ],
)
def test_mistakes_are_found_before_a_run_starts(train, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        train(**options, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_unusable_data_names_the_cause(train, melting_points):
    with pytest.raises(InputError, match="Does 'cas' hold the SMILES"):
        train(smiles="cas")
    with pytest.raises(InputError, match="at least 10 structures and has 4"):
        train(melting_points[:4])
    with pytest.raises(InputError, match="can hold back only 6 rows"):
        train(melting_points[:12], folds=0)
    with pytest.raises(InputError, match=r"mass filter: \S+ g/mol is above 1\."):
        train(max_mass=1)
    with pytest.raises(InputError, match="'D' varies by only"):
        train(melting_points.assign(D=melting_points.tm_K * 1e-12), features="composition,D")
    with pytest.raises(InputError, match="no GPU worker"):
        train(gpu=True)


def test_the_papers_298_structures(train, mirror):
    result = train("tg-measured", None, features="mol2vec", name=None)
    assert (result.metrics["cv"]["n"], result.model.name, result.model.unit) == (298, "tg", "K")


def test_own_vectors_from_embed_to_prediction(train, melting_points, tmp_path):
    vectors = qsprcore.embed(melting_points, dimensions=16, epochs=20, out=tmp_path / "vectors")
    result = train(features=f"mol2vec:{vectors.folder}")
    vectors.folder.remove("vectors.npz")
    assert result.metrics["cv"]["r2"] > 0.1
    assert qsprcore.load(result).predict("CC[Se]C").tm_pred.notna().all()


def test_featurize_writes_one_row_for_each(warm_cluster, tmp_path):
    table = pd.DataFrame({"smiles": ["OCC", "?", "CCCl"]})
    rows = qsprcore.featurize(table, "composition", elements="C,O", out=tmp_path).results
    assert rows.loc[0, ["canonical_smiles", "composition_H"]].tolist() == ["CCO", 6]
    assert rows.composition_H.isna().tolist() == rows.error.notna().tolist() == [False, True, True]
    assert json.loads((tmp_path / "run.json").read_text())["rows"] == {"results": 3, "errors": 2}


@pytest.mark.parametrize("model", ["xgboost", "mlr", "auto"])
def test_a_condition_that_never_varied_still_bounds_the_domain(train, melting_points, model):
    fitted = train(melting_points[:40].assign(T=298), features="composition,T", model=model).model
    new = fitted.predict(pd.DataFrame({"smiles": melting_points.smiles[0], "T": [298, 500]}))
    assert new.tm_pred.notna().all()
    assert new.tm_in_domain.tolist() == [True, False]


def test_a_test_data_set_brings_its_own_unit_and_smiles_column(train, melting_points):
    table = pd.DataFrame({"structure": melting_points.smiles, "y": melting_points.tm_K - 273.15})
    with pytest.raises(InputError, match="Give the training table's with --unit"):
        train(table, "y", test="pyridinium-new9")
    observed = [
        train(table, "y", unit=unit, smiles="structure", test="pyridinium-new9")
        .table("test_predictions")["observed"]
        .to_numpy()
        for unit in ("C", "K")
    ]
    np.testing.assert_allclose(observed[0] + 273.15, observed[1])


def test_a_split_by_column_does_not_depend_on_the_order_of_the_rows(train, melting_points):
    table = melting_points[:60].assign(lab=list("abcdef") * 10)
    table = pd.concat([table, table[:20].assign(lab="c")])
    forward, backward = (train(rows, split="column:lab") for rows in (table, table[::-1]))
    assert forward.metrics["cv"] == backward.metrics["cv"]


def test_extra_trees_can_sample_rows_and_a_tiny_hold_out_keeps_one(train):
    result = train(model="extra-trees", params={"max_samples": 0.5}, holdout=0.001)
    assert result.metrics["test"]["n"] == 1
