"""The polymer line and the miscibility table, through real screens."""

import numpy as np
import pandas as pd
import pytest

import qsprcore
from qsprcore.errors import InputError
from qsprcore.paths import bundled

FROM_COLUMN = "polymer-hildebrand:hvap=hvap_kJ_mol:temperature=boiling"


@pytest.fixture(scope="module")
def elements():
    table = pd.read_csv(bundled("datasets") / "hvap_repeat_units.csv")
    table["delta"] = np.sqrt((1e3 * table.hvap_kJ_mol - 8.314463 * table.tb_K) / table.vm_cm3_mol)
    return table


@pytest.fixture
def screen(warm_cluster, tmp_path, elements):
    def run(*derive, library=elements, model=None):
        return qsprcore.screen(library, model, derive=list(derive), out=tmp_path / "run")

    return run


@pytest.fixture
def written(tmp_path):
    def write(table):
        pd.DataFrame(table).to_csv(tmp_path / "table.csv", index=False)
        return tmp_path / "table.csv"

    return write


def test_known_polymers_and_their_solvents(screen, elements):
    run = screen(FROM_COLUMN, "miscibility")
    found = run.results.set_index("polymer")
    assert found.polymer_hildebrand_pred.to_numpy() == pytest.approx(1.514 * elements.delta - 5.993)
    assert found.polymer_hildebrand_in_domain.all()
    styrene = found.loc["polystyrene"]
    assert styrene.mixes_with_toluene and styrene.mixes_with_chloroform
    assert not (styrene.mixes_with_hexane or styrene.mixes_with_methanol)
    solvents = pd.Series(run.summary["derived"]["miscibility"]["solvents"])
    handbook = {"hexane": 14.9, "toluene": 18.2, "chloroform": 19.0, "water": 47.9}
    assert solvents[list(handbook)].to_dict() == pytest.approx(handbook, abs=0.15)
    gaps = (solvents - styrene.polymer_hildebrand_pred).abs().sort_values()
    assert styrene.solvents.split("; ") == list(gaps[gaps < 2].index)


def test_a_bad_row_is_null_and_an_extreme_one_out_of_domain(screen):
    polar, large = "OCC(O)CO", "CCCCCCCCCCCCO"
    library = pd.DataFrame({"smiles": [polar, large, "C1CC(", "*CC*"], "hvap_kJ_mol": 61.0})
    found = screen(FROM_COLUMN, "miscibility", library=library).results
    assert found.polymer_hildebrand_in_domain.tolist() == [False, False, None, None]
    assert found.solvents.isna().tolist() == [False, False, True, True]
    assert found.mixes_with_water.isna().tolist() == [False, False, True, True]


def test_the_line_is_refitted_to_measured_polymers(screen, elements, written):
    noise = np.random.default_rng(0).normal(0, 0.3, len(elements))
    measured = elements.assign(mine=2 * elements.delta - 9 + noise)
    measured.loc[0, "mine"], measured.loc[1, "smiles"] = None, "*CC*"
    spec = f"{FROM_COLUMN}:measured={written(measured)}:delta=mine"
    run = screen(spec)
    slope, intercept = np.polyfit(measured.delta[2:], measured.mine[2:], 1)
    line = run.summary["derived"]["polymer-hildebrand"]
    assert (line["n"], line["left_out"], line["slope"]) == (14, 1, pytest.approx(slope))
    expected = slope * elements.delta + intercept
    assert run.results.polymer_hildebrand_pred.to_numpy() == pytest.approx(expected)
    written(measured[:10])
    with pytest.raises(InputError, match="measured polymers"):
        screen(spec)


def test_a_refit_goes_through_the_screens_model(screen, elements, written, tmp_path):
    options = {"features": "rdkit", "model": "krr", "folds": 0, "out": tmp_path / "model"}
    model = qsprcore.train("hvap-train", **options)
    measured = written({"smiles": elements.smiles, "hildebrand_MPa05": elements.delta})
    library = elements[["smiles"]]
    spec = f"polymer-hildebrand:temperature=boiling:measured={measured}"
    found = screen(spec, library=library, model=model).results
    line = np.polyfit(found.hildebrand_pred, elements.delta, 1)
    expected = np.polyval(line, found.hildebrand_pred)
    assert found.polymer_hildebrand_pred.to_numpy() == pytest.approx(expected)
    assert (found.polymer_hildebrand_lower < found.polymer_hildebrand_pred).all()
    assert not (found.polymer_hildebrand_in_domain & ~found.hvap_in_domain).any()


def test_a_users_solvents(screen, written):
    solvents = written({"smiles": ["Cc1ccccc1", "CO"], "hvap_298_kJ_mol": [38.01, 37.43]})
    run = screen(FROM_COLUMN, f"miscibility:solvents={solvents}:limit=1")
    assert run.results.set_index("polymer").solvents["polystyrene"] == "Cc1ccccc1"
    assert run.summary["derived"]["miscibility"]["notes"]["CO"] == "molar volume estimated"


@pytest.mark.parametrize(
    ("derive", "message"),
    [
        ([f"{FROM_COLUMN}:temperature=298"], "only for temperature=boiling"),
        ([f"{FROM_COLUMN}:measured=TABLE"], "at least 4 different"),
        (["miscibility"], "needs a Hildebrand parameter"),
        ([FROM_COLUMN, "miscibility:limit=0"], "limit above 0"),
        ([FROM_COLUMN, "miscibility:solvents=TABLE"], "Unknown column .* 'hvap_298_kJ_mol'"),
        ([FROM_COLUMN, "miscibility:solvents=TABLE:hvap=hvap_kJ_mol"], "'CCO' .* no heat"),
    ],
)
def test_mistakes_are_found_before_the_run_starts(screen, written, tmp_path, derive, message):
    table = written({"smiles": ["CO", "CCO"], "hvap_kJ_mol": [35, None], "hildebrand_MPa05": 20})
    with pytest.raises(InputError, match=message):
        screen(*(spec.replace("TABLE", str(table)) for spec in derive))
    assert not (tmp_path / "run").exists()
