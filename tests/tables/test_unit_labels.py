import pyarrow as pa
import pytest

from qsprcore.tables import read_measurements


@pytest.mark.parametrize(
    ("header", "given", "label"),
    [
        ("rho (10³ kg/m³)", None, "10³ kg/m³"),
        ("D (10⁻⁹ m²/s)", None, "10⁻⁹ m²/s"),
        ("D (m2/s)", None, "m2/s"),
        ("p", "10³ Pa", "10³ Pa"),
    ],
)
def test_a_power_in_a_unit_stays_as_typed(header, given, label):
    assert read_measurements(pa.array(["1.5"]), column=header, unit=given).unit == label


def test_a_power_may_be_raised_in_the_cells_and_not_in_the_header():
    read = read_measurements(pa.array(["1.5 m²/s", "2"]), column="D (m2/s)", unit=None)
    assert read.values.tolist() == [1.5, 2]
