"""From a table of measurements to one featurized row for each structure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from qsprcore.engine import Cluster
from qsprcore.errors import InputError
from qsprcore.features.sets import FeatureSet
from qsprcore.molecules import Filters, Molecules, View
from qsprcore.predictor.transforms import TRANSFORMS
from qsprcore.tables import Chunk, Table, convert, open_table, read_measurements
from qsprcore.validation.domain import PROFILE_VIEWS, profile
from qsprcore.workflows.featurize import FeatureWork
from qsprcore.workflows.progress import progress
from qsprcore.workflows.rows import ERROR, Described, chunk_size, nothing_usable


class Measured:
    """A table in memory with its target read: `values` in `unit`, or a reason for each NaN."""

    def __init__(
        self, table: Table, target: str, unit: str | None, model_unit: str | None, transform: str
    ) -> None:
        self.table, self.target, self.rows = table, table.column(target), table.read()
        measurements = read_measurements(self.rows[self.target], column=self.target, unit=unit)
        self.values, self.column_unit = measurements.values, measurements.unit
        self.unit = model_unit or self.column_unit
        if self.column_unit and self.unit and self.column_unit != self.unit:
            self.values = convert(self.values, self.column_unit, self.unit)
        self.reasons = [reason and f"target: {reason}" for reason in measurements.reasons]
        with np.errstate(all="ignore"):
            has_no_log = ~np.isfinite(TRANSFORMS[transform].forward(self.values))
        for row in np.flatnonzero(has_no_log):
            self.reasons[row] = self.reasons[row] or "target: not above 0, so it has no logarithm"
        if all(self.reasons):
            first = f" The first row's {self.reasons[0]}." if self.reasons else ""
            raise InputError(f"{table.name} has no usable number in {self.target!r}.{first}")


class StructureWork(FeatureWork):
    def views(self) -> list[View]:
        return [*super().views(), *PROFILE_VIEWS]

    def describe(self, molecules: Molecules, rows: pa.Table) -> Described:
        molecules, X, errors = self.featurize(molecules, rows)
        described = (
            profile(molecules)
            .append_column("smiles", pa.array(molecules.smiles, pa.string()))
            .append_column("skeleton", pa.array(molecules.skeletons, pa.string()))
            .append_column("features", pa.FixedSizeListArray.from_arrays(X.ravel(), X.shape[1]))
            .take(molecules.positions(len(rows), without=errors))
        )
        return dict(zip(described.column_names, described.columns, strict=True)), errors

    def finish(self, chunk: Chunk, rows: pa.Table, computed: pa.Table) -> pa.Table:
        return computed


@dataclass
class Structures:
    """
    Attributes
    ----------
    table
        Sorted by SMILES, so that the order of the input changes nothing. `smiles`, `skeleton`, the
        domain's profile, the first input `row`, the mean `observed`, and the number of `replicates`
        with their standard deviation `spread`.
    X
        The features, in the same order.
    rejected
        `row`, `smiles` and `target` as typed, and `reason`.
    """

    table: pa.Table
    X: np.ndarray
    rejected: pa.Table


def clean(
    measured: Measured,
    filters: Filters,
    features: FeatureSet,
    cluster: Cluster,
    label: str | None = None,
) -> Structures:
    """`label` names an input column to carry along, as `label`."""
    described, X = _describe(measured, filters, features, cluster)
    errors = described[ERROR].to_pylist()
    reasons = [error or other for error, other in zip(errors, measured.reasons, strict=True)]
    usable = np.flatnonzero([reason is None for reason in reasons])
    if not len(usable):
        raise nothing_usable(measured.table, list(filter(None, reasons)))
    # Rows whose own feature columns differ, such as a temperature, are not replicates.
    own = features.own_values(X, features.names).values()
    keys = [described["smiles"].to_numpy()[usable], *(values[usable] for values in own)]
    frame = pd.DataFrame({"row": usable, "value": measured.values[usable]})
    averaged = frame.groupby(keys, dropna=False).agg(
        row=("row", "first"),
        observed=("value", "mean"),
        replicates=("value", "size"),
        spread=("value", "std"),
    )
    if label:
        labels = measured.rows[label].cast(pa.string()).fill_null("").take(usable).to_pandas()
        averaged["label"] = labels.groupby(keys, dropna=False).min().to_numpy()
    first = averaged["row"].to_numpy()
    table = described.drop_columns(ERROR).take(first)
    for name in averaged:
        table = table.append_column(name, pa.array(averaged[name].to_numpy(), from_pandas=True))
    return Structures(table, X[first], rejected_rows(measured, reasons))


def rejected_rows(measured: Measured, reasons: Sequence[str | None]) -> pa.Table:
    rows = pa.array([row for row, reason in enumerate(reasons) if reason], pa.int64())
    typed = measured.rows.take(rows)
    return pa.table(
        {
            "row": rows,
            "smiles": typed[measured.table.smiles].cast(pa.string()),
            "target": typed[measured.target].cast(pa.string()),
            "reason": pa.array(list(filter(None, reasons)), pa.string()),
        }
    )


def _describe(
    measured: Measured, filters: Filters, features: FeatureSet, cluster: Cluster
) -> tuple[pa.Table, np.ndarray]:
    smiles = measured.table.smiles
    work = StructureWork(smiles, filters, features)
    needed = list(dict.fromkeys([smiles, *features.own_columns.values()]))
    table = open_table(measured.rows.select(needed), smiles=smiles)
    X = np.zeros((len(measured.rows), len(features.names)), np.float32)
    parts, done = {}, 0
    with progress("Featurizing", "row") as update:
        chunks = table.chunks(chunk_size(measured.table, work.usual_chunk))
        for chunk, part in cluster.map_rows(work, chunks):
            values = part["features"].combine_chunks()
            rows = chunk.first_row + np.flatnonzero(values.is_valid())
            X[rows] = values.flatten().to_numpy().reshape(len(rows), X.shape[1])
            # A copy, or the part would keep the buffer that its features arrived in.
            parts[chunk.index] = part.drop_columns("features").take(np.arange(chunk.rows))
            done += chunk.rows
            update(done, len(X))
    return pa.concat_tables(parts[index] for index in sorted(parts)), X
