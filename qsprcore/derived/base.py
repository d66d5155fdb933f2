"""The interface of a derived column."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from qsprcore.errors import InputError, look_up
from qsprcore.estimators import Estimator
from qsprcore.molecules import Molecules
from qsprcore.predictor import Model
from qsprcore.tables import convert

BOUNDS = ("pred", "lower", "upper")

Units = Mapping[str, str | None]
Columns = dict[str, pa.Array]


class Derivation(Estimator, ABC):
    """A formula over estimates. An estimate NAME is a model, or an earlier derivation."""

    input_: str | None = None

    @abstractmethod
    def prepare(self, units: Units, input_columns: list[str]) -> Units:
        """Check the options against the estimates so far, and give those that this one adds."""

    @abstractmethod
    def compute(self, molecules: Molecules, rows: pa.Table, columns: Columns) -> Columns:
        """New columns with one value for each of `rows`, from the `columns` so far."""

    def fingerprints(self) -> dict[str, str]:
        """Of the tables that it reads, by their role: they are inputs of the run."""
        return {}

    def learn(self, models: Mapping[str, Model]) -> None:
        """Called once before any `compute`, with the screen's models by name."""

    def summary(self) -> dict[str, Any]:
        """Facts for screen.json."""
        return {}

    def bind(self, estimate: str | None, units: Units, unit: str) -> None:
        """Make `estimate` the input, to be read in `unit`. It may go unnamed if it is the only."""
        if estimate is None and len(units) != 1:
            names = ", ".join(units) or "none"
            raise InputError(f"{self.name} needs model=NAME. The screen has: {names}.")
        self.input_ = str(next(iter(units)) if estimate is None else estimate)
        own_unit = look_up("model", self.input_, units)
        if own_unit is None:
            raise InputError(
                f"{self.name} needs a value in {unit}, but the unit of {self.input_!r} is unknown. "
                "Train it with --unit."
            )
        convert(np.zeros(1), own_unit, unit)
        self.units_ = own_unit, unit

    def inputs(self, columns: Columns) -> dict[str, np.ndarray]:
        """The input's `pred`, and its `lower` and `upper` if it has them. Null is NaN."""
        return {
            bound: convert(columns[name].to_numpy(zero_copy_only=False), *self.units_)
            for bound in BOUNDS
            if (name := f"{self.input_}_{bound}") in columns
        }

    def estimate(self, name: str, values: dict[str, np.ndarray], columns: Columns) -> Columns:
        """The columns of a new estimate, which is in domain where its input is."""
        made = {f"{name}_{bound}": nullable(array) for bound, array in values.items()}
        if (flag := f"{self.input_}_in_domain") in columns:
            made[f"{name}_in_domain"] = columns[flag]
        return made


def nullable(values: np.ndarray) -> pa.Array:
    return pa.array(values, pa.float64(), mask=~np.isfinite(values))
