"""Quantum-chemical descriptors by density functional theory, through PySCF."""

import re
import warnings
from typing import Any, Self

import numpy as np

from qsprcore.errors import InputError, MoleculeError, import_extra, unknown
from qsprcore.features.quantum import QuantumFeaturizer, Solution, System
from qsprcore.features.xtb import relax_by_xtb

GRID_LEVEL = 2  # PySCF's default of 3 takes longer and changes no descriptor by a meV
LAST_ALL_ELECTRON = 36  # in the def2 bases

# Not any text, which PySCF would take as a path, or as basis data that it evaluates.
BASES = (
    *("def2-svp", "def2-svpd", "def2-tzvp", "def2-tzvpd", "def2-tzvpp", "def2-qzvp"),
    *("cc-pvdz", "cc-pvtz", "aug-cc-pvdz", "aug-cc-pvtz"),
    *("sto-3g", "6-31g*", "6-31+g*", "6-311g**", "6-311++g**"),
)


class DFT(QuantumFeaturizer):
    """One density-fitted Kohn-Sham calculation on the GFN2-xTB geometry.

    The default level is that of Chi et al. 2022. Radicals are unrestricted.

    Parameters
    ----------
    functional
        PySCF's name, with an optional dispersion correction: `-d3` (zero damping), `-d3bj`, `-d4`.
    basis
        One of `BASES`.
    """

    name = "dft"
    chunk_rows = 1
    seconds = 3600
    packages = ("rdkit", "tblite", "scipy", "pyscf", "pyscf-dispersion")
    max_heavy_atoms = 30

    def __init__(self, *, functional: str = "b3lyp-d3", basis: str = "def2-tzvp") -> None:
        self.functional = functional
        self.basis = basis

    def fit(self, smiles: Any = None, y: Any = None) -> Self:
        for module in ("tblite", "pyscf", "pyscf.dispersion"):
            import_extra(module, "quantum")
        self._checked_basis()
        if not _has_functional(self._xc):
            raise InputError(
                f"PySCF has no functional {self.functional!r}. "
                "Valid are such as b3lyp-d3, pbe0-d3bj and r2scan."
            )
        return self

    def relax(self, system: System) -> System:
        return relax_by_xtb(system)

    def solve(self, system: System) -> Solution:
        try:
            with warnings.catch_warnings(action="ignore"):  # PySCF's advice on what to install
                method = self._method(system).run()
                if not method.converged:
                    method = method.newton().run()
        except (RuntimeError, np.linalg.LinAlgError) as error:
            raise MoleculeError(f"PySCF failed: {' '.join(str(error).split())}") from None
        if not method.converged:
            raise MoleculeError("the self-consistent field did not converge")
        mol, levels = method.mol, np.sort(np.atleast_2d(method.mo_energy))
        density = np.reshape(method.make_rdm1(), (-1, mol.nao, mol.nao)).sum(axis=0)
        of_nuclei = mol.atom_charges() @ (system.positions**2).sum(axis=1)
        return Solution(
            energy=method.e_tot,
            levels=np.broadcast_to(levels, (2, levels.shape[1])),
            electrons=mol.nelec,
            dipole=method.dip_moment(unit="AU", verbose=0),
            second_moment=of_nuclei - np.vdot(density, mol.intor("int1e_r2")),
        )

    @property
    def _xc(self) -> str:
        return re.sub("-d3$", "-d3zero", str(self.functional).lower())

    def _checked_basis(self) -> str:
        basis = str(self.basis).lower()
        if basis not in BASES:
            raise unknown("basis", basis, BASES)
        return basis

    def _method(self, system: System) -> Any:
        gto = import_extra("pyscf.gto", "quantum")
        basis = self._checked_basis()
        numbers = system.numbers.tolist()
        with_core_potential = [number for number in numbers if number > LAST_ALL_ELECTRON]
        mol = gto.M(
            atom=list(zip(numbers, system.positions, strict=True)),
            unit="bohr",
            charge=system.charge,
            spin=system.unpaired,
            basis=basis,
            ecp=dict.fromkeys(with_core_potential, basis) if basis.startswith("def2") else {},
            verbose=0,
        )
        method = mol.KS(xc=self._xc).density_fit()
        method.grids.level = GRID_LEVEL
        method.chkfile = None
        return method


def _has_functional(xc: str) -> bool:
    from pyscf import gto

    try:
        gto.M(atom="He", verbose=0).KS(xc=xc).density_fit().get_dispersion()
    except (LookupError, ValueError, RuntimeError):
        return False
    return xc[:1].isalpha()  # an empty name means no exchange and no correlation
