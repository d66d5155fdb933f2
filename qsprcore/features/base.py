"""The interface of a featurizer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from importlib.metadata import version
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from rdkit import Chem, rdBase
from sklearn.base import TransformerMixin

from qsprcore.errors import MoleculeError
from qsprcore.estimators import Estimator, digest
from qsprcore.molecules import Molecules, View, canonical_smiles, parse_all, split_ions

COUNTERION = "counterion_"


class Computed(NamedTuple):
    """One row of values per molecule, and by index the reason for each molecule that failed."""

    values: np.ndarray
    failures: dict[int, str]


class Featurizer(TransformerMixin, Estimator, ABC):
    """Turns molecules into named numbers. A missing value is NaN.

    Attributes
    ----------
    chunk_rows
        Molecules in one task: a second or two of work.
    seconds
        The time limit for one molecule.
    cached_singly
        Whether each molecule has a cache entry of its own, as slow features should.
    revision
        Raised whenever the values change, which retires the cached ones.
    packages
        The distributions whose versions can change the values.
    """

    chunk_rows: ClassVar[int] = 8192
    seconds: ClassVar[float] = 30
    cached_singly: ClassVar[bool] = False
    revision: ClassVar[int] = 1
    packages: ClassVar[tuple[str, ...]] = ("rdkit",)

    @abstractmethod
    def names(self) -> list[str]:
        """Every value that this featurizer can compute."""

    @abstractmethod
    def compute(self, molecules: Molecules, names: Sequence[str]) -> Computed:
        """The values called `names`, in that order. Work for the others is not done."""

    def views(self) -> list[View]:
        """What `compute` reads of the molecules, so that one parse can serve it."""
        return [canonical_smiles]

    def chunk_rows_for(self, values: int) -> int:
        """Molecules in one task that computes only so many of the values."""
        return self.chunk_rows

    def fit(self, smiles: Any = None, y: Any = None) -> Self:
        """Check the options and load what `compute` needs. Nothing is learnt from data."""
        return self

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that the values depend on, the molecules aside."""
        return digest([self, self.revision, list(map(version, self.packages))])

    def transform(self, smiles: Iterable[str]) -> np.ndarray:
        """All values, shape (molecules, names). A molecule that fails gives a row of NaN."""
        molecules, invalid = parse_all(smiles, self.views())
        values, failures = self.compute(molecules, self.names())
        matrix = np.full((len(molecules) + len(invalid), values.shape[1]), np.nan, np.float32)
        matrix[molecules.rows] = to_float32(values)
        matrix[molecules.rows[list(failures)]] = np.nan
        return matrix

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([f"{self.name}_{name}" for name in self.names()], dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return True


class PerIonFeaturizer(Featurizer):
    """Descriptors of one connected molecule, applied to each ion of a salt.

    `X` describes the main component (see `split_ions`). `counterion_X` is the sum over the other
    components, and 0 where there are none.
    """

    @abstractmethod
    def descriptor_names(self) -> list[str]:
        """Every descriptor of one component."""

    @abstractmethod
    def calculator(self, names: Sequence[str]) -> Callable[[Chem.Mol], Iterable[float]]:
        """A function from one component to its values of `names`. It may raise MoleculeError.

        The component is freshly parsed from its canonical SMILES, so its atom order is the same
        for every spelling.
        """

    def names(self) -> list[str]:
        names = self.descriptor_names()
        return names + [COUNTERION + name for name in names]

    def compute(self, molecules: Molecules, names: Sequence[str]) -> Computed:
        is_counterion = np.array([name.startswith(COUNTERION) for name in names], dtype=bool)
        describe_main = self._describer(np.array(names)[~is_counterion].tolist())
        describe_counterion = self._describer(
            [name.removeprefix(COUNTERION) for name in np.array(names)[is_counterion].tolist()]
        )
        values, failures = np.zeros((len(molecules), len(names))), {}
        with rdBase.BlockLogs(), np.errstate(all="ignore"):
            for index, smiles in enumerate(molecules.smiles):
                main, *others = split_ions(smiles)
                try:
                    values[index, ~is_counterion] = describe_main(main)
                    for other in others:
                        values[index, is_counterion] += describe_counterion(other)
                except MoleculeError as error:
                    failures[index] = f"{self.name}: {error}"
        return Computed(values, failures)

    def _describer(self, names: list[str]) -> Callable[[str], np.ndarray]:
        if not names:
            return lambda smiles: np.empty(0)
        calculate = self.calculator(names)
        known: dict[str, np.ndarray] = {}  # the same few ions come again and again

        def describe(smiles: str) -> np.ndarray:
            if smiles not in known:
                mol = Chem.MolFromSmiles(smiles)
                if mol is None:
                    raise MoleculeError(f"RDKit cannot read back its own SMILES {smiles}")
                known[smiles] = np.fromiter(calculate(mol), np.float64, len(names))
            return known[smiles]

        return describe


def to_float32(values: np.ndarray) -> np.ndarray:
    """Single precision, with NaN for whatever is infinite or does not fit."""
    with np.errstate(over="ignore"):
        single = np.asarray(values, dtype=np.float32)
    infinite = np.isinf(single)
    return np.where(infinite, np.float32(np.nan), single) if infinite.any() else single
