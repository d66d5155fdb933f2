"""Scheduled retraining: skip what is unchanged, and replace a model only with one no worse."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

import numpy as np

from qsprcore.engine import Cluster, Run
from qsprcore.engine.lock import RunLock
from qsprcore.errors import InputError
from qsprcore.molecules import canonical_smiles, parse_all
from qsprcore.predictor import Model, load_model
from qsprcore.predictor.transforms import TRANSFORMS
from qsprcore.registry import Published
from qsprcore.tables import convert
from qsprcore.tables.units import convertible
from qsprcore.workflows.predicting import predict_on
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


def incumbent_of(training: Training) -> Model | None:
    """The version in use, if any. It is an error if the new model could not stand in for it."""
    published = Published(str(training.job.publish))
    if not published.current():
        return None
    model = load_model(published.model_folder())
    if model.name != training.name:
        raise InputError(
            f"The model published as {published.name!r} predicts {model.name!r}, and this one "
            f"{training.name!r}. Publish under another name or, if they are the same, see --name."
        )
    units = model.unit, training.unit
    if units[0] != units[1] and (None in units or not convertible(*map(str, units))):
        raise InputError(f"The unit was {model.unit} and is now {training.unit}: see --unit.")
    model.features.check_columns(training.measured.table.schema.names, "The version in use")
    return model


def publish(training: Training, run: Run, cluster: Cluster) -> None:
    published = Published(str(training.job.publish))
    with RunLock(published.folder):
        current = published.current()
        # A driver that died before it could close its run has already added this version.
        version, record = unchanged_version(training) or (None, None)
        if version is None or record is None:
            record = _verdict(training, run, incumbent_of(training), cluster) | {
                "compared_with": current,
                "signature": signature(training),
                "run": str(run.folder),
                "structures": run.record["rows"]["structures"],
                "published": datetime.now(UTC).isoformat(timespec="seconds"),
            }
            version = published.add(run.folder / "model", record)
    run.record["published"] = {"name": published.name, "version": version, **record}


def _verdict(
    training: Training, run: Run, incumbent: Model | None, cluster: Cluster
) -> dict[str, Any]:
    held_out = run.folder.read_parquet("test_predictions.parquet")
    forward = TRANSFORMS[training.job.transform].forward
    observed = forward(held_out["observed"].to_numpy())
    errors = np.abs(forward(held_out["predicted"].to_numpy()) - observed)
    if incumbent is None:
        return {"accepted": True, "rows": len(errors), "mae": errors.mean(), "previous_mae": None}
    rows, smiles = training.measured.rows.take(held_out["row"]), training.measured.table.smiles
    rival = predict_on(cluster, incumbent, rows, smiles)[f"{incumbent.name}_pred"].to_numpy()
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
