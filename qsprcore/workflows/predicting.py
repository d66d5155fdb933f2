"""One model's columns for a table in memory, computed on the cluster."""

from dataclasses import dataclass

import pyarrow as pa

from qsprcore.engine import Cluster
from qsprcore.molecules import Molecules, View
from qsprcore.predictor import Model
from qsprcore.tables import Chunk, open_table
from qsprcore.workflows.rows import Described, MoleculeWork


@dataclass
class _PredictionWork(MoleculeWork):
    smiles: str
    seconds: float
    model: Model

    def views(self) -> list[View]:
        return self.model.views()

    def describe(self, molecules: Molecules, rows: pa.Table) -> Described:
        return self.model.evaluate(molecules, rows)

    def finish(self, chunk: Chunk, rows: pa.Table, computed: pa.Table) -> pa.Table:
        return computed


def predict_on(cluster: Cluster, model: Model, rows: pa.Table, smiles: str) -> pa.Table:
    work = _PredictionWork(smiles, model.features.seconds, model)
    chunks = open_table(rows, smiles=smiles).chunks(model.chunk_rows)
    parts = {chunk.index: part for chunk, part in cluster.map_rows(work, chunks)}
    return pa.concat_tables(parts[index] for index in sorted(parts))
