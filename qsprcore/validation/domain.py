"""The applicability domain: whether the training data says anything about a molecule.

Judging a molecule takes one table look-up for each of its atom environments, so the cost does not
grow with the training set, as a search for neighbours would.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from qsprcore.molecules import Molecules, positions_in
from qsprcore.molecules.views import morgan, outline

RADIUS = 1
PROFILE_VIEWS = [outline, morgan(RADIUS)]
TYPICAL_SHARE = 0.95
LEAST_NOVELTY_LIMIT = 0.1
ENOUGH_EXAMPLES = 10
ENOUGH_SHARE = 0.05


def profile(molecules: Molecules) -> pa.Table:
    """What the domain needs to know, one row per molecule."""
    ids, _, offsets = molecules.environments(RADIUS)
    return pa.table(
        {
            "environments": pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), ids),
            "elements": pa.array(map(" ".join, molecules.elements), pa.string()),
            "heavy_atoms": molecules.heavy_atoms,
            "is_salt": molecules.is_salt,
            "is_radical": molecules.is_radical,
        }
    )


class Verdicts(NamedTuple):
    """For each molecule.

    Attributes
    ----------
    reasons
        Why it is out of domain, as `kind: details`, or None.
    novelty
        The share of its atom environments that training never saw.
    rarity
        How seldom training saw them, from 0 (all common) to 1 (all new).
    """

    reasons: np.ndarray
    novelty: np.ndarray
    rarity: np.ndarray

    def flag(self, outside: np.ndarray, reason: str, *details: np.ndarray) -> None:
        """Give the reason, formatted with each one's details, to those that have none yet."""
        for index in np.flatnonzero(outside & np.equal(self.reasons, np.array(None))).tolist():
            self.reasons[index] = reason.format(*(detail[index] for detail in details))


@dataclass(frozen=True)
class Domain:
    """What the training molecules were like.

    Attributes
    ----------
    environments, occurrences
        Every atom environment, and the number of molecules that have it.
    novelty_limit
        The novelty that 95% of the training molecules stay within, each against all the others.
    ranges
        The lowest and highest value of each of the user's own columns.
    """

    elements: list[str]
    has_salts: bool
    has_radicals: bool
    fewest_atoms: int
    most_atoms: int
    environments: np.ndarray
    occurrences: np.ndarray
    novelty_limit: float
    ranges: dict[str, list[float]]

    @classmethod
    def fit(cls, profiles: pa.Table, own_columns: dict[str, np.ndarray]) -> "Domain":
        ids, lengths = _environments(profiles)
        environments, position, occurrences = np.unique(ids, False, True, True)
        novelty = _means(occurrences[position] == 1, lengths)
        heavy_atoms = profiles["heavy_atoms"].to_numpy()
        return cls(
            elements=sorted({"H", *" ".join(profiles["elements"].unique().to_pylist()).split()}),
            has_salts=_is_represented(profiles["is_salt"]),
            has_radicals=_is_represented(profiles["is_radical"]),
            fewest_atoms=int(heavy_atoms.min()),
            most_atoms=int(heavy_atoms.max()),
            environments=environments,
            occurrences=occurrences,
            novelty_limit=max(float(np.quantile(novelty, TYPICAL_SHARE)), LEAST_NOVELTY_LIMIT),
            ranges={
                name: [float(np.fmin.reduce(values)), float(np.fmax.reduce(values))]
                for name, values in own_columns.items()
            },
        )

    def judge(self, profiles: pa.Table, own_columns: dict[str, np.ndarray]) -> Verdicts:
        ids, lengths = _environments(profiles)
        seen = np.append(self.occurrences, 0)[positions_in(self.environments, ids)]
        novelty = _means(seen == 0, lengths)
        verdicts = Verdicts(
            np.full(len(profiles), None), novelty, _means(1 / np.sqrt(1 + seen), lengths)
        )
        new_elements = self._new_elements(profiles["elements"])
        verdicts.flag(new_elements != "", "element: training has no {}", new_elements)
        if not self.has_salts:
            verdicts.flag(profiles["is_salt"].to_numpy(), "salt: training has too few")
        if not self.has_radicals:
            verdicts.flag(profiles["is_radical"].to_numpy(), "radical: training has too few")
        atoms = profiles["heavy_atoms"].to_numpy()
        verdicts.flag(
            (atoms < self.fewest_atoms) | (atoms > self.most_atoms),
            f"size: {{}} heavy atoms, training has {self.fewest_atoms} to {self.most_atoms}",
            atoms,
        )
        for name, (low, high) in self.ranges.items():
            values = own_columns[name]
            verdicts.flag(
                ~((low <= values) & (values <= high)),
                f"column: {{}} is {{:g}}, training has {low:g} to {high:g}",
                np.full(len(values), name),
                values,
            )
        verdicts.flag(
            novelty > self.novelty_limit,
            f"fragments: {{:.0%}} are new to the model, the limit is {self.novelty_limit:.0%}",
            novelty,
        )
        return verdicts

    def _new_elements(self, elements: pa.ChunkedArray) -> np.ndarray:
        coded = elements.combine_chunks().dictionary_encode()
        known = set(self.elements)
        new = [", ".join(sorted(set(e.split()) - known)) for e in coded.dictionary.to_pylist()]
        return np.array(new, dtype=object)[coded.indices.to_numpy()]


def flag_leverage(verdicts: Verdicts, relative_leverage: np.ndarray) -> None:
    """A linear model extrapolates where the leverage exceeds h*."""
    verdicts.flag(relative_leverage > 1, "leverage: {:.2f} times h*", relative_leverage)


def _is_represented(is_of_kind: pa.ChunkedArray) -> bool:
    """A stray radical or salt in a large table, often a mistyped SMILES, says nothing of others."""
    return pc.sum(is_of_kind).as_py() >= min(ENOUGH_EXAMPLES, ENOUGH_SHARE * len(is_of_kind))


def _environments(profiles: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    lists = profiles["environments"].combine_chunks()
    return lists.flatten().to_numpy(), lists.value_lengths().to_numpy()


def _means(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return np.bincount(owners, values, len(lengths)) / np.maximum(lengths, 1)
