"""The topology featurizer and RDKit's subsets, against RDKit and known molecules."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from rdkit.Chem import Descriptors, rdMolDescriptors

from qsprcore.errors import InputError
from qsprcore.features.rdkit_descriptors import RDKitDescriptors
from qsprcore.features.topology import Topology

LIBRARY = (
    pd.read_csv(Path(__file__).parents[2] / "datasets/organics_20k.csv").smiles[::100].tolist()
)
ODD = ["C", "[H][H]", "[Na+].[Cl-]", "*CC(*)Cl", "[2H]C([2H])O", "[CH3]", "N->[Pt](Cl)Cl", "[U]"]


def describe(smiles):
    return pd.DataFrame(Topology().transform(smiles), columns=Topology().names())


@pytest.mark.filterwarnings("error")
def test_neither_spelling_nor_batch_changes_a_value():
    smiles = LIBRARY + ODD
    expected = Topology().transform(smiles)
    assert np.isfinite(expected).all()
    mols = [Chem.MolFromSmiles(text) for text in smiles]
    shuffled = [Chem.MolToRandomSmilesVect(mol, 1, randomSeed=1)[0] for mol in mols]
    spelt_out = [Chem.MolToSmiles(Chem.AddHs(mol), kekuleSmiles=True) for mol in mols]
    np.testing.assert_array_equal(Topology().transform(shuffled[::-1])[::-1], expected)
    np.testing.assert_array_equal(Topology().transform(spelt_out), expected)
    np.testing.assert_array_equal(Topology().transform(smiles[:1]), expected[:1])


def test_agrees_with_rdkit():
    smiles = [text for text in LIBRARY if "." not in text and "[" not in text]
    mols, found = [Chem.MolFromSmiles(text) for text in smiles], describe(smiles)
    oracles = {
        "ring": lambda mol: sum(atom.IsInRing() for atom in mol.GetAtoms()),
        "ring_system_rings": lambda mol: len(Chem.GetSSSR(mol)),
        "symmetry_classes": lambda mol: len(set(Chem.CanonicalRankAtoms(mol, breakTies=False))),
        "randic": Descriptors.Chi1,
        "state_max": lambda mol: max(rdMolDescriptors.CalcEStateIndices(mol)),
    }
    for name, oracle in oracles.items():
        np.testing.assert_allclose(found[name], list(map(oracle, mols)), atol=1e-3, err_msg=name)


@pytest.mark.parametrize(
    ("smiles", "expected"),
    [
        ("Cc1ccc(C)cc1", {"para": 1, "ortho": 0, "symmetry_least": 2, "rigid_largest": 8}),
        ("Cc1ccc(Cl)cc1", {"symmetry_least": 1, "outline_least": 2}),
        ("Oc1ccccc1C=O", {"ortho": 1, "phenol": 1, "pair_donor_oxo_4": 1}),
        ("c1ccccc1-c1ccccc1", {"ring_links": 1, "ring_system_parts": 2, "conjugated_largest": 12}),
        ("CCCCCCC(=O)O", {"chain_largest": 6, "rotors": 5, "acid": 1, "mass": 130}),
        ("CC(N)C(=O)[O-].[Na+]", {"components": 2, "stereocentres": 1, "diameter": 3}),
    ],
)
def test_known_molecules(smiles, expected):
    assert describe([smiles]).loc[0, list(expected)].to_dict() == expected


@pytest.mark.parametrize("subset", ["all", "fast"])
def test_a_subset_has_rdkits_own_values(subset):
    featurizer = RDKitDescriptors(subset=subset).fit()
    names = featurizer.descriptor_names()
    assert (len(names) == len(Descriptors.descList)) == (subset == "all")
    smiles = [Chem.CanonSmiles(text) for text in ("CCO", "Oc1ccccc1C=O", "CC(N)C(=O)O")]
    expected = pd.DataFrame([Descriptors.CalcMolDescriptors(Chem.MolFromSmiles(s)) for s in smiles])
    np.testing.assert_allclose(featurizer.transform(smiles)[:, : len(names)], expected[names], 1e-6)


def test_an_unknown_subset_is_refused():
    with pytest.raises(InputError, match="Valid: all, fast"):
        RDKitDescriptors(subset="quick").fit()
