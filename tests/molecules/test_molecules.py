import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem
from rdkit.Chem import Descriptors

from qsprcore.errors import InputError
from qsprcore.molecules import Filters, parse_all, split_ions
from qsprcore.paths import bundled

LIBRARY = [
    line.rpartition(",")[2]
    for line in (bundled("datasets") / "organics_20k.csv").read_text().splitlines()[1:1500]
]


def test_a_bad_row_has_rdkits_reason_and_shifts_nothing():
    molecules, reasons = parse_all(["CCO", "C1CC(", "CCN", "C(C)(C)(C)(C)C"])
    assert molecules.smiles == ["CCO", "CCN"]
    assert molecules.rows.tolist() == [0, 2]
    assert reasons[1] == "invalid SMILES: syntax error"
    assert "valence" in reasons[3]


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("CC O", "space"),
        ("CC\tO", "character"),
        ("CCO\nCCN", "character"),
        ("CCO°", "character"),
        ("", "empty"),
        ("  ", "empty"),
        (None, "empty"),
        ("C" * 1001, "1001 heavy atoms"),
        ("C" * 1_000_000, "too large"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_rdkit_would_misread_is_an_error(cell, reason):
    molecules, reasons = parse_all([cell])
    assert not molecules
    assert reason in reasons[0]


@pytest.mark.parametrize(
    "spellings",
    [
        ["CCO", "OCC", " CCO\u200b", "[H]OC([H])([H])C", "[CH3:1][CH2:2]O", "CCO |$;;$|"],
        ["C[C@H](O)CC", "CC[C@H](C)O"],
        ["c1ccccc1[N+](=O)[O-]", "C1=CC=CC=C1N(=O)=O"],
        ["CC(C)O", "C[C@H](C)O"],
        ["C[CH2]", "CC |^1:1|"],
        ["[Na+].CC(=O)[O-]", "CC([O-])=O.[Na+]"],
    ],
)
def test_spellings_are_one_structure(spellings):
    molecules, reasons = parse_all(spellings)
    assert not reasons
    assert len(set(molecules.smiles)) == 1


def test_stereoisomers_are_two_structures_with_one_skeleton():
    molecules, _ = parse_all(["C[C@H](O)CC", "C[C@@H](O)CC", "CC(O)CC", "[2H]OC(C)CC"])
    assert len(set(molecules.smiles)) == 4
    assert len(set(molecules.skeletons)) == 1


def test_the_quick_parse_agrees_with_rdkits_full_one():
    molecules, reasons = parse_all(LIBRARY)
    full = [Chem.MolFromSmiles(smiles) for smiles in LIBRARY]
    assert not reasons
    assert molecules.smiles == [Chem.MolToSmiles(mol) for mol in full]
    np.testing.assert_allclose(molecules.masses, [Descriptors.MolWt(mol) for mol in full])


@given(st.lists(st.text("CNOcn()[]=#12+-.@/H |:", max_size=12), max_size=8))
def test_every_cell_is_a_molecule_or_has_a_reason(cells):
    molecules, reasons = parse_all(cells)
    assert sorted([*molecules.rows, *reasons]) == list(range(len(cells)))
    assert len(molecules.skeletons) == len(molecules)


def test_salts_and_radicals():
    molecules, _ = parse_all(["O=S(=O)([O-])O.[NH4+]", "C1.C1", "CO[O]", "[Cl-].[Cl-].[Cu+2]"])
    assert molecules.is_salt.tolist() == [True, False, False, True]
    assert molecules.is_radical.tolist() == [False, False, True, False]


def test_the_main_ion_is_the_organic_cation_or_else_the_largest_organic():
    assert split_ions("C[NH3+].O=S(=O)([O-])c1ccccc1")[0] == "C[NH3+]"
    assert split_ions("CC(=O)[O-].[Na+]")[0] == "CC(=O)[O-]"


def test_filters_give_reasons_by_row():
    molecules, _ = parse_all(["?", "CCO", "CCCl", "C" * 30, "C"])
    kept, reasons = Filters(("C", "O"), min_mass=20, max_mass=300).apply(molecules)
    assert kept.smiles == ["CCO"]
    assert [reasons[row].split(":")[0] for row in (2, 3, 4)] == [
        "element filter",
        "mass filter",
        "mass filter",
    ]
    with pytest.raises(InputError, match="'CL'"):
        Filters(("CL",))


def test_salts_are_stripped_only_when_asked():
    molecules, _ = parse_all(["CC[NH3+].[Cl-]"])
    assert Filters().apply(molecules)[0].smiles == ["CC[NH3+].[Cl-]"]
    assert Filters(strip_salts=True).apply(molecules)[0].smiles == ["CCN"]
