"""Train structure-property models, and screen molecular libraries with them, on Dask."""

import importlib
from typing import TYPE_CHECKING, Any

from qsprcore.errors import InputError, QsprError

if TYPE_CHECKING:
    from qsprcore.api import Result, embed, featurize, load, run, screen, train

__all__ = [
    "InputError",
    "QsprError",
    "Result",
    "embed",
    "featurize",
    "load",
    "run",
    "screen",
    "train",
]


def __getattr__(name: str) -> Any:
    """Imports the API on first use, so that workers and `qspr --help` start quickly."""
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("qsprcore")
    if name in __all__:
        return getattr(importlib.import_module("qsprcore.api"), name)
    raise AttributeError(f"module 'qsprcore' has no attribute {name!r}")
