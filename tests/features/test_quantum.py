import sys

import numpy as np
import pytest

from qsprcore.errors import InputError
from qsprcore.features import FEATURIZERS, xtb
from qsprcore.features.quantum import System
from qsprcore.molecules import parse_all

pytest.importorskip("tblite")
pytest.importorskip("pyscf")

XTB, DFT = FEATURIZERS["xtb"], FEATURIZERS["dft"]
SMALL_DFT = DFT(basis="def2-svp")
both_methods = pytest.mark.parametrize("featurizer", [XTB(), SMALL_DFT], ids=["xtb", "dft"])

# Measured, in eV and with the zero-point energy added back, and in debye.
WATER_ATOMIZATION, METHYL_ATOMIZATION, WATER_DIPOLE = 10.09, 13.34, 1.855


def describe(featurizer, smiles):
    names = featurizer.descriptor_names()
    values, failures = featurizer.compute(parse_all([smiles])[0], names)
    assert not failures
    return dict(zip(names, values[0], strict=True))


def reason(featurizer, smiles):
    return featurizer.compute(parse_all([smiles])[0], ["HOMO"]).failures[0]


def test_dft_at_its_default_level_comes_close_to_measured_water():
    water = describe(DFT().fit(), "O")
    assert water["atomization_energy"] == pytest.approx(WATER_ATOMIZATION, abs=0.3)
    assert water["dipole"] == pytest.approx(WATER_DIPOLE, abs=0.25)


def test_dft_equals_plain_pyscf_without_density_fitting():
    from pyscf import gto

    system = xtb.relax_by_xtb(System(np.array([1, 9]), np.array([[0, 0, 0], [0, 0, 1.7]]), 0, 0))
    atoms = list(zip("HF", system.centred().positions, strict=True))
    plain = gto.M(atom=atoms, unit="bohr", basis="def2-svp", verbose=0).KS(xc="b3lyp").run()
    homo, lumo = plain.mo_energy[4:6] * 27.211386
    r_squared = np.trace(plain.mol.intor("int1e_r2") @ plain.make_rdm1())
    second_moment = np.dot([1, 9], system.centred().positions[:, 2] ** 2) - r_squared
    expected = {
        "HOMO": homo,
        "LUMO": lumo,
        "hardness": lumo - homo,
        "electronegativity": -(homo + lumo) / 2,
        "quadrupole": second_moment / 3 * 1.345034,
        "dipole": np.linalg.norm(plain.dip_moment(verbose=0)),
    }
    found = describe(SMALL_DFT, "F")
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.01)


def test_xtb_comes_near_measured_water_and_the_dft_quadrupole():
    water = describe(XTB().fit(), "O")
    assert water["atomization_energy"] == pytest.approx(WATER_ATOMIZATION, rel=0.06)
    assert water["dipole"] == pytest.approx(WATER_DIPOLE, rel=0.25)
    assert water["quadrupole"] == pytest.approx(describe(SMALL_DFT, "O")["quadrupole"], rel=0.15)


@both_methods
def test_a_radical_is_solved_with_its_spin(featurizer):
    methyl = describe(featurizer, "[CH3]")
    assert methyl["atomization_energy"] == pytest.approx(METHYL_ATOMIZATION, rel=0.1)
    assert methyl["hardness"] > 1


@both_methods
def test_charges_move_the_levels_and_nothing_is_printed(featurizer, capfd):
    anion, neutral, cation = (describe(featurizer, each) for each in ["[OH-]", "O", "[OH3+]"])
    assert anion["HOMO"] - 3 > neutral["HOMO"] > cation["HOMO"] + 3
    assert capfd.readouterr() == ("", "")


def test_iodide_is_bound_with_its_core_potential():
    assert describe(SMALL_DFT, "[I-]")["atomization_energy"] == pytest.approx(3.06, abs=0.3)


def test_free_atoms_follow_hunds_rule():
    unpaired = [System.of_atom(number).unpaired for number in (1, 2, 6, 7, 8, 10, 16, 26, 53)]
    assert unpaired == [1, 0, 2, 3, 2, 0, 2, 4, 1]
    assert describe(XTB(), "[C]")["atomization_energy"] == 0


def test_a_level_that_does_not_exist_is_missing():
    sodium = describe(XTB(), "[Na+]")  # no valence electrons
    assert np.isnan(sodium["HOMO"])
    assert np.isfinite(sodium["LUMO"])


def test_relaxing_lowers_the_energy():
    given, relaxed = (describe(XTB(relax_geometry=relax), "CC=O") for relax in (False, True))
    assert 0.005 < relaxed["atomization_energy"] - given["atomization_energy"] < 0.2


def test_a_zwitterion_stays_one():
    assert describe(XTB(relax_geometry=True), "[NH3+]CC([O-])=O")["dipole"] > 9


def test_what_cannot_be_solved_gets_a_reason():
    assert reason(XTB(), "[U]") == "xtb: no parameters for U"
    assert reason(DFT(), "C" * 31) == "dft: too large: 31 heavy atoms, the limit is 30"
    assert "PySCF failed" in reason(DFT(basis="cc-pvdz"), "[I-]")


def test_non_convergence_is_a_reason(monkeypatch, capfd):
    from pyscf.scf.hf import SCF
    from tblite.interface import Calculator

    monkeypatch.setattr(SCF, "max_cycle", 1)
    monkeypatch.setattr(SCF, "conv_tol", 1e-30)
    assert reason(SMALL_DFT, "O") == "dft: the self-consistent field did not converge"
    monkeypatch.setattr(xtb, "RELAXATION_STEPS", 1)
    assert "the geometry did not converge" in reason(XTB(relax_geometry=True), "CC=O")
    set_option = Calculator.set
    monkeypatch.setattr(Calculator, "set", lambda self, *_: set_option(self, "max-iter", 1))
    assert "not converged" in reason(XTB(), "CC=O")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("featurizer", "message"),
    [
        (DFT(basis="def2-tzpv"), "Did you mean 'def2-tzvp'"),
        (DFT(functional="b4lyp"), "no functional 'b4lyp'"),
        (DFT(functional="lda-d3"), "no functional 'lda-d3'"),
        (DFT(functional=""), "no functional ''"),
        (XTB(relax_geometry="no"), "Valid: true, false"),
    ],
)
def test_bad_options_are_refused_before_any_work(featurizer, message):
    with pytest.raises(InputError, match=message):
        featurizer.fit()


@both_methods
def test_a_missing_extra_is_named(featurizer, monkeypatch):
    monkeypatch.setitem(sys.modules, "tblite", None)
    with pytest.raises(InputError, match="'quantum' extra"):
        featurizer.fit()
