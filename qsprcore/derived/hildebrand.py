"""The Hildebrand solubility parameter of a liquid: sqrt((Hvap - RT) / Vm)."""

import numpy as np
import pyarrow as pa

from qsprcore.derived.base import Columns, Derivation, Units, nullable
from qsprcore.errors import InputError, unknown
from qsprcore.features import FEATURIZERS
from qsprcore.molecules import Molecules
from qsprcore.tables import convert, read_numbers
from qsprcore.tables.units import unit_in_header

UNIT = "MPa^0.5"
GAS_CONSTANT = 8.314462618e-3  # kJ/(mol K)
TROUTON_ENTROPY = 88e-3  # kJ/(mol K): Hvap over the boiling point, for most liquids

BOILING = "boiling"
BOILING_COLUMN = "tb_K"
VOLUME_COLUMN = "vm_cm3_mol"
SMALLEST_VOLUME = 10  # cm3/mol. Water has 18, so a smaller number is in another unit.

# Least squares on the molar volumes of hvap-train, in cm3/mol, by Mordred descriptor.
VOLUME_SLOPES = {"VMcGowan": 1.218, "nRing": -9.077, "nHBDon": -6.002}
VOLUME_INTERCEPT = 7.940


def hildebrand(hvap: np.ndarray, temperature: np.ndarray | float, volume: np.ndarray) -> np.ndarray:
    """In MPa^0.5, from kJ/mol, the K at which `hvap` holds, and cm3/mol. NaN if Hvap < RT."""
    with np.errstate(invalid="ignore"):
        return np.sqrt(1000 * (hvap - GAS_CONSTANT * temperature) / volume)


def estimate_volumes(molecules: Molecules) -> np.ndarray:
    """Molar volumes of liquids near 298 K, in cm3/mol. NaN for a salt or a mixture."""
    descriptors, _ = FEATURIZERS["mordred"]().compute(molecules, list(VOLUME_SLOPES))
    volumes = descriptors @ list(VOLUME_SLOPES.values()) + VOLUME_INTERCEPT
    return np.where(molecules.is_salt, np.nan, volumes)


class Hildebrand(Derivation):
    """The interval is that of Hvap, without the error of an estimated volume.

    Parameters
    ----------
    model, hvap
        The heat of vaporization: a model, or else a column whose header states its unit.
    temperature
        Where that heat holds: a number in K, a column whose header states its unit, or `boiling`.
        The boiling point is the column `tb_K`, or without one follows from Trouton's rule.
    volume
        The column of molar volumes in cm3/mol, by default `vm_cm3_mol` if there is one. A row
        without a volume gets an estimate.
    """

    name = "hildebrand"

    def __init__(
        self,
        *,
        model: str | None = None,
        hvap: str | None = None,
        temperature: float | str | None = None,
        volume: str | None = None,
    ) -> None:
        self.model = model
        self.hvap = hvap
        self.temperature = temperature
        self.volume = volume

    def prepare(self, units: Units, input_columns: list[str]) -> Units:
        if self.hvap and self.model:
            raise InputError(f"{self.name} takes model=NAME or hvap=COLUMN, but not both.")
        is_kelvin = isinstance(self.temperature, int | float) and self.temperature > 100
        if not (is_kelvin or isinstance(self.temperature, str)):
            raise InputError(
                f"{self.name} needs the temperature at which the heat of vaporization holds: "
                f"temperature={BOILING}, a column, or kelvin above 100 (temperature=298.15)."
            )
        if not self.hvap:
            self.bind(self.model, units, "kJ/mol")
        self.check_columns(input_columns)
        return {"hildebrand": UNIT}

    def check_columns(self, available: list[str]) -> None:
        wanted = {"kJ/mol": self.hvap}
        if isinstance(self.temperature, str) and self.temperature != BOILING:
            wanted["K"] = self.temperature
        for column in filter(None, [*wanted.values(), self.volume]):
            if column not in available:
                raise unknown(f"column for {self.name}", str(column), available)
        for unit, header in wanted.items():
            if header:
                convert([], _stated_unit(header), unit)

    def compute(self, molecules: Molecules, rows: pa.Table, columns: Columns) -> Columns:
        heats = {"pred": _read(rows, self.hvap, "kJ/mol")} if self.hvap else self.inputs(columns)
        volumes, is_estimated = self._volumes(molecules, rows)
        temperatures, by_trouton = self._temperatures(rows, heats["pred"])
        has_open_ends = np.zeros(len(rows), dtype=bool)
        has_open_ends[molecules.rows] = ["*" in elements for elements in molecules.elements]
        faults = {
            "not a molecule": ~np.isin(np.arange(len(rows)), molecules.rows),
            "open ends: give the repeat element as a whole molecule": has_open_ends,
            "no heat of vaporization": np.isnan(heats["pred"]),
            "no temperature": ~(temperatures > 0),
            "no molar volume in cm3/mol": ~(volumes >= SMALLEST_VOLUME),
            "the heat of vaporization is below RT": heats["pred"] < GAS_CONSTANT * temperatures,
        }
        assumed = {
            "molar volume and boiling point estimated": is_estimated & by_trouton,
            "molar volume estimated": is_estimated,
            "boiling point estimated": by_trouton,
        }
        notes = np.select(list((faults | assumed).values()), [*faults, *assumed], "")
        volumes = np.where(np.any(list(faults.values()), axis=0), np.nan, volumes)
        # A wide interval may reach below RT: the parameter's then ends at zero.
        floor = GAS_CONSTANT * temperatures
        values = {
            bound: hildebrand(np.maximum(heat, floor), temperatures, volumes)
            for bound, heat in heats.items()
        }
        return self.estimate("hildebrand", values, columns) | {
            "hildebrand_volume": nullable(volumes),
            "hildebrand_note": pa.array(notes, pa.string(), mask=notes == ""),
        }

    def _volumes(self, molecules: Molecules, rows: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        volumes, is_blank = _optional(rows, self.volume or VOLUME_COLUMN)
        lacking = molecules.take(np.flatnonzero(is_blank[molecules.rows]).tolist())
        volumes[lacking.rows] = estimate_volumes(lacking)
        return volumes, is_blank

    def _temperatures(self, rows: pa.Table, heats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.temperature == BOILING:
            boiling_points, is_blank = _optional(rows, BOILING_COLUMN)
            return np.where(is_blank, heats / TROUTON_ENTROPY, boiling_points), is_blank
        none = np.zeros(len(rows), dtype=bool)
        if isinstance(self.temperature, str):
            return _read(rows, self.temperature, "K"), none
        return np.full(len(rows), self.temperature, dtype=np.float64), none


def _stated_unit(column: str) -> str:
    if unit := unit_in_header(column):
        return unit
    raise InputError(
        f"The header {column!r} states no unit. Name the column like hvap_kJ_mol or T_K."
    )


def _read(rows: pa.Table, column: str, unit: str) -> np.ndarray:
    return convert(read_numbers(rows[column], column=column)[0], _stated_unit(column), unit)


def _optional(rows: pa.Table, column: str) -> tuple[np.ndarray, np.ndarray]:
    """A column's numbers, and where it is blank or absent. An unreadable cell is not blank."""
    if column not in rows.column_names:
        return np.full(len(rows), np.nan), np.ones(len(rows), dtype=bool)
    values, reasons = read_numbers(rows[column], column=column)
    return values.copy(), np.isnan(values) & np.array([not r for r in reasons], dtype=bool)
