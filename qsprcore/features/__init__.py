"""Featurizers, found by name in `FEATURIZERS`."""

from qsprcore.estimators import by_name
from qsprcore.features.base import Featurizer
from qsprcore.features.composition import Composition
from qsprcore.features.dft import DFT
from qsprcore.features.mol2vec import Mol2Vec
from qsprcore.features.mordred_2d import Mordred
from qsprcore.features.mordred_3d import Mordred3D
from qsprcore.features.morgan import Morgan
from qsprcore.features.rdkit_descriptors import RDKitDescriptors
from qsprcore.features.topology import Topology
from qsprcore.features.xtb import XTB

FEATURIZERS: dict[str, type[Featurizer]] = by_name(
    Mol2Vec,
    Morgan,
    RDKitDescriptors,
    Topology,
    Composition,
    Mordred,
    Mordred3D,
    XTB,
    DFT,
)

__all__ = ["FEATURIZERS", "Featurizer"]
