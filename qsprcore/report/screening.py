"""The summaries of a screen, as the report reads them. It never opens the results."""

import re
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from qsprcore.report import DRAWN_HITS, SCREEN_DETAILS, words
from qsprcore.results import Result
from qsprcore.tables import convert
from qsprcore.tables.units import convertible
from qsprcore.validation.statistics import score

MOST_PAIRS = 6
FEWEST_PAIRED = 3
LABEL_WORDS = "name", "id", "cas"


class ScreenRun:
    """
    Attributes
    ----------
    estimates, models
        By name: the counts of every model and derived column, and what is known of each model.
    sample
        Rows at even steps through the library, by their `row`.
    """

    def __init__(self, result: Result) -> None:
        self.result, self.summary = result, result.summary
        self.job, self.estimates = result.record["job"]["screen"], self.summary["estimates"]
        has_details = result.folder.has(SCREEN_DETAILS)
        self.details = result.folder.read_json(SCREEN_DETAILS) if has_details else {}
        self.models = self.details.get("models", {})
        self.sample = result.table("sample").to_pandas().set_index("row")
        self.is_sampled = len(self.sample) < self.summary["rows"]

    def unit(self, name: str) -> str | None:
        return words.unit_symbol(self.estimates[name]["unit"])

    def axis(self, name: str) -> str:
        return words.with_unit(name, self.unit(name))

    def values(self, name: str) -> pd.Series:
        return self.sample[f"{name}_pred"].dropna()

    def varies(self, name: str) -> bool:
        values = self.values(name)
        return not values.empty and not np.allclose(values, values.iloc[0], atol=0)

    def inside(self, name: str) -> pd.Series:
        """For each of `values`. An estimate without a domain has no row outside it."""
        flags = self.sample.get(f"{name}_in_domain", pd.Series(True, self.sample.index))
        return flags[self.values(name).index].astype(bool)

    @cached_property
    def hits(self) -> list[dict[str, Any]]:
        """Each with its `values` by column, a `label` if the library has one, and `neighbours`."""
        top = self.result.table("top")
        ours = (self.summary["smiles"], *(f"{name}_" for name in self.estimates))
        inputs = [column for column in top.column_names if not column.startswith(ours)]
        labels = [
            c for word in LABEL_WORDS for c in inputs if word in re.split("[^a-z]", c.lower())
        ]
        neighbours = iter(self.details.get("neighbours", []))
        return [
            {"row": row, "label": labels and row[labels[0]], "neighbours": next(neighbours, [])}
            for row in top[:DRAWN_HITS].to_pylist()
        ]

    @property
    def pairs(self) -> list[dict[str, Any]]:
        """Estimates of one property, on the sampled rows that both cover, in the first's unit."""
        pairs = []
        for first, second in combinations(self.estimates, 2):
            both = self.values(first).index.intersection(self.values(second).index)
            if len(both) >= FEWEST_PAIRED and self._same_property(first, second):
                x, y = (self.values(name)[both].to_numpy() for name in (first, second))
                own, other = (self.estimates[name]["unit"] for name in (first, second))
                y = y if own == other else convert(y, other, own)
                inside = (self.inside(first)[both] & self.inside(second)[both]).to_numpy()
                points = pd.DataFrame({"x": x, "y": y, "inside": inside})
                figures = score(x, y) | {"bias": (y - x).mean()}
                pairs.append({"names": (first, second), "points": points, **figures})
        return pairs[:MOST_PAIRS]

    def _same_property(self, *names: str) -> bool:
        first, second = map(self._properties, names)
        return bool(first & second) and convertible(*(self.estimates[n]["unit"] for n in names))

    def _properties(self, name: str) -> set[str]:
        """A model's target, and a symbol such as `tg` that a name starts with."""
        symbol = re.findall(r"^[a-z]{2}(?![a-z])", name.lower())
        return {*symbol, self.models.get(name, {}).get("target", name).lower()}
