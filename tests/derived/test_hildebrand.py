import math

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from qsprcore.derived import DERIVATIONS
from qsprcore.derived.hildebrand import VOLUME_INTERCEPT, VOLUME_SLOPES, estimate_volumes
from qsprcore.errors import InputError
from qsprcore.estimators import from_spec
from qsprcore.features import FEATURIZERS
from qsprcore.molecules import parse_all
from qsprcore.paths import bundled

AT_298 = "hildebrand:hvap=h_kJ_mol:temperature=298.15"


def derive(spec, table, units=(), **columns):
    rows, derivation = pa.table(table), from_spec("derived column", spec, DERIVATIONS)
    derivation.prepare(dict(units), rows.column_names)
    columns = {name: pa.array(values) for name, values in columns.items()}
    molecules, _ = parse_all(rows["smiles"].to_pylist())
    return pa.table(derivation.compute(molecules, rows, columns)).to_pydict()


def test_toluene_from_columns():
    found = derive(AT_298, {"smiles": ["Cc1ccccc1"], "h_kJ_mol": [38.01], "vm_cm3_mol": [106.65]})
    assert found == {
        "hildebrand_pred": [pytest.approx(math.sqrt((38010 - 8.31446 * 298.15) / 106.65))],
        "hildebrand_volume": [106.65],
        "hildebrand_note": [None],
    }


def test_columns_are_converted_from_the_unit_in_their_header():
    table = {"smiles": ["CCO"], "h (kcal/mol)": ["10"], "bp_C": ["78"], "v": ["58.6"]}
    found = derive("hildebrand:hvap=h (kcal/mol):temperature=bp_C:volume=v", table)
    assert found["hildebrand_pred"] == [pytest.approx(math.sqrt((41840 - 8.31446 * 351.15) / 58.6))]


def test_a_model_brings_its_unit_interval_and_domain():
    table = {"smiles": ["CCO"], "vm_cm3_mol": [50.0], "tb_K": [300.0]}
    heats = {"m_pred": [40e3], "m_lower": [-5.0], "m_upper": [50e3], "m_in_domain": [False]}
    found = derive("hildebrand:temperature=boiling", table, {"m": "J/mol"}, **heats)
    assert found["hildebrand_pred"] == [pytest.approx(27.388, abs=1e-3)]
    assert found["hildebrand_upper"] == [pytest.approx(30.824, abs=1e-3)]
    assert (found["hildebrand_lower"], found["hildebrand_in_domain"]) == ([0], [False])


def test_every_estimate_and_every_null_is_explained():
    rows = [
        ("CCCCCC", "28.85", "131.4", "342", None),
        ("CCCCCC", "28.85", "", "342", "molar volume estimated"),
        ("CCCCCC", "28.85", "131.4", "", "boiling point estimated"),
        ("CCCCCC", "28.85", "", "", "molar volume and boiling point estimated"),
        ("C1CC(", "28.85", "131.4", "342", "not a molecule"),
        ("*CC*", "28.85", "", "342", "open ends"),
        ("CCCCCC", "", "131.4", "342", "no heat"),
        ("CCCCCC", "28.85", "131.4", "hot", "no temperature"),
        ("CCCCCC", "28.85", "0.1314", "342", "no molar volume"),
        ("CC[NH3+].[Cl-]", "28.85", "", "342", "no molar volume"),
        ("CCCCCC", "1", "131.4", "342", "the heat of vaporization is below RT"),
    ]
    *cells, notes = map(list, zip(*rows, strict=True))
    table = dict(zip(["smiles", "h_kJ_mol", "vm_cm3_mol", "tb_K"], cells, strict=True))
    found = derive("hildebrand:hvap=h_kJ_mol:temperature=boiling", table)
    assert found["hildebrand_pred"] == [pytest.approx(14.07, rel=0.04)] * 4 + [None] * 7
    assert found["hildebrand_note"][:4] == notes[:4]
    assert all(map(str.startswith, found["hildebrand_note"][4:], notes[4:]))


def test_rows_without_any_molecule():
    found = derive(AT_298, {"smiles": ["?"], "h_kJ_mol": [30.0]})
    assert found["hildebrand_pred"] == [None]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("hildebrand", "needs the temperature"),
        ("hildebrand:temperature=25", "kelvin above 100"),
        ("hildebrand:temperature=298:model=tm", "Cannot convert 'K'"),
        ("hildebrand:temperature=298:model=tm:hvap=h_kJ_mol", "not both"),
        ("hildebrand:temperature=298:hvap=heat", "states no unit"),
        (f"{AT_298}:volume=vol", "Unknown column for hildebrand 'vol'"),
    ],
)
def test_mistakes_are_found_before_any_work(spec, message):
    with pytest.raises(InputError, match=message):
        derive(spec, {"smiles": ["C"], "h_kJ_mol": [8.0], "heat": [8.0]}, {"tm": "K"})


def test_the_volume_estimate_is_the_least_squares_fit_and_carries_over():
    fitted, other = (
        pd.read_csv(bundled("datasets") / f) for f in ("hvap_train.csv", "solvents.csv")
    )
    X, _ = FEATURIZERS["mordred"]().compute(parse_all(fitted.smiles)[0], list(VOLUME_SLOPES))
    weights = np.linalg.lstsq(np.column_stack([X, np.ones(len(X))]), fitted.vm_cm3_mol)[0]
    assert weights == pytest.approx([*VOLUME_SLOPES.values(), VOLUME_INTERCEPT], abs=1e-3)
    other = other[~other.cas.isin(fitted.cas) & other.smiles.str.contains("C|c")]
    errors = estimate_volumes(parse_all(other.smiles)[0]) / other.vm_cm3_mol - 1
    assert errors.abs().mean() < 0.06
