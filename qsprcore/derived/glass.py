"""The glass transition temperature Tg, and the viscosity and phase state that follow from it."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from qsprcore.derived.base import Columns, Derivation, Units, nullable
from qsprcore.errors import InputError
from qsprcore.molecules import Molecules

BOYER_KAUZMANN = 0.70085

LOOKS_LIKE_CELSIUS = 100
LOG_GLASS_VISCOSITY = 12.0
LOG_HOT_VISCOSITY = -5.0
LOG_LIQUID_LIMIT = 2.0
VOGEL_CONSTANT = 39.17  # ln(1e12 / 1e-5), as the literature rounds it


class TgFromTm(Derivation):
    """The Boyer-Kauzmann rule. The interval is that of Tm, without the rule's own error."""

    name = "tg-from-tm"

    def __init__(self, *, model: str | None = None) -> None:
        self.model = model

    def prepare(self, units: Units, input_columns: list[str]) -> Units:
        self.bind(self.model, units, "K")
        return {f"tg_from_{self.input_}": "K"}

    def compute(self, molecules: Molecules, rows: pa.Table, columns: Columns) -> Columns:
        tg = {bound: BOYER_KAUZMANN * tm for bound, tm in self.inputs(columns).items()}
        return self.estimate(f"tg_from_{self.input_}", tg, columns)


class TgFromComposition(Derivation):
    name = "tg-composition"

    def prepare(self, units: Units, input_columns: list[str]) -> Units:
        return {"tg_composition": "K"}

    def compute(self, molecules: Molecules, rows: pa.Table, columns: Columns) -> Columns:
        tg = nullable(tg_from_composition(molecules.elements))
        return {"tg_composition_pred": tg.take(molecules.positions(len(rows)))}


def tg_from_composition(formulas: Sequence[dict[str, int]]) -> np.ndarray:
    """Tg in K by DeRieux et al. (2018) for CH and CHO compounds, and NaN for any other."""
    covered = np.array([{"C", "H"} <= f.keys() <= {"C", "H", "O"} for f in formulas], dtype=bool)
    has_oxygen = np.array(["O" in formula for formula in formulas], dtype=bool)
    c, h, o = (np.log([formula.get(element, 1) for formula in formulas]) for element in "CHO")
    hydrocarbon = (1.96 + c) * 61.99 - 113.33 * h + 28.74 * c * h
    oxygenated = (12.13 + c) * 10.95 - 41.82 * h + 21.61 * c * h + 118.96 * o - 24.38 * c * o
    tg = np.where(has_oxygen, oxygenated, hydrocarbon)
    return np.where(covered & (tg > 0), tg, np.nan)


class Viscosity(Derivation):
    """The Vogel-Tammann-Fulcher law for the dry substance, from Tg, at `temperature` in K."""

    name = "viscosity"

    def __init__(
        self, *, model: str | None = None, temperature: float = 298.15, fragility: float = 10
    ) -> None:
        self.model = model
        self.temperature = temperature
        self.fragility = fragility

    def prepare(self, units: Units, input_columns: list[str]) -> Units:
        if not all(
            isinstance(v, int | float) and v > 0 for v in (self.temperature, self.fragility)
        ):
            raise InputError(
                "viscosity takes a temperature in kelvin and a fragility, both above 0, not "
                f"{self.temperature!r} and {self.fragility!r}."
            )
        if self.temperature <= LOOKS_LIKE_CELSIUS:
            raise InputError(
                f"viscosity takes its temperature in kelvin, above {LOOKS_LIKE_CELSIUS}. "
                f"For {self.temperature:g} C, give {self.temperature + 273.15:g}."
            )
        # The unit cannot tell a Tg from a melting point, which would give a wrong viscosity.
        glass = [name for name in units if name.lower().startswith("tg")]
        if self.model is None and len(glass) != 1:
            raise InputError(
                "viscosity needs a glass transition temperature: name it with model=NAME, or "
                f"derive tg-from-tm first. The screen has: {', '.join(units) or 'none'}."
            )
        self.bind(glass[0] if self.model is None else self.model, units, "K")
        return {f"{self.input_}_log10_viscosity": "log10(Pa s)"}

    def compute(self, molecules: Molecules, rows: pa.Table, columns: Columns) -> Columns:
        logs = {bound: self.log10_viscosity(tg) for bound, tg in self.inputs(columns).items()}
        phase = np.digitize(logs["pred"], [LOG_LIQUID_LIMIT, LOG_GLASS_VISCOSITY])
        phases = pa.array(["liquid", "semi-solid", "solid"])
        return self.estimate(f"{self.input_}_log10_viscosity", logs, columns) | {
            f"{self.input_}_phase": phases.take(pa.array(phase, mask=np.isnan(logs["pred"])))
        }

    def log10_viscosity(self, tg: np.ndarray) -> np.ndarray:
        """Of the viscosity in Pa s, which stays at 1e12 at and below Tg."""
        held = np.clip(tg, 0, self.temperature)
        vogel = VOGEL_CONSTANT * held / (self.fragility + VOGEL_CONSTANT)
        exponent = self.fragility * vogel / (self.temperature - vogel)
        return np.minimum(LOG_HOT_VISCOSITY + exponent / np.log(10), LOG_GLASS_VISCOSITY)
