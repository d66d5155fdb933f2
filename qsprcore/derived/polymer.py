"""A polymer's Hildebrand parameter, by a line through its repeat element's (Chi et al. 2022)."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from qsprcore.datasets import open_source
from qsprcore.derived.base import BOUNDS, Columns, Units, nullable
from qsprcore.derived.hildebrand import BOILING, UNIT, Hildebrand
from qsprcore.errors import InputError
from qsprcore.molecules import Molecules, parse_all
from qsprcore.predictor import Model
from qsprcore.tables import Table, read_numbers

FEWEST_POLYMERS = 4
REACH = 0.1  # the domain goes beyond the fitted repeat elements by this share of their range


@dataclass(frozen=True)
class Line:
    """polymer = slope x element + intercept, in MPa^0.5, fitted to `n` polymers.

    Attributes
    ----------
    s
        The standard deviation of the residuals.
    deltas, volumes
        The lowest and highest parameter and molar volume of their repeat elements.
    """

    slope: float
    intercept: float
    n: int
    r2: float
    s: float
    deltas: tuple[float, float]
    volumes: tuple[float, float]

    @classmethod
    def fit(cls, elements: np.ndarray, volumes: np.ndarray, polymers: np.ndarray) -> "Line":
        from scipy.stats import linregress

        fit, n = linregress(elements, polymers), len(elements)
        residuals = polymers - fit.slope * elements - fit.intercept
        s = np.sqrt(residuals @ residuals / (n - 2))
        ranges = [(values.min(), values.max()) for values in (elements, volumes)]
        return cls(fit.slope, fit.intercept, n, fit.rvalue**2, s, *ranges)

    def apply(self, element: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """With a 90% interval: the line's own scatter and the element's, in quadrature."""
        from scipy.stats import t

        scatter = t.ppf(0.95, self.n - 2) * self.s * np.sqrt(1 + 1 / self.n)
        width = element["upper"] - element["lower"] if "upper" in element else 0
        half = np.hypot(scatter, self.slope * width / 2)
        centre = self.slope * element["pred"] + self.intercept
        return {"pred": centre, "lower": centre - half, "upper": centre + half}

    def covers(self, elements: np.ndarray, volumes: np.ndarray) -> np.ndarray:
        """Size counts: a large element boils high, which lowers its parameter at that point."""
        return _within(elements, *self.deltas) & _within(volumes, *self.volumes)


def _within(values: np.ndarray, low: float, high: float) -> np.ndarray:
    margin = REACH * (high - low)
    return (values >= low - margin) & (values <= high + margin)


# Literature values from the CROW database, against hvap-repeat-units at the boiling point.
BOILING_LINE = Line(1.514, -5.993, n=12, r2=0.959, s=0.944, deltas=(14.0, 24.7), volumes=(55, 123))


class PolymerHildebrand(Hildebrand):
    """Each row is a repeat element as a whole molecule: ethylbenzene for polystyrene.

    It takes the options of `Hildebrand`, whose columns then describe the element.

    Parameters
    ----------
    measured, delta
        A table of repeat elements, and its column of their polymers' parameters in MPa^0.5. The
        line is refitted to them, by the same route as the screen's rows take.
    """

    name = "polymer-hildebrand"

    def __init__(
        self,
        *,
        model: str | None = None,
        hvap: str | None = None,
        temperature: float | str | None = None,
        volume: str | None = None,
        measured: str | None = None,
        delta: str = "hildebrand_MPa05",
    ) -> None:
        super().__init__(model=model, hvap=hvap, temperature=temperature, volume=volume)
        self.measured = measured
        self.delta = delta

    def prepare(self, units: Units, input_columns: list[str]) -> Units:
        added = super().prepare(units, input_columns)
        self.line_ = BOILING_LINE
        if self.measured:
            self.check_columns(self._polymers.schema.names)
            self._check_count(np.isfinite(self._observed()).sum())
        elif self.temperature != BOILING:
            raise InputError(
                f"The built-in line of {self.name} holds only for temperature={BOILING}, not "
                f"{self.temperature}. To fit another, give measured=FILE."
            )
        return {"polymer_hildebrand": UNIT, **added}

    @cached_property
    def _polymers(self) -> Table:
        return open_source(str(self.measured))[0]

    def _observed(self) -> np.ndarray:
        column = self._polymers.column(str(self.delta))
        return read_numbers(self._polymers.read()[column], column=column)[0]

    def _check_count(self, count: int) -> None:
        if count < FEWEST_POLYMERS:
            raise InputError(
                f"{self.name} needs at least {FEWEST_POLYMERS} different repeat elements, as whole "
                f"molecules with a value in {self.delta!r}. {self.measured} has {count}."
            )

    def fingerprints(self) -> dict[str, str]:
        return {"measured polymers": self._polymers.fingerprint()} if self.measured else {}

    def learn(self, models: Mapping[str, Model]) -> None:
        if not self.measured:
            return
        observed = self._observed()
        rows = self._polymers.read().filter(np.isfinite(observed))
        observed = observed[np.isfinite(observed)]
        molecules, _ = parse_all(rows[self._polymers.smiles].to_pylist())
        predicted: Columns = {}
        if self.input_:
            models[self.input_].check_columns(rows.column_names)
            predicted = models[self.input_].evaluate(molecules, rows).columns
        columns = super().compute(molecules, rows, predicted)
        elements, volumes = (np.array(columns[f"hildebrand_{key}"]) for key in ("pred", "volume"))
        usable = np.isfinite(elements)
        self._check_count(len(np.unique(elements[usable])))
        self.line_ = Line.fit(elements[usable], volumes[usable], observed[usable])
        self.left_out_ = int((~usable).sum())

    def summary(self) -> dict[str, Any]:
        return asdict(self.line_) | ({"left_out": self.left_out_} if self.measured else {})

    def compute(self, molecules: Molecules, rows: pa.Table, columns: Columns) -> Columns:
        own = super().compute(molecules, rows, columns)
        element = {
            bound: np.array(own[name]) for bound in BOUNDS if (name := f"hildebrand_{bound}") in own
        }
        inside = self.line_.covers(element["pred"], np.array(own["hildebrand_volume"]))
        if "hildebrand_in_domain" in own:
            inside &= np.array(own["hildebrand_in_domain"].fill_null(False))
        polymer = self.line_.apply(element)
        own |= {f"polymer_hildebrand_{bound}": nullable(polymer[bound]) for bound in BOUNDS}
        flags = pa.array(inside, mask=np.isnan(element["pred"]))
        return own | {"polymer_hildebrand_in_domain": flags}
