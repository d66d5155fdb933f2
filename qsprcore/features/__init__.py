"""Featurizers, found by name in `FEATURIZERS`."""

from qsprcore.estimators import by_name
from qsprcore.features.base import Featurizer
from qsprcore.features.composition import Composition
from qsprcore.features.morgan import Morgan
from qsprcore.features.rdkit_descriptors import RDKitDescriptors

FEATURIZERS: dict[str, type[Featurizer]] = by_name(
    Morgan,
    RDKitDescriptors,
    Composition,
)

__all__ = ["FEATURIZERS", "Featurizer"]
