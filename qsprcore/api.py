"""The Python API. Keyword options are the keys of a job file, which docs/jobs.md lists.

Each function that runs a job also takes `out`, `cluster`, `workers` and `gpu`, and uses the
caller's Dask client if there is one.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qsprcore.jobs import Job, read_job
from qsprcore.jobs.files import job_of, job_with
from qsprcore.results import Result

if TYPE_CHECKING:
    from qsprcore.predictor import Model

__all__ = ["Result", "embed", "featurize", "load", "run", "screen", "train"]


def train(data: Any, target: str | None = None, **options: Any) -> Result:
    """Validate and fit a model on a file, URL, data set name or data frame.

    Examples
    --------
    >>> result = qsprcore.train("pah-bp", model="xgboost")
    >>> result.metrics["cv"]["mae"], result.model.predict(["c1ccc2ccccc2c1"])
    """
    return _run(job_of("train", {"data": data, "target": target, **options}))


def screen(library: Any, model: Any = None, **options: Any) -> Result:
    """Predict every row of a library. The rows are the result's `results`.

    `model` is a run, a model, a folder or a published name, or a list of those.
    """
    return _run(job_of("screen", {"library": library, "models": model, **options}))


def featurize(data: Any, features: Any, **options: Any) -> Result:
    """Compute the features of every row. They are the result's `results`."""
    return _run(job_of("featurize", {"data": data, "features": features, **options}))


def embed(corpus: Any, **options: Any) -> Result:
    """Train mol2vec vectors. Use them as the feature `mol2vec:FOLDER`."""
    return _run(job_of("embed", {"corpus": corpus, **options}))


def run(job: "str | os.PathLike[str] | Mapping[str, Any]", **overrides: Any) -> Result:
    """Run a job file, a bundled job's name, or a dictionary shaped like a job file."""
    if isinstance(job, Mapping):
        return _run(job_with(job, overrides))
    return _run(read_job(job, overrides), Path(job).stem)


def load(model: "str | os.PathLike[str]") -> "Model":
    """Open a run folder, its `model` folder, a published `NAME`, or `NAME@VERSION`."""
    from qsprcore.predictor import load_model
    from qsprcore.registry import locate_model

    return load_model(locate_model(os.fspath(model)))


def _run(job: Job, name: str | None = None) -> Result:
    from qsprcore.workflows.launch import launch

    return launch(job, name)
