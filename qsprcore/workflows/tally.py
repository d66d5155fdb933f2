"""What a screen found, in a size that does not grow with the library."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from qsprcore.workflows.parts import ROW
from qsprcore.workflows.rows import kinds_of

SAMPLE_ROWS = 2000


@dataclass
class Counts:
    """Of one estimate. None of these depends on the order in which parts are added."""

    predicted: int = 0
    in_domain: int | None = None
    lowest: float = np.inf
    highest: float = -np.inf
    outside: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, part: pa.Table, name: str) -> "Counts":
        values = part[f"{name}_pred"].drop_null().to_numpy()
        counts = cls(len(values), None, values.min(initial=np.inf), values.max(initial=-np.inf))
        if f"{name}_in_domain" in part.column_names:
            counts.in_domain = pc.sum(part[f"{name}_in_domain"], min_count=0).as_py()
        if f"{name}_domain_reason" in part.column_names:
            counts.outside = kinds_of(part[f"{name}_domain_reason"].drop_null().to_pylist())
        return counts

    def add(self, other: "Counts") -> None:
        self.predicted += other.predicted
        if other.in_domain is not None:
            self.in_domain = (self.in_domain or 0) + other.in_domain
        self.lowest, self.highest = min(self.lowest, other.lowest), max(self.highest, other.highest)
        self.outside += other.outside

    def as_json(self) -> dict[str, Any]:
        return {
            "predicted": self.predicted,
            "in_domain": self.in_domain,
            "lowest": float(self.lowest) if self.predicted else None,
            "highest": float(self.highest) if self.predicted else None,
            "outside": dict(sorted(self.outside.items())),
        }


@dataclass(frozen=True)
class Ranking:
    column: str
    count: int
    lowest: bool

    def best(self, rows: pa.Table) -> pa.Table:
        """Ties go to the earlier row."""
        order = [(self.column, "ascending" if self.lowest else "descending"), (ROW, "ascending")]
        best = rows.take(pc.select_k_unstable(rows, self.count, order)).sort_by(order)
        return best.filter(best[self.column].is_valid())


@dataclass
class Tally:
    """
    Attributes
    ----------
    phases
        For each column of phase states, how often each occurs.
    sample
        Every row whose number is a multiple of `stride`.
    """

    counts: dict[str, Counts]
    phases: dict[str, Counter[str]]
    top: pa.Table
    sample: pa.Table
    stride: int

    @classmethod
    def of(
        cls, part: pa.Table, estimates: Mapping[str, Any], ranking: Ranking, stride: int
    ) -> "Tally":
        phases = [f"{name}_phase" for name in estimates if f"{name}_log10_viscosity" in estimates]
        return cls(
            {name: Counts.of(part, name) for name in estimates},
            {column: Counter(part[column].drop_null().to_pylist()) for column in phases},
            ranking.best(part),
            _every(part, stride),
            stride,
        )

    def add(self, other: "Tally", ranking: Ranking) -> None:
        for name, counts in other.counts.items():
            self.counts[name].add(counts)
        for column, phases in other.phases.items():
            self.phases[column] += phases
        self.top = ranking.best(pa.concat_tables([self.top, other.top]))
        if len(sample := _every(other.sample, self.stride)):
            self.sample = pa.concat_tables([self.sample, sample])
        while len(self.sample) > 2 * SAMPLE_ROWS:  # the library is larger than was estimated
            self.stride *= 2
            self.sample = _every(self.sample, self.stride)


def _every(rows: pa.Table, stride: int) -> pa.Table:
    return rows.take(np.flatnonzero(rows[ROW].to_numpy() % stride == 0))
