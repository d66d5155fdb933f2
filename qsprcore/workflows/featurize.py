"""`qspr featurize`: each row's canonical SMILES and features, as Parquet."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from qsprcore.datasets import open_source
from qsprcore.engine import Cluster, Run
from qsprcore.features.cache import size_cap
from qsprcore.features.sets import FeatureSet
from qsprcore.jobs.schema import Featurize, Filtered
from qsprcore.molecules import Filters, Molecules, View
from qsprcore.storage import Folder
from qsprcore.workflows.parts import RESULTS, PartWork, write_parts
from qsprcore.workflows.rows import Described, MoleculeWork


def filters_of(spec: Filtered) -> Filters:
    elements = tuple(spec.elements) if spec.elements else None
    return Filters(elements, spec.min_mass, spec.max_mass, spec.strip_salts)


@dataclass
class FeatureWork(MoleculeWork):
    """Filters and featurizes through the cache. Subclasses lay the result out in columns."""

    smiles: str
    filters: Filters
    features: FeatureSet

    def __post_init__(self) -> None:
        self.seconds = self.features.seconds
        self.usual_chunk = self.features.chunk_rows(self.features.names)
        size_cap()  # a bad setting is better found here than on a worker

    def views(self) -> list[View]:
        return [*super().views(), *self.filters.views(), *self.features.views()]

    def featurize(
        self, molecules: Molecules, rows: pa.Table
    ) -> tuple[Molecules, np.ndarray, dict[int, str]]:
        molecules, errors = self.filters.apply(molecules)
        X, failures = self.features.compute_all(molecules, rows)
        return molecules, X, errors | molecules.by_row(failures)


@dataclass
class FeatureParts(FeatureWork, PartWork):
    folder: Folder
    wanted: list[str]

    def describe(self, molecules: Molecules, rows: pa.Table) -> Described:
        molecules, X, errors = self.featurize(molecules, rows)
        columns = X.T[np.isin(self.features.names, self.wanted)]
        values = [pa.array(molecules.smiles, pa.string()), *map(pa.array, columns)]
        positions = molecules.positions(len(rows), without=errors)
        if positions.null_count:
            values = [column.take(positions) for column in values]
        return dict(zip(["canonical_smiles", *self.wanted], values, strict=True)), errors

    def summarise(self, part: pa.Table) -> None:
        return None


class Featurizing:
    def __init__(self, spec: Featurize) -> None:
        self.table, _ = open_source(spec.data, smiles=spec.smiles)
        self.features = FeatureSet.parse(spec.features, self.table.schema.names)
        sources = self.features.sources.items()
        self.names = [name for name, (own, _) in sources if {name, own} & {*spec.features}]
        self.filters = filters_of(spec)
        self.inputs = {"data": self.table.fingerprint(), **self.features.fingerprints()}

    def run(self, run: Run, cluster: Cluster) -> None:
        folder = run.folder / RESULTS
        work = FeatureParts(self.table.smiles, self.filters, self.features, folder, self.names)
        with run.timed("featurize"):
            list(write_parts("Featurizing", work, self.table, run, cluster))
        run.record["features"] = len(self.names)
