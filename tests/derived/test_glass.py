import math

import numpy as np
import pyarrow as pa
import pytest

from qsprcore.datasets import open_source
from qsprcore.derived.glass import TgFromTm, Viscosity, tg_from_composition
from qsprcore.errors import InputError
from qsprcore.molecules import parse_all


def derive(derivation, unit, values):
    derivation.prepare({"m": unit}, [])
    columns = derivation.compute(None, None, {"m_pred": pa.array(values, pa.float64())})
    return {name: column.to_pylist() for name, column in columns.items()}


def test_tg_from_tm_converts_celsius_first():
    assert derive(TgFromTm(), "C", [126.85, None]) == {
        "tg_from_m_pred": [pytest.approx(0.70085 * 400), None]
    }


@pytest.mark.parametrize("unit", [None, "kJ/mol"])
def test_a_model_that_is_no_known_temperature_is_refused(unit):
    with pytest.raises(InputError, match=r"unknown|kJ/mol"):
        derive(TgFromTm(), unit, [1.0])


def test_viscosity_never_takes_a_melting_point_for_a_glass_transition():
    with pytest.raises(InputError, match="needs a glass transition"):
        Viscosity().prepare({"tm": "K"}, [])
    assert list(Viscosity().prepare({"tm": "K", "Tg": "C"}, [])) == ["Tg_log10_viscosity"]


def test_viscosity_and_phase():
    columns = derive(Viscosity(model="m", temperature=300), "K", [100, 250, 300, 500, None])
    vogel = 39.17 * 250 / 49.17
    expected = math.log10(1e-5 * math.exp(10 * vogel / (300 - vogel)))
    assert columns["m_log10_viscosity_pred"][1:] == [pytest.approx(expected), 12, 12, None]
    assert columns["m_phase"] == ["liquid", "semi-solid", "solid", "solid", None]


def test_composition_fits_the_measured_ch_and_cho_compounds(mirror):
    rows = open_source("tg-measured")[0].read().to_pandas()
    rows["smiles"] = parse_all(rows["SMILES"])[0].smiles
    measured = rows["Tg (K)"].astype(float).groupby(rows["smiles"]).mean()
    errors = np.abs(tg_from_composition(parse_all(measured.index)[0].elements) - measured).dropna()
    assert len(errors) == 217  # of 218: for ethane the formula gives less than 0 K
    assert errors.mean() == pytest.approx(21.5, abs=0.3)
