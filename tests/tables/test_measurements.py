import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qsprcore.errors import InputError
from qsprcore.tables import convert, normalise_unit, read_measurements, read_numbers


def read(*cells, column="mp", unit=None):
    return read_measurements(pa.chunked_array([cells]), column=column, unit=unit)


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("120-122", 121),
        ("120 to 122", 121),
        ("~120 to 122", 121),
        ("120\u2013122 °C", 121),
        ("120 °C - 122 °C", 121),
        ("-20 - -18", -19),
        ("-18 to -20", -19),
        ("-5 to 5", 0),
        ("~95", 95),
        ("\uff19\uff15\uff0e5", 95.5),
        ("ca. 95", 95),
        ("95 ± 2", 95),
        ("95 +/- 2 °C", 95),
        ("\u221220.5", -20.5),
        (" 78,5 ", 78.5),
        ("0,123", 0.123),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u202f234,5", 1234.5),
        ("1,234,567", 1234567),
        ("1,5e-3", 0.0015),
        ("1e-3", 0.001),
        ("300 K", 26.85),
        ("212°F", 100),
    ],
)
def test_values(cell, value):
    result = read(cell, "n/a", unit="°C")
    assert (result.values[0], result.reasons[0], result.unit) == (pytest.approx(value), None, "C")


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        (">300", "a limit, not a value: '>300'"),
        ("≤ 20", "a limit"),
        ("dec.", "decomposes"),
        ("250 (dec.)", "decomposes"),
        ("250d", "decomposes"),
        ("n/a", "no value"),
        ("", "no value"),
        (None, "no value"),
        ("nan", "no value"),
        ("inf", "not finite"),
        ("1e999", "not finite"),
        ("-300", "below 0 K"),
        ("120-2", "a range that runs backwards"),
        ("-20-18", "a range whose second sign"),
        ("2024-01-05", "not a number"),
        ("1.2.3", "not a number"),
        ("12 kJ/mol", "not in C"),
    ],
)
@pytest.mark.parametrize("neighbour", ["5", "4-6"])
def test_rejections(cell, reason, neighbour):
    result = read(neighbour, cell, unit="C")
    np.testing.assert_equal(result.values, [5, np.nan])
    assert result.reasons[0] is None
    assert result.reasons[1].startswith(reason)


def test_typed_columns():
    result = read(300.0, None, -1.0, np.inf, unit="K")
    np.testing.assert_equal(result.values, [300, np.nan, np.nan, np.nan])
    assert result.reasons == [None, "no value", "below 0 K: '-1.0'", "not finite: 'inf'"]
    assert read(-5, column="delta T (K)").values == [-5]


def test_the_column_decides_what_a_separator_means():
    assert read("1,234", "78,5").values[0] == 1.234
    assert read("1,234", "78.5").values[0] == 1234
    assert read("1.234", "78,5").values[0] == 1234
    assert read("1.234", "4-6").values[0] == 1.234
    for others in (["56"], ["78,5", "78.5"], ["0.512", "2.5"]):
        with pytest.raises(InputError, match=r"'1,234' may mean 1\.234 or 1234.*decimal point"):
            read("1,234", *others)


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        ("Tg (K)", "K"),
        ("tm_K", "K"),
        ("Tm/K", "K"),
        ("mp [°C]", "C"),
        ("mpC", "C"),
        ("melting point in degC", "C"),
        ("hvap_kJ_mol", "kJ/mol"),
        ("density (g/mL)", "g/mL"),
        ("n_C", None),
        ("n(C)", None),
        ("log_K", None),
        ("log (K)", None),
        ("log S (mol/L)", None),
        ("TPSA_C", None),
        ("Tm (exp)", None),
        ("k_W_mK", None),
        ("cp_J_mol_K", None),
    ],
)
def test_units_in_headers(header, unit):
    assert read("1", column=header).unit == unit


def test_units_in_cells():
    assert read("120 °C", "130").unit == "C"
    assert read("1 mg/L", "2 mg/L", "3").unit == "mg/L"
    assert read("1", "2", "3 (lit.)").unit is None
    mixed = read("0 °C", "1 °C", "283.15 K", "300")
    np.testing.assert_allclose(mixed.values, [0, 1, 10, np.nan])


def test_a_unit_that_contradicts_the_header_is_refused():
    with pytest.raises(InputError, match=r"given as K, but the header 'mp \(°C\)' says C"):
        read("1", column="mp (°C)", unit="K")


def test_feature_columns():
    values, reasons = read_numbers(pa.array(["1,5", "", None, "high"]), column="x")
    np.testing.assert_equal(values, [1.5, np.nan, np.nan, np.nan])
    assert reasons == [None, None, None, "not a number: 'high'"]
    with pytest.raises(InputError, match="may mean"):
        read_numbers(pa.array(["1.234", "1,5"]), column="x")


@given(st.floats(allow_nan=False, allow_infinity=False), st.text(max_size=12))
def test_a_number_is_exact_beside_any_text(number, other):
    result = read(repr(number), other.replace(",", "") + "x")
    assert result.values[0] == number
    assert np.isnan(result.values[1]) == (result.reasons[1] is not None)


def test_unit_names_and_conversions():
    assert {normalise_unit(text) for text in ["°C", "degC", "Celsius", "℃", "ºC"]} == {"C"}
    assert normalise_unit("kJ mol⁻¹") == "kJ/mol"
    assert normalise_unit("W/(m K)") == "W/(m K)"
    np.testing.assert_allclose(convert([0, 100], "°C", "K"), [273.15, 373.15])
    np.testing.assert_allclose(convert([-40, 212], "F", "C"), [-40, 100])
    np.testing.assert_allclose(convert([1], "kcal/mol", "J/mol"), [4184])
    with pytest.raises(InputError, match="Cannot convert 'K' to 'kJ/mol'"):
        convert([1], "K", "kJ/mol")
