"""The versions that a run records, and that a driver and its workers must share."""

import platform
from contextlib import suppress
from importlib import metadata

# These make the numbers, so a run is not resumed under others.
NUMERICAL = (
    "qsprcore",
    "rdkit",
    "numpy",
    "scipy",
    "scikit-learn",
    "xgboost",
    "xgboost-cpu",
    "optuna",
    "gensim",
    "mordredcommunity",
    "keras",
    "tensorflow",
    "jax",
    "tblite",
    "pyscf",
)
PLUMBING = ("dask", "distributed", "pyarrow", "pandas")


def installed_versions() -> dict[str, str]:
    """Read from the packages' metadata, so that none is imported."""
    found = {"python": platform.python_version()}
    for name in NUMERICAL + PLUMBING:
        with suppress(metadata.PackageNotFoundError):
            found[name.removesuffix("-cpu")] = metadata.version(name)
    return found
