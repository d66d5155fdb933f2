import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mordred import Calculator, Chi, descriptors
from rdkit import Chem

from qsprcore.features import FEATURIZERS
from qsprcore.molecules import parse_all

FULLERENE = (
    "c12c3c4c5c1c1c6c7c2c2c8c3c3c9c4c4c%10c5c5c1c1c6c6c%11c7c2c2c7c8c3c3c8c9c4c4c9c%10c5c5c1c1c6c6"
    "c%11c2c2c7c3c3c8c4c4c9c5c1c1c6c2c3c41"
)
MORDRED = FEATURIZERS["mordred"]()


def compute(smiles, *names):
    values, failures = MORDRED.compute(parse_all(smiles)[0], names or MORDRED.descriptor_names())
    assert not failures
    return values


def test_values_equal_mordreds_own():
    aspirin = Chem.CanonSmiles("CC(=O)Oc1ccccc1C(=O)O")
    own = Calculator(descriptors, ignore_3D=True)(Chem.MolFromSmiles(aspirin)).asdict()
    np.testing.assert_array_equal(compute([aspirin], *own)[0], list(map(float, own.values())))


def test_eps0_gives_the_pah_papers_line():
    table = pd.read_csv(Path(__file__).parents[2] / "datasets" / "pah_bp.csv")
    errors = table["bp_K"] - (252.5301 + 35.7598 * compute(table["smiles"], "EPS0")[:, 0])
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(7.11, abs=0.005)
    assert 1 - np.mean(errors**2) / np.var(table["bp_K"]) == pytest.approx(0.9958, abs=5e-5)


@pytest.mark.parametrize(
    ("smiles", "name", "expected"),
    [
        ("C", "EPS0", 0),
        ("CC", "EPS0", 0),
        ("CC(C)C", "EPS0", 3 / 2**0.5),
        ("[2H]CCC", "EPS0", 2),
        ("CCO", "fracC", 2 / 9),
        ("CCO", "fracH", 6 / 9),
        ("CO", "SHBa", 7),
        ("CO", "SHBd", (1 + 0.2) + 0.2 / 4),
        ("CC=O", "SHdsCH", (0.25 + 0.2) + 0.2 / 4 + (1.25 + 0.2) / 4),
        ("CCC", "SHBd", 0),
    ],
)
def test_added_descriptors_match_their_definitions(smiles, name, expected):
    assert compute([smiles], name)[0, 0] == pytest.approx(expected)


def test_only_the_requested_descriptors_are_computed(monkeypatch):
    calls = []
    monkeypatch.setattr(Chi.ChiCache, "calculate", lambda self: calls.append(self))
    compute(["CCCO"], "EPS0", "nAcid")
    assert not calls
    compute(["CCCO"], "Xp-2d")
    assert len(calls) == 1


def test_a_subset_equals_its_columns_of_the_whole():
    smiles, names = ["Cc1ccccc1N"], MORDRED.descriptor_names()
    np.testing.assert_array_equal(compute(smiles, *names[::-37]), compute(smiles)[:, ::-37])


def test_each_ion_of_a_salt_is_described():
    values = compute(["[Br-].CC[n+]1ccccc1"], "nHeavyAtom", "WPath", "counterion_nBr")
    assert values.tolist() == [[8, 64, 1]]


def test_a_cage_loses_only_the_families_that_list_its_paths():
    values = compute([FULLERENE], "nC", "DetourIndex", "MID", "Xp-7d", "MPC10")[0]
    assert values[0] == 60
    assert np.isnan(values[1:]).all()
    assert np.isnan(compute([FULLERENE], "MID")).all()


def test_many_separate_rings_are_no_cage():
    assert np.isfinite(compute(["C" + "C(c1ccccc1)C" * 13], "Xp-2d")).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("smiles", ["[Na+]", "[H][H]", "*CC*", "[CH3]", "F[P-](F)(F)(F)(F)F"])
def test_odd_molecules_give_values_quietly(smiles):
    assert np.isfinite(compute([smiles])).sum() > 500


def test_threads_do_not_mix_up_their_molecules():
    def describe(carbons):
        return compute(["C" * carbons], *MORDRED.descriptor_names()[::9])

    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(describe, range(10, 18)))
    np.testing.assert_array_equal(threaded, list(map(describe, range(10, 18))))


def test_importing_the_features_loads_no_descriptor_library():
    check = (
        "import sys, qsprcore.features; assert not {'mordred', 'tblite', 'pyscf'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", check], check=True)
