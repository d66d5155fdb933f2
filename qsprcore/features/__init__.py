"""Featurizers, found by name in `FEATURIZERS`."""

from qsprcore.estimators import by_name
from qsprcore.features.base import Featurizer
from qsprcore.features.composition import Composition
from qsprcore.features.mol2vec import Mol2Vec
from qsprcore.features.morgan import Morgan
from qsprcore.features.rdkit_descriptors import RDKitDescriptors

FEATURIZERS: dict[str, type[Featurizer]] = by_name(
    Mol2Vec,
    Morgan,
    RDKitDescriptors,
    Composition,
)

__all__ = ["FEATURIZERS", "Featurizer"]
