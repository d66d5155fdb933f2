import ctypes
import json
import pickle
import sys
import time
from dataclasses import replace
from pathlib import Path

import cloudpickle
import pandas as pd
import pyarrow.parquet as pq
import pytest

import qsprcore
from qsprcore import InputError
from qsprcore.features.composition import Composition
from qsprcore.features.sets import FeatureSet
from qsprcore.paths import bundled
from qsprcore.tables import open_table

COLUMNS = ["tm_pred", "tm_lower", "tm_upper", "tm_in_domain", "tm_domain_reason", "error"]
BAD = "C(C)(C)(C)(C)C"


@pytest.fixture(scope="module")
def quick(train):
    return train()


@pytest.fixture(scope="module")
def library():
    return pd.read_csv(bundled("datasets") / "organics_20k.csv", nrows=1000)


def test_a_screen_equals_predict_row_for_row(screen, trained, library):
    result = screen(library[:300], trained, top=5, lowest=True, csv=True)
    rows = pd.read_parquet(Path(result, "results"))
    assert list(rows) == ["row", "cas", "smiles", *COLUMNS]
    assert rows.row.tolist() == list(range(300))
    pd.testing.assert_frame_equal(rows[COLUMNS], trained.model.predict(library[:300])[COLUMNS])
    assert result.top.row.tolist() == rows.nsmallest(5, "tm_pred").row.tolist()
    assert result.summary["estimates"]["tm"]["in_domain"] == rows.tm_in_domain.sum()
    assert pd.read_csv(Path(result, "results.csv")).cas.tolist() == rows.cas.tolist()
    metadata = pq.read_schema(next(Path(result, "results").iterdir())).metadata
    assert json.loads(metadata[b"qsprcore"])["units"] == {"tm": "K"}


@pytest.mark.parametrize(
    "cells",
    [["CCO"], ["CCO"] * 256 + [BAD], [BAD] * 256 + ["CCO"], ["CCO", "CC O", "", "C1CC(", "CCN"]],
    ids=["one row", "one more than a chunk", "a chunk with no valid row", "mixed"],
)
def test_every_row_comes_back_with_one_schema(screen, quick, cells):
    result = screen(pd.DataFrame({"id": range(len(cells)), "smiles": cells}), quick)
    rows = result.results
    assert rows.smiles.tolist() == cells
    assert rows.error.isna().tolist() == [cell in ("CCO", "CCN") for cell in cells]
    assert (rows.tm_pred.isna() == rows.error.notna()).all()
    assert len({pq.read_schema(part) for part in Path(result, "results").iterdir()}) == 1


def test_the_inputs_columns_come_back_as_typed_and_none_is_overwritten(screen, quick, tmp_path):
    path = tmp_path / "library.csv"
    path.write_text("row,error,tm_pred,input_row,smiles\n007,1E5,NA,x,CCO\n")
    row = screen(path, quick).results.iloc[0]
    kept = row[["input_input_row", "input_error", "input_tm_pred", "input_row", "row"]]
    assert kept.tolist() == ["007", "1E5", "NA", "x", 0]


def test_workers_read_many_text_files_in_order(screen, quick, library, tmp_path):
    library[:300].to_csv(tmp_path / "a.csv.gz", index=False)
    library[300:301][["smiles", "cas"]].to_csv(tmp_path / "b.csv", index=False, sep=";")
    library[301:].to_csv(tmp_path / "c.csv", index=False, lineterminator="\n\n")
    pd.testing.assert_frame_equal(screen(tmp_path, quick).results, screen(library, quick).results)
    table = open_table(tmp_path)
    table.survey(lambda function, items: list(map(function, items)))
    assert all(len(pickle.dumps(chunk)) < 2000 for chunk in table.chunks(500))


def test_no_usable_row_is_an_error(screen, quick, library):
    with pytest.raises(InputError, match="Does 'cas' hold the SMILES"):
        screen(library[:5], quick, smiles="cas")


def test_several_models_and_derived_columns(screen, quick, train):
    choosy = train(elements="C,O")
    derive = ["tg-from-tm:tm", "viscosity:model=tg_from_tm:temperature=250", "tg-composition"]
    table = pd.DataFrame({"smiles": ["CCCCO", "CCCl", "?"]})
    result = screen(table, [quick, choosy.model], derive=derive, rank_by="tg_from_tm")
    rows = result.results
    assert rows.tm_pred.notna().tolist() == [True, True, False]
    assert rows.tm_2_pred.notna().tolist() == [True, False, False]
    assert rows.error[1] == "element filter: it holds Cl (model tm_2)"
    assert rows.tg_from_tm_upper[0] == pytest.approx(0.70085 * rows.tm_upper[0])
    assert rows.tg_composition_pred.notna().tolist() == [True, False, False]
    assert sum(result.summary["phases"]["tg_from_tm_phase"].values()) == len(result.top) == 2


class Treacherous(Composition):
    seconds = 2

    def compute(self, molecules, names):
        if "[Xe]" in molecules.texts:
            ctypes.string_at(0)
        if "[Kr]" in molecules.texts:
            time.sleep(600)
        if "[Ar]" in molecules.texts:
            time.sleep(0.5)
        return super().compute(molecules, names)


def test_a_crash_a_hang_and_a_slow_first_chunk_touch_no_other_row(screen, quick, library):
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    model = replace(quick.model, features=FeatureSet({"composition": Treacherous()}, {}))
    library = library.copy()
    library.loc[[0, 300, 999], "smiles"] = ["[Ar]", "[Xe]", "[Kr]"]
    rows = screen(library, model).results
    assert rows.error.dropna().index.tolist() == [300, 999]
    assert "crashed" in rows.error[300]
    assert "time limit" in rows.error[999]
    expected = quick.model.predict(library).tm_pred.drop([300, 999])
    pd.testing.assert_series_equal(rows.tm_pred.dropna(), expected)


def test_a_job_trains_sub_runs_and_screens_with_them(warm_cluster, melting_points, tmp_path):
    common = {"data": melting_points, "target": "tm_K", "features": "composition", "model": "mlr"}
    job = {
        "train": common,
        "subruns": {"a": {"name": "a"}, "b": {"name": "y", "model": "krr"}, "c": {"name": "y"}},
        "screen": {"library": melting_points[:5]},
    }
    result = qsprcore.run(job, out=tmp_path)
    for name, column in {"a": "a_pred", "b": "y_b_pred", "c": "y_c_pred"}.items():
        expected = result.subruns[name].model.predict(melting_points[:5]).filter(like="_pred")
        assert result.results[column].tolist() == expected.squeeze().tolist()
    with pytest.raises(InputError, match="Name one of: a, b, c"):
        qsprcore.load(result)


def test_a_screen_can_name_the_main_sub_run_and_list_no_hits(
    warm_cluster, melting_points, tmp_path
):
    common = {"data": melting_points, "target": "tm_K", "features": "composition", "model": "mlr"}
    job = {
        "main": "a",
        "train": common,
        "subruns": {"a": {"name": "a"}},
        "screen": {"library": melting_points[:5], "models": "a", "derive": "tg-composition"},
    }
    result = qsprcore.run(job, top=0, out=tmp_path)
    assert (result.results.a_pred.count(), len(result.top)) == (5, 0)
    assert "top" not in job["screen"]


def test_a_temperature_in_celsius_is_refused(screen, quick, library):
    with pytest.raises(InputError, match=r"For 25 C, give 298\.15"):
        screen(library[:5], quick, derive="viscosity:temperature=25")
