"""From molecules to predictions, each with its interval and domain verdict."""

import os
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from qsprcore.features.sets import FeatureSet
from qsprcore.molecules import Filters, Molecules, View, parse_all
from qsprcore.predictor.fitting import Fitted
from qsprcore.predictor.neighbours import Neighbours
from qsprcore.predictor.transforms import TRANSFORMS
from qsprcore.validation.domain import PROFILE_VIEWS, Domain, flag_leverage, profile
from qsprcore.validation.interval import Interval, difficulty_signals

if TYPE_CHECKING:
    import pandas as pd


class Predictions(NamedTuple):
    """A model's columns for every input row, and by row the reason for each one that is null."""

    columns: dict[str, pa.Array]
    errors: dict[int, str]


@dataclass(repr=False)
class Model:
    """A trained model. `qsprcore.load` opens one.

    Attributes
    ----------
    name
        The prefix of its columns.
    unit
        The unit of its predictions, if known.
    training
        The structures that it was fitted on: `smiles`, `observed`, `heavy_atoms`, `environments`
        and the user's own columns.
    """

    name: str
    target: str
    unit: str | None
    transform: str
    filters: Filters
    features: FeatureSet
    fitted: Fitted
    interval: Interval
    domain: Domain
    training: pa.Table

    def __repr__(self) -> str:
        kind, rows = self.fitted.learner.name, len(self.training)
        return f"<qsprcore model {self.name!r}: {kind} on {rows} structures, unit {self.unit}>"

    def predict(self, smiles: Any, column: str | None = None) -> "pd.DataFrame":
        """One row for each molecule, in order, computed in this process.

        Parameters
        ----------
        smiles
            One SMILES, several, or a table with a SMILES column: a data frame or a file's path. A
            model that was trained on a user's own columns needs a table that has them.
        column
            The table's SMILES column, if it is not found.

        Returns
        -------
        pandas.DataFrame
            `smiles`, the model's columns as in a screen, and `error`. The index of a data frame or
            series is kept.
        """
        import pandas as pd

        from qsprcore.tables import open_table

        is_file = isinstance(smiles, str) and os.path.isfile(smiles)  # noqa: PTH113 (never raises)
        if is_file or isinstance(smiles, pd.DataFrame | pa.Table | os.PathLike):
            table = open_table(smiles, smiles=column)
            rows = table.read()
            cells = rows[table.smiles].to_pylist()
        else:
            given = smiles if pd.api.types.is_list_like(smiles) else [smiles]
            cells = [None if pd.isna(cell) else str(cell) for cell in given]
            rows = pa.table({"smiles": pa.array(cells, pa.string())})
        result = self.predict_table(cells, rows).to_pandas()
        has_index = isinstance(smiles, pd.DataFrame | pd.Series)
        return result.set_axis(smiles.index) if has_index else result

    def predict_table(self, cells: Sequence[str | None], rows: pa.Table) -> pa.Table:
        """`predict` in Arrow. `rows` holds the user's own columns."""
        self.check_columns(rows.column_names)
        molecules, errors = parse_all(cells, self.views())
        predictions = self.evaluate(molecules, rows)
        errors |= predictions.errors
        reasons = pa.array(map(errors.get, range(len(rows))), pa.string())
        return pa.table({"smiles": cells, **predictions.columns, "error": reasons})

    def check_columns(self, available: Sequence[str]) -> None:
        self.features.check_columns(available, f"The model {self.name!r}")

    def views(self) -> list[View]:
        return [*self.filters.views(), *self.features.views(), *PROFILE_VIEWS]

    def evaluate(self, molecules: Molecules, rows: pa.Table) -> Predictions:
        """Predictions for the molecules that were parsed from `rows`."""
        molecules, errors = self.filters.apply(molecules)
        X, failures = self.matrix(molecules, rows)
        errors |= molecules.by_row(failures)
        predicted = self.fitted.learner.predict(X)
        profiles = profile(molecules)
        verdicts = self.domain.judge(profiles, self.features.own_values(X, self.fitted.columns))
        half_widths = self.interval.half_widths(difficulty_signals(predicted, profiles, verdicts))
        back = TRANSFORMS[self.transform].back
        with np.errstate(over="ignore"):
            values: dict[str, Any] = {
                "pred": back(predicted),
                "lower": back(predicted - half_widths),
                "upper": back(predicted + half_widths),
            }
        for row in molecules.rows[~np.isfinite(values["upper"])].tolist():
            errors.setdefault(row, "the prediction is not a finite number")
        if (leverage := self.fitted.relative_leverage(X)) is not None:
            flag_leverage(verdicts, leverage)
        values["in_domain"] = np.equal(verdicts.reasons, np.array(None))
        values["domain_reason"] = pa.array(verdicts.reasons, pa.string())
        if leverage is not None:
            values["leverage"] = leverage * vars(self.fitted.learner)["critical_leverage_"]
        positions = molecules.positions(len(rows), without=errors)
        columns = {f"{self.name}_{key}": pa.array(v).take(positions) for key, v in values.items()}
        return Predictions(columns, errors)

    def matrix(self, molecules: Molecules, rows: pa.Table) -> tuple[np.ndarray, dict[int, str]]:
        """The learner's input. Columns that it does not use are left at zero, uncomputed."""
        values, failures = self.features.compute(molecules, rows, self.used_names)
        if self._used.all():
            return values, failures
        padded = np.hstack([values, np.zeros((len(values), 1), np.float32)])
        return padded.take(np.where(self._used, self._used.cumsum() - 1, -1), axis=1), failures

    @cached_property
    def _used(self) -> np.ndarray:
        is_own = np.isin(self.fitted.columns, list(self.features.own_names))
        return self.fitted.learner.used_columns() | is_own

    @cached_property
    def used_names(self) -> list[str]:
        return np.array(self.fitted.columns)[self._used].tolist()

    @property
    def chunk_rows(self) -> int:
        return self.features.chunk_rows(self.used_names)

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.training)


def free_name(name: str, taken: Container[str]) -> str:
    """`tm`, or if that is taken `tm_2`, `tm_3` and so on."""
    candidates = (f"{name}_{copy}" if copy > 1 else name for copy in count(1))
    return next(candidate for candidate in candidates if candidate not in taken)


def distinctly_named(models: Iterable[Model]) -> list[Model]:
    named: dict[str, Model] = {}
    for model in models:
        name = free_name(model.name, named)
        named[name] = replace(model, name=name)
    return list(named.values())
