"""Scheduled retraining: skip what is unchanged, and replace a model only with one no worse."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from qsprcore.engine import Cluster, Run
from qsprcore.engine.lock import RunLock
from qsprcore.errors import InputError
from qsprcore.molecules import Molecules, View, canonical_smiles, parse_all
from qsprcore.predictor import Model, load_model
from qsprcore.predictor.transforms import TRANSFORMS
from qsprcore.registry import Published
from qsprcore.tables import Chunk, convert, open_table
from qsprcore.workflows.rows import Described, MoleculeWork
from qsprcore.workflows.train import Training


def signature(training: Training) -> str:
    """Equal when the job and the content of its inputs are, wherever the files are kept."""
    job = training.job.model_dump(mode="json", exclude={"data"})
    return hashlib.sha256(json.dumps([job, training.inputs], sort_keys=True).encode()).hexdigest()


def unchanged_version(training: Training) -> tuple[int, dict[str, Any]] | None:
    """The newest version, if this very job and data made it."""
    versions = Published(str(training.job.publish)).versions()
    newest = max(versions, default=0)
    if newest and versions[newest]["signature"] == signature(training):
        return newest, versions[newest]
    return None


def publish(training: Training, run: Run, cluster: Cluster) -> None:
    published = Published(str(training.job.publish))
    with RunLock(published.folder):
        current = published.current()
        # A driver that died between the two steps below has already added this version.
        version, record = unchanged_version(training) or (None, None)
        if version is None or record is None:
            incumbent = load_model(published.model_folder()) if current else None
            record = _verdict(training, run, incumbent, cluster) | {
                "compared_with": current,
                "signature": signature(training),
                "run": str(run.folder),
                "structures": run.record["rows"]["structures"],
                "published": datetime.now(UTC).isoformat(timespec="seconds"),
            }
            version = published.add(run.folder / "model", record)
        if record["accepted"] and record["run"] == str(run.folder):
            published.use(version)
    run.record["published"] = {"name": published.name, "version": version, **record}


def _verdict(
    training: Training, run: Run, incumbent: Model | None, cluster: Cluster
) -> dict[str, Any]:
    if not run.record["rows"]["test"]:
        raise InputError("No structure falls into the permanent hold-out: too few to publish.")
    held_out = run.folder.read_parquet("test_predictions.parquet")
    forward = TRANSFORMS[training.job.transform].forward
    observed = forward(held_out["observed"].to_numpy())
    errors = np.abs(forward(held_out["predicted"].to_numpy()) - observed)
    if incumbent is None:
        return {"accepted": True, "rows": len(errors), "mae": errors.mean(), "previous_mae": None}
    if incumbent.unit != training.unit and None in (incumbent.unit, training.unit):
        raise InputError(f"The unit was {incumbent.unit} and is now {training.unit}: see --unit.")
    rival = _predictions(incumbent, training, held_out["row"], cluster)
    if incumbent.unit != training.unit:
        rival = convert(rival, str(incumbent.unit), str(training.unit))
    with np.errstate(invalid="ignore"):
        rival_errors = np.abs(forward(rival) - observed)
    # Another RDKit may spell a structure otherwise, and so hash one that the incumbent has seen.
    seen = set(parse_all(incumbent.training["smiles"].to_pylist(), [canonical_smiles])[0].smiles)
    fair = np.isfinite(rival_errors) & [s not in seen for s in held_out["smiles"].to_pylist()]
    if not fair.any():
        raise InputError("The current model covers no hold-out row. Publish under another name.")
    mae, previous = errors[fair].mean(), rival_errors[fair].mean()
    accepted = bool(mae <= previous * (1 + 1e-9))
    return {"accepted": accepted, "rows": int(fair.sum()), "mae": mae, "previous_mae": previous}


@dataclass
class _IncumbentWork(MoleculeWork):
    smiles: str
    seconds: float
    model: Model

    def views(self) -> list[View]:
        return self.model.views()

    def describe(self, molecules: Molecules, rows: pa.Table) -> Described:
        return self.model.evaluate(molecules, rows)

    def finish(self, chunk: Chunk, rows: pa.Table, computed: pa.Table) -> np.ndarray:
        return computed[f"{self.model.name}_pred"].to_numpy()


def _predictions(
    model: Model, training: Training, rows: pa.ChunkedArray, cluster: Cluster
) -> np.ndarray:
    smiles = training.measured.table.smiles
    table = open_table(training.measured.rows.take(rows), smiles=smiles)
    model.check_columns(table.schema.names)
    work = _IncumbentWork(smiles, model.features.seconds, model)
    parts = {c.index: p for c, p in cluster.map_rows(work, table.chunks(model.chunk_rows))}
    return np.concatenate([parts[index] for index in sorted(parts)])
