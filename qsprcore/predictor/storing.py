"""The model folder: JSON, NumPy arrays and Parquet. Nothing in it is code."""

import io
import os
import zipfile
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
from rdkit import rdBase

from qsprcore.errors import InputError
from qsprcore.estimators import digest, from_data, to_data
from qsprcore.features import FEATURIZERS
from qsprcore.features.sets import FeatureSet
from qsprcore.models import LEARNERS
from qsprcore.molecules import Filters, parse_all
from qsprcore.predictor.fitting import Fitted
from qsprcore.predictor.model import Model
from qsprcore.storage import Folder
from qsprcore.validation.domain import Domain
from qsprcore.validation.interval import Interval

FORMAT_VERSION = 1
DESCRIPTION, ARRAYS, TRAINING = "model.json", "arrays.npz", "training.parquet"
PROBES = 8
PROBE_TOLERANCE = 1e-4


def _contents(model: Model) -> dict[str, Any]:
    return {
        "name": model.name,
        "target": model.target,
        "unit": model.unit,
        "transform": model.transform,
        "filters": asdict(model.filters),
        "featurizers": model.features.featurizers,
        "own_columns": model.features.own_columns,
        "fitted": vars(model.fitted),
        "interval": vars(model.interval),
        "domain": vars(model.domain),
    }


def fingerprint(model: Model) -> str:
    return digest(_contents(model))


def save_model(model: Model, folder: Folder) -> None:
    arrays: dict[str, np.ndarray] = {}
    rows = _probe_rows(model)
    contents = _contents(model) | {"probes": {"rows": rows, **_probe(model, rows)}}
    header = {"format_version": FORMAT_VERSION, "rdkit_version": rdBase.rdkitVersion}
    description = header | to_data(contents, arrays)
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **arrays)
    folder.write(ARRAYS, archive.getbuffer())
    folder.write_parquet(TRAINING, model.training)
    folder.write_json(DESCRIPTION, description)  # last, since it marks the folder as a model


def find_model(location: "str | os.PathLike[str] | Folder") -> Folder:
    """The model folder that `location` is, or that the run at `location` holds."""
    folder = Folder(location)
    for candidate in (folder, folder / "model"):
        if candidate.has(DESCRIPTION):
            return candidate
    inner = [name for name in folder.names() if (folder / name / "model").has(DESCRIPTION)]
    if inner:
        raise InputError(f"{location} holds several models. Name one of: {', '.join(inner)}.")
    raise InputError(f"No model at {location}: give a finished training run or its model folder.")


def load_model(location: "str | os.PathLike[str] | Folder") -> Model:
    """Open a model, and check that it still gives the numbers that it gave when it was saved."""
    folder = find_model(location)
    try:
        description = folder.read_json(DESCRIPTION)
        if description["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{folder} has model format {description['format_version']}, and this qsprcore "
                f"reads up to {FORMAT_VERSION}. Upgrade qsprcore."
            )
        with np.load(io.BytesIO(folder.read(ARRAYS)), allow_pickle=False) as arrays:
            stored = from_data(description, arrays, FEATURIZERS | LEARNERS)
        model = _assemble(stored, folder.read_parquet(TRAINING))
    except InputError:
        raise
    except (FileNotFoundError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"The model at {folder} is damaged: {error!r}") from None
    _check_probes(model, stored["probes"], stored["rdkit_version"])
    return model


def _assemble(stored: dict[str, Any], training: pa.Table) -> Model:
    elements = stored["filters"]["elements"]
    return Model(
        name=stored["name"],
        target=stored["target"],
        unit=stored["unit"],
        transform=stored["transform"],
        filters=Filters(**stored["filters"] | {"elements": elements and tuple(elements)}),
        features=FeatureSet(stored["featurizers"], stored["own_columns"]),
        fitted=Fitted(**stored["fitted"]),
        interval=Interval(**stored["interval"]),
        domain=Domain(**stored["domain"]),
        training=training,
    )


def _probe_rows(model: Model) -> list[int]:
    """Training rows from small to large, or just the two smallest where features are slow."""
    by_size = np.argsort(model.training["heavy_atoms"].to_numpy(), kind="stable")
    if any(featurizer.cached_singly for featurizer in model.features.featurizers.values()):
        return by_size[:2].tolist()
    return by_size[np.linspace(0, 0.9 * len(by_size), PROBES).astype(int)].tolist()


def _probe(model: Model, rows: list[int]) -> dict[str, np.ndarray]:
    training = model.training.take(rows)
    table = training.select(["smiles"])
    for name, column in model.features.own_names.items():
        table = table.append_column(column, training[name])
    molecules, _ = parse_all(table["smiles"].to_pylist())
    X, _ = model.matrix(molecules, table)
    return {"features": X, "predictions": model.fitted.learner.predict(X)}


def _check_probes(model: Model, stored: dict[str, Any], rdkit_version: str) -> None:
    advice = (
        f"It was trained with RDKit {rdkit_version}, and this is {rdBase.rdkitVersion}. "
        "Install the libraries that trained it, or train it again."
    )
    try:
        now = _probe(model, stored["rows"])
    except InputError as error:
        raise InputError(f"{error}\n{advice}") from None
    if now["features"].shape != stored["features"].shape:
        raise InputError(f"The model's probe molecules can no longer be read.\n{advice}")
    same = np.isclose(now["features"], stored["features"], PROBE_TOLERANCE, 1e-5, equal_nan=True)
    if not same.all():
        changed = model.fitted.columns[int(np.argmin(same.all(axis=0)))]
        raise InputError(f"The feature {changed} has other values than in training.\n{advice}")
    margin = PROBE_TOLERANCE * model.interval.quantile
    if not np.allclose(now["predictions"], stored["predictions"], PROBE_TOLERANCE, margin):
        raise InputError(f"The model predicts other values than when it was saved.\n{advice}")
