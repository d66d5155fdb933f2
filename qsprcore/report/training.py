"""The files of a training run, as the report reads them."""

from functools import cached_property
from typing import Any

import pandas as pd

from qsprcore.predictor.transforms import TRANSFORMS
from qsprcore.report import DETAILS, words
from qsprcore.results import Result
from qsprcore.wording import score_unit

DRAWN_STRUCTURES = 8
LISTED_ROWS = 8
RIVAL = "predicted:"

Row = dict[Any, Any]


class TrainingRun:
    """
    Attributes
    ----------
    key, scores
        `cv` or `held_back`, and the kept model's figures there.
    unit, score_unit
        Of predictions, and of errors, which are on the modelled scale.
    details
        details.json. Empty if the run could not write it.
    """

    def __init__(self, result: Result) -> None:
        self.result, self.metrics = result, result.metrics
        self.job = result.record["job"]["train"]
        self.name, self.scale = self.metrics["name"], self.metrics["scale"]
        self.data, self.linear = self.metrics["data"], self.metrics.get("linear")
        self.key = "cv" if "cv" in self.metrics else "held_back"
        self.scores, self.test = self.metrics[self.key], self.metrics.get("test")
        self.recipe = self.metrics["models"][self.metrics["model"]]["recipe"]
        self.unit = words.unit_symbol(self.metrics["unit"])
        self.score_unit = score_unit(self.metrics | {"unit": self.unit})
        self.details = result.folder.read_json(DETAILS) if result.folder.has(DETAILS) else {}
        self.transform = TRANSFORMS[self.scale]
        self.validation = "Cross-validation" if self.key == "cv" else "Held-back rows"

    def axis(self, quantity: str) -> str:
        """The label of an axis on the modelled scale."""
        if self.scale == "none":
            return words.with_unit(quantity, self.unit)
        return f"{quantity}, {self.score_unit}"

    def optional(self, name: str) -> pd.DataFrame | None:
        has_file = self.result.folder.has(f"{name}.parquet")
        return self.result.table(name).to_pandas() if has_file else None

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Out of fold, of every repeat."""
        return self._with_errors(self.result.predictions)

    @cached_property
    def unseen(self) -> pd.DataFrame:
        """Out of fold, each structure once."""
        return self.predictions[self.predictions["repeat"] == 0]

    @cached_property
    def tested(self) -> pd.DataFrame | None:
        tested = self.optional("test_predictions")
        return None if tested is None else self._with_errors(tested)

    @cached_property
    def sets(self) -> dict[str, pd.DataFrame]:
        """The rows whose predictions were made without them, by what the report calls them."""
        return {self.validation: self.unseen} | ({"Test set": self.tested} if self.test else {})

    @cached_property
    def scored(self) -> dict[str, dict[str, Any]]:
        """The figures of `sets`."""
        return {self.validation: self.scores} | ({"Test set": self.test} if self.test else {})

    def _with_errors(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Adds `y`, `estimate` and `residual` on the modelled scale, and `covered`."""
        y, estimate = (self.transform.forward(rows[key]) for key in ("observed", "predicted"))
        covered = rows["observed"].between(rows["lower"], rows["upper"])
        return rows.assign(y=y, estimate=estimate, residual=y - estimate, covered=covered)

    @cached_property
    def _all_rows(self) -> pd.DataFrame:
        return pd.concat(
            [rows.assign(is_test=rows is self.tested) for rows in self.sets.values()],
            ignore_index=True,
        )

    @property
    def worst(self) -> list[Row]:
        largest = self._all_rows["residual"].abs().nlargest(DRAWN_STRUCTURES)
        return self._all_rows.loc[largest.index[largest > 0]].to_dict("records")

    @property
    def disagreeing(self) -> list[Row]:
        """The replicates that are furthest apart."""
        rows = self._all_rows[self._all_rows["spread"] > 0]
        return rows.nlargest(DRAWN_STRUCTURES // 2, "spread").to_dict("records")

    @property
    def rejected(self) -> list[Row]:
        """The first rejected rows, with every kind of reason among them if there is room."""
        rows = self.result.rejected.fillna("")
        kinds = rows["reason"].str.split(":").str[0]
        first = rows.groupby([rows["source"], kinds]).cumcount().nsmallest(LISTED_ROWS)
        return rows.loc[first.index].sort_values(["source", "row"]).to_dict("records")

    @property
    def outside(self) -> dict[str, int]:
        """Why out-of-fold rows were out of domain."""
        reasons = self.unseen["domain_reason"].dropna()
        return reasons.str.split(":").str[0].value_counts().to_dict() if len(reasons) else {}

    @property
    def readable_importances(self) -> dict[str, float]:
        columns = self.details["importance"]["columns"]
        return {n: v for n, v in columns.items() if not n.startswith(words.OPAQUE_FEATURES)}
