"""Several featurizers and a user's own numeric columns, as one matrix with named columns."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from qsprcore.errors import InputError, unknown
from qsprcore.estimators import from_spec
from qsprcore.features import FEATURIZERS
from qsprcore.features.base import Computed, Featurizer, to_float32
from qsprcore.features.cache import compute_cached
from qsprcore.molecules import Molecules, View

OWN_COLUMN = "column"


@dataclass
class FeatureSet:
    """Features by the spec that a user wrote for them, such as `morgan:radius=3`.

    Attributes
    ----------
    featurizers
        By spec.
    own_columns
        The names of the input's own columns, by spec.
    """

    featurizers: dict[str, Featurizer]
    own_columns: dict[str, str]

    @classmethod
    def parse(cls, specs: Sequence[str], columns: Sequence[str] = ()) -> "FeatureSet":
        """A spec names a featurizer, one of `columns`, or one descriptor, such as `xtb_HOMO`.

        `column:NAME` is always a column. A descriptor brings its featurizer, at the defaults.
        """
        featurizers: dict[str, Featurizer] = {}
        own_columns = {}
        by_loose_name = {name.strip().casefold(): name for name in columns}
        for spec in dict.fromkeys(specs):
            name = spec.removeprefix(f"{OWN_COLUMN}:")
            if spec.partition(":")[0] in FEATURIZERS:
                featurizers[spec] = from_spec("feature", spec, FEATURIZERS).fit()
            elif name in columns:
                own_columns[spec] = name
            elif name.strip().casefold() in by_loose_name:
                own_columns[spec] = by_loose_name[name.strip().casefold()]
            elif (family := spec.partition("_")[0]) in FEATURIZERS:
                default = FEATURIZERS[family]().fit()
                if spec not in (names := default.get_feature_names_out().tolist()):
                    raise unknown("descriptor", spec, names)
                featurizers = {family: default} | featurizers  # the first of a kind has its name
            else:
                raise unknown("feature or column", name, [*FEATURIZERS, *columns])
        return cls(featurizers, own_columns)

    @cached_property
    def sources(self) -> dict[str, tuple[str, str]]:
        """For each column of the matrix, its spec and its name there."""
        sources: dict[str, tuple[str, str]] = {}
        uses = dict.fromkeys(FEATURIZERS, 0)
        for spec, featurizer in self.featurizers.items():
            uses[featurizer.name] += 1
            prefix = featurizer.name + (f"_{n}" if (n := uses[featurizer.name]) > 1 else "")
            sources |= {f"{prefix}_{name}": (spec, name) for name in featurizer.names()}
        return sources | {f"{OWN_COLUMN}_{c}": (spec, c) for spec, c in self.own_columns.items()}

    @property
    def names(self) -> list[str]:
        return list(self.sources)

    @property
    def own_names(self) -> dict[str, str]:
        """The input's own columns, by their names in the matrix."""
        return {f"{OWN_COLUMN}_{column}": column for column in self.own_columns.values()}

    def own_values(self, X: np.ndarray, names: Sequence[str]) -> dict[str, np.ndarray]:
        """Those of the input's own columns that are in a matrix whose columns are `names`."""
        own = self.own_names
        return {own[name]: X[:, index] for index, name in enumerate(names) if name in own}

    def check_columns(self, available: Sequence[str], user: str) -> None:
        for column in self.own_columns.values():
            if column not in available:
                raise InputError(f"{user} needs a column called {column!r}.")

    def fingerprints(self) -> dict[str, str]:
        """By spec, for the featurizers that load a file: it is an input of the run."""
        loaded = {spec: f for spec, f in self.featurizers.items() if hasattr(f, "table_")}
        return {spec: featurizer.fingerprint for spec, featurizer in loaded.items()}

    def restricted_to(self, names: Sequence[str]) -> "FeatureSet":
        """Without the specs that none of `names` comes from."""
        specs = {self.sources[name][0] for name in names}
        # A second featurizer of one kind is named for its place, so the first has to stay.
        kinds = {self.featurizers[spec].name for spec in specs & self.featurizers.keys()}
        return FeatureSet(
            {spec: f for spec, f in self.featurizers.items() if f.name in kinds},
            {spec: column for spec, column in self.own_columns.items() if spec in specs},
        )

    def chunk_rows(self, names: Sequence[str]) -> int:
        """Molecules in one task, when only `names` are computed."""
        counts = Counter(self.sources[name][0] for name in names)
        sizes = (f.chunk_rows_for(counts[s]) for s, f in self.featurizers.items() if s in counts)
        return min(sizes, default=Featurizer.chunk_rows)

    @property
    def seconds(self) -> float:
        return max((f.seconds for f in self.featurizers.values()), default=Featurizer.seconds)

    def views(self) -> list[View]:
        return [view for featurizer in self.featurizers.values() for view in featurizer.views()]

    def compute_all(self, molecules: Molecules, rows: pa.Table) -> Computed:
        """Every column, through the cache. `rows` is the table that the molecules came from."""
        return self._assemble(
            molecules, rows, self.names, lambda featurizer, _: compute_cached(featurizer, molecules)
        )

    def compute(self, molecules: Molecules, rows: pa.Table, names: Sequence[str]) -> Computed:
        """Only the columns called `names`, past the cache."""
        return self._assemble(
            molecules, rows, names, lambda featurizer, own: featurizer.compute(molecules, own)
        )

    def _assemble(
        self,
        molecules: Molecules,
        rows: pa.Table,
        names: Sequence[str],
        compute: Callable[[Featurizer, list[str]], Computed],
    ) -> Computed:
        wanted: dict[str, dict[int, str]] = {}
        for position, name in enumerate(names):
            if name not in self.sources:
                raise InputError(f"The feature {name!r} does not exist in the installed libraries.")
            spec, own_name = self.sources[name]
            wanted.setdefault(spec, {})[position] = own_name
        values, failures = np.empty((len(molecules), len(names)), np.float32), dict[int, str]()
        for spec, block in wanted.items() if len(molecules) else ():
            if spec in self.featurizers:
                computed = compute(self.featurizers[spec], list(block.values()))
            else:
                computed = _own_column(rows, self.own_columns[spec], molecules.rows)
            values[:, _as_index(list(block))] = to_float32(computed.values)
            failures = computed.failures | failures
        return Computed(values, failures)


def _as_index(positions: list[int]) -> slice | list[int]:
    """A slice where possible, since it copies many times faster than a list."""
    first, last = positions[0], positions[-1]
    return slice(first, last + 1) if last - first + 1 == len(positions) else positions


def _own_column(rows: pa.Table, column: str, positions: np.ndarray) -> Computed:
    from qsprcore.tables import read_numbers

    values, reasons = read_numbers(rows[column].take(positions), column=column)
    failures = {index: f"{column}: {reason}" for index, reason in enumerate(reasons) if reason}
    return Computed(values[:, None], failures)
