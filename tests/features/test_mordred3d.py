import numpy as np
import pytest
from rdkit import Chem
from scipy.spatial.distance import pdist

from qsprcore.features import FEATURIZERS
from qsprcore.features.conformer import conformer
from qsprcore.molecules import parse_all

MORDRED3D = FEATURIZERS["mordred3d"]()
NAMES = MORDRED3D.descriptor_names()


def compute(smiles, names=NAMES):
    return MORDRED3D.compute(parse_all(smiles)[0], names)


def describe(smiles):
    values, failures = compute([smiles])
    assert not failures
    return dict(zip(NAMES, values[0], strict=True))


def test_the_papers_descriptors_are_there_once():
    assert len(set(NAMES)) == len(NAMES)
    assert {"GRAVHp", "RDF105u", "HATSe", "R6p", "De", "HATS7v", "H0p", "FPSA3"} <= set(NAMES)


@pytest.mark.parametrize("weight", "umvepis")
def test_rdkits_vectors_obey_the_identities_that_their_names_imply(weight):
    values = describe("CC(O)c1ccncc1")

    def named(stem):
        return values[stem.replace("_", weight)]

    l1, l2, l3 = map(named, ["L1_", "L2_", "L3_"])
    expected = {
        "T_": l1 + l2 + l3,
        "A_": l1 * l2 + l1 * l3 + l2 * l3,
        "V_": named("T_") + named("A_") + l1 * l2 * l3,
        "P2_": l2 / named("T_"),
        "K_": 0.75 * sum(abs(each / named("T_") - 1 / 3) for each in (l1, l2, l3)),
        "D_": np.mean([named(f"E{axis}_") for axis in (1, 2, 3)]),
        "HT_": named("H0_") + 2 * sum(named(f"H{lag}_") for lag in range(1, 9)),
        "HATS_": named("HATS0_") + 2 * sum(named(f"HATS{lag}_") for lag in range(1, 9)),
        "RT_": 2 * sum(named(f"R{lag}_") for lag in range(1, 9)),
        "RT_+": max(named(f"R{lag}_+") for lag in range(1, 9)),
    }
    assert {stem: named(stem) for stem in expected} == pytest.approx(expected, abs=0.02)


def test_rdf_and_the_gravitational_index_match_their_definitions():
    mol = conformer(Chem.MolFromSmiles("CCCO"), 10)
    distances = pdist(mol.GetConformer().GetPositions())
    masses = pdist([[atom.GetMass()] for atom in mol.GetAtoms()], lambda a, b: a[0] * b[0])
    values = describe("CCCO")
    assert values["RDF025u"] == pytest.approx(np.exp(-100 * (2.5 - distances) ** 2).sum(), abs=1e-3)
    assert values["GRAVH"] == pytest.approx(np.sum(masses / distances**2))


def test_the_donor_surface_is_that_of_hydrogens_on_heteroatoms():
    ether, alcohol, water = map(describe, ["COC", "CCO", "O"])
    assert 0 == ether["FHDSA"] < alcohol["FHDSA"] < water["FHDSA"]
    assert water["HDSA"] == pytest.approx(water["PPSA1"])
    assert water["TMSA"] == pytest.approx(water["PPSA1"] + water["PNSA1"])


def test_spellings_and_mirror_images_agree_and_diastereomers_do_not():
    values, _ = compute(
        [
            "C[C@H](O)[C@H](N)CC",
            "CC[C@@H](N)[C@H](C)O",
            "C[C@@H](O)[C@@H](N)CC",
            "C[C@H](O)[C@@H](N)CC",
        ]
    )
    np.testing.assert_array_equal(values[0], values[1])
    np.testing.assert_array_equal(values[0], values[2])
    assert not np.allclose(values[0], values[3])


def test_values_do_not_depend_on_earlier_molecules_or_on_other_names():
    alone = compute(["CO"]).values[0]
    np.testing.assert_array_equal(compute(["C" * 14 + "Br", "CO"]).values[1], alone)
    np.testing.assert_array_equal(compute(["CO"], NAMES[::-50]).values[0], alone[::-50])
    assert describe("CO")["HATS7v"] == describe("CO")["R8m+"] == 0  # no atoms lie so far apart


def test_hexafluorophosphate_is_an_octahedron():
    mol = conformer(Chem.MolFromSmiles("F[P-](F)(F)(F)(F)F"), 10)
    distances = np.sort(pdist(mol.GetConformer().GetPositions()))
    expected = [1] * 6 + [2**0.5] * 12 + [2] * 3
    np.testing.assert_allclose(distances / distances[0], expected, atol=0.01)


def test_open_ends_are_closed_with_carbon():
    np.testing.assert_array_equal(*compute(["*OCC*", "COCCC"]).values)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("smiles", ["[Br-]", "[Na+]", "[H][H]", "[CH3]", "Cl[Fe](Cl)Cl"])
def test_odd_molecules_give_values_quietly(smiles, capfd):
    assert describe(smiles)["TMSA"] > 50
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("smiles", "reason"),
    [
        ("C" * 151, "too large: 151 heavy atoms, the limit is 150"),
        ("C1[C@H]2CC[C@H]1C=C2", "no 3D geometry"),
        ("[Og]", "no parameters for Og"),
    ],
)
def test_a_molecule_without_geometry_gets_a_reason_and_spares_the_others(smiles, reason):
    values, failures = compute([smiles, "CCO"])
    assert list(failures) == [0]
    assert reason in failures[0]
    assert np.isfinite(values[1]).all()
