"""A run folder, opened for reading."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

from qsprcore.engine import read_record
from qsprcore.errors import InputError
from qsprcore.storage import Folder

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from qsprcore.predictor import Model


class Result:
    """What `train`, `screen` and `run` return. `Result(folder)` opens an earlier run.

    It stands for its folder wherever a path or a model is expected.

    Attributes
    ----------
    skipped_as
        For a publishing job whose data and settings were unchanged, the version that it had made.
    """

    def __init__(
        self, location: "str | os.PathLike[str] | Folder", skipped_as: str | None = None
    ) -> None:
        self.folder = Folder(location)
        self.skipped_as = skipped_as

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"<qsprcore run at {self.folder}>"

    @cached_property
    def record(self) -> dict[str, Any]:
        """run.json."""
        return read_record(self.folder)

    @cached_property
    def subruns(self) -> dict[str, "Result"]:
        """The sub-runs that have started, by name."""
        folders = {name: self.folder / name for name in self.record["job"].get("subruns", {})}
        return {name: Result(folder) for name, folder in folders.items() if folder.has("run.json")}

    @property
    def is_trained(self) -> bool:
        return self.folder.has("metrics.json")

    @property
    def is_screened(self) -> bool:
        return self.folder.has("screen.json")

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """metrics.json."""
        return self.folder.read_json(self._needed("metrics.json"))

    @cached_property
    def summary(self) -> dict[str, Any]:
        """screen.json."""
        return self.folder.read_json(self._needed("screen.json"))

    @cached_property
    def model(self) -> "Model":
        from qsprcore.predictor import load_model

        return load_model(self.folder)

    @property
    def predictions(self) -> "pd.DataFrame":
        """The out-of-fold predictions."""
        return self.table("predictions").to_pandas()

    @property
    def trials(self) -> "pd.DataFrame":
        return self.table("trials").to_pandas()

    @property
    def rejected(self) -> "pd.DataFrame":
        return self.table("rejected").to_pandas()

    @property
    def top(self) -> "pd.DataFrame":
        return self.table("top").to_pandas()

    @property
    def results(self) -> "pd.DataFrame":
        """All rows of a screen or of `featurize`, in memory."""
        import pandas as pd

        path = f"{self.folder.path}/{self._needed('results')}"
        return pd.read_parquet(path, filesystem=self.folder.fs)

    def table(self, name: str) -> "pa.Table":
        """The run's file `NAME.parquet`."""
        return self.folder.read_parquet(self._needed(f"{name}.parquet"))

    def _needed(self, name: str) -> str:
        if not self.folder.has(name):
            inner = f" Its sub-runs are: {', '.join(self.subruns)}." if self.subruns else ""
            raise InputError(f"The run at {self.folder} has no {name}.{inner}")
        return name
